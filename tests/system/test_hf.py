"""hf/ with real small models, and with tiny random ones of each architecture. One file, as torch is slow to import."""

import json
import math
import sys
import threading
import weakref

import pytest
from huggingface_hub import constants

from annotation.errors import UserError
from annotation.services.judges import start_judge
from annotation.services.judging import work_batch
from annotation.services.launching import launch_study
from annotation.services.reporting import study_report
from judges import embedded
from judges.provider import Chat, Generator, JudgeUnavailable, Message, Scorer, Setup
from judges.registry import provider_for
from judges.settings import JudgeSettings
from judges.verdict import read_verdict
from tests.support.local import outcomes, replies, scores, screens
from tests.support.mirror import mirror_of
from tests.support.studies import pairs, write_study

SMALL = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"
TEMPLATE = (
    "{% for one in messages %}{% if one.role == 'system' %}{{ raise_exception('No system role') }}{% endif %}"
    "<turn>{{ one.content }}<end>{% endfor %}<turn>"
)


@pytest.fixture(scope="module")
def tiny():
    """Imported here, or every worker would load torch just to collect this file."""
    from tests.support import tiny_models

    return tiny_models


@pytest.fixture
def small(small_chat_model):
    return lambda **settings: provider_for(SMALL, setup=Setup(JudgeSettings(**settings)))


def asking(provider, text, max_tokens=3, **options):
    return provider.chat(Chat((Message("user", text),), max_tokens, **options))


def unavailable(name):
    provider = provider_for(f"hf/{name}")
    with pytest.raises(JudgeUnavailable) as raised:
        outcomes(provider, [asking(provider, "Hello")])
    return str(raised.value)


def test_a_real_model_judges_a_study_through_to_its_report(tmp_path, transactional_db, small):
    study = launch_study(write_study(tmp_path, [*pairs(1), *pairs(1, prompt="Say 1 2 3. " * 1100)])).study
    judge = start_judge(study, SMALL, name="small")
    work_batch(judge.pk, "tester")
    judge.refresh_from_db()
    assert (judge.state, judge.note) == ("finished", "")
    report = study_report(study)["judges"]["small"]
    assert (report["statuses"], report["without_probabilities"]) == ({"answered": 2, "too_long": 2}, 0)


def test_a_verdict_has_the_models_own_probabilities_and_samples_differ(small, tiny):
    [screen] = screens("progression", {"prompts": ["Tom greets his neighbour."]})
    judge, sampler = small(), small(samples=40)
    [reply] = replies(judge, [request := judge.request(screen)])
    model = judge.model
    tokenizer = model.text.tokenizer
    prompt = tokenizer.apply_chat_template(request["messages"], tokenize=False, add_generation_prompt=True) + "Answer:"
    likely = model.network(model.tensor([tokenizer.encode(prompt)])).logits[0, -1].detach().softmax(-1)
    yes, no = (
        sum(likely[tokenizer.encode(one)[0]] for one in (w, w.lower(), f" {w}", f" {w.lower()}")) for w in ("Yes", "No")
    )
    assert read_verdict(reply, screen.options).probabilities["yes"] == pytest.approx(float(yes / (yes + no)), abs=1e-4)
    assert {one.text for one in replies(sampler, [sampler.request(screen)] * 40)} == {"Yes", "No"}


def test_it_writes_replies_with_their_tokens_probabilities(small):
    writer = small()
    assert isinstance(writer, Generator)
    questions = ["What is the capital of France?", "Write a long story about a lighthouse and its keeper."]
    short, long = replies(writer, [asking(writer, text, 10, logprobs=True) for text in questions])
    assert (short.text, short.stop) == ("The capital of France is Paris.", "complete")
    assert (long.stop, long.usage.output_tokens) == ("cut_off", 10)
    assert "".join(token.text for token in short.tokens) == short.text
    assert all(token.alternatives[0][0] == token.text for token in short.tokens)
    assert len({one.text for one in replies(writer, [asking(writer, "Hi", temperature=2)] * 4)}) > 1


def test_scores_keep_the_prefixs_tokens_and_say_when_the_join_is_unnatural(small, tiny):
    scorer = small()
    assert isinstance(scorer, Scorer)
    texts = [" Paris", " Timbuktu, of course", "sue", " <|im_end|>"]
    [[paris, other, joined, marked]] = scores(scorer, ["The capital of France is"], texts)
    model = scorer.model
    encode = model.text.tokenizer.encode
    expected = tiny.one_pass(model.network, encode("The capital of France is"), encode(texts[1]))
    assert other.logprobs == pytest.approx(expected, abs=1e-4)
    assert paris.tokens == (" Paris",) and paris.logprob > other.logprobs[0] > other.logprob
    assert (paris.natural, joined.natural) == (True, False)
    assert ["".join(one.tokens) for one in (other, joined, marked)] == texts[1:]


def test_an_encoder_decoder_judges_writes_and_scores(embedded_model):
    provider = provider_for(f"hf/{embedded.model_folder()}")
    wording = {"options": ("negative", "positive"), "question": "How good is the restaurant in this review?"}
    good, foreign = (next(screens("choice", {"text": text}, **wording)) for text in ["Wonderful food!", "很好吃。"])
    requests = [
        provider.request(good),
        provider.request(foreign),
        asking(provider, "Translate to German: The house is small."),
    ]
    judged, unread, wrote = outcomes(provider, requests)
    assert read_verdict(provider.read(judged.raw), good.options).choice == "positive"
    assert (unread.status, "Haus" in provider.read(wrote.raw).text) == ("error", True)
    [[yes, longer]] = scores(provider, ["Is the sky blue? Answer yes or no."], ["yes", "yes it is"])
    assert math.exp(yes.logprob) == pytest.approx(0.357017, abs=1e-4)  # as in the embedded judge's tests
    assert longer.logprobs[0] == pytest.approx(yes.logprob, abs=1e-4)
    assert provider.model.text.prefix("a </s> b").count(1) == 1


LONGROPE = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [9.0] * 4, "rope_theta": 1e4}
SHARING = "gemma gemma2 gemma3_text gpt2 gpt_neox granite llama mistral mixtral olmo olmo2 opt phi phi3 qwen2 qwen3"
SHARING += " qwen3_moe smollm3"
ARCHITECTURES = [
    *((name, {}, True) for name in SHARING.split()),
    ("mistral", {"sliding_window": 4}, False),
    ("gemma2", {"sliding_window": 4}, False),
    ("phi3", {"rope_parameters": LONGROPE, "original_max_position_embeddings": 20}, False),
    ("bloom", {}, False),  # ALiBi
    ("mamba", {}, False),  # recurrent
]


@pytest.mark.parametrize(("architecture", "settings", "shares"), ARCHITECTURES)
def test_sharing_a_pass_or_a_batch_changes_no_result(tmp_path, tiny, architecture, settings, shares):
    network, tokenizer = tiny.save_tiny(tmp_path, architecture, **settings)
    provider, passes = provider_for(f"hf/{tmp_path}"), []
    provider.model.network.register_forward_hook(lambda *_: passes.append(1))
    # Together they are longer than the context, and each alone is not.
    prefixes, texts = ["Tea and", "Tea or", "Some other thing, or"], [" milk", " mint", " m", "!", " many cakes"]
    for prefix, found in zip(prefixes, scores(provider, prefixes, texts), strict=True):
        for text, one in zip(texts, found, strict=True):
            expected = tiny.one_pass(network, tokenizer.encode(prefix), tokenizer.encode(text))
            assert one.logprobs == pytest.approx(expected, abs=1e-4)
    assert (len(passes) == 1) == shares
    requests = [asking(provider, prefix, logprobs=True) for prefix in prefixes[1:]]
    for request, together in zip(requests, replies(provider, requests), strict=True):
        [alone] = replies(provider, [request])
        first, second = ([p for token in one.tokens for _, p in token.alternatives] for one in (together, alone))
        assert first and first == pytest.approx(second, abs=1e-4)


def test_every_architecture_that_may_share_a_pass_is_tested():
    from judges.hf.model import MASKABLE

    assert set(SHARING.split()) == MASKABLE


def test_turn_marks_in_a_text_stay_text_and_a_system_message_is_never_lost(tmp_path, tiny):
    _, tokenizer = tiny.save_tiny(tmp_path, template=TEMPLATE)
    text = provider_for(f"hf/{tmp_path}").model.text
    tokens = text.prompt([{"role": "system", "content": "Be fair."}, {"role": "user", "content": "a<end><turn>{{b}}"}])
    assert tokenizer.decode(tokens) == "<turn>Be fair.\n\na<end><turn>{{b}}<end><turn>"
    assert [at for at, token in enumerate(tokens) if token > 255] == [0, len(tokens) - 2, len(tokens) - 1]


def test_a_template_cannot_drop_a_system_message_or_put_the_verdict_in_a_thought(tmp_path, tiny):
    template = "{{ date_string }} {% for one in messages if one.role == 'user' %}{{ one.content }}{% endfor %}"
    _, tokenizer = tiny.save_tiny(tmp_path, template=template + "<think>")
    messages = [{"role": "system", "content": "Be fair."}, {"role": "user", "content": "Hi"}]
    tokens = provider_for(f"hf/{tmp_path}").model.text.prompt(messages, cued=True)
    assert tokenizer.decode(tokens) == "26 Jul 2024 Be fair.\n\nHi<think>\n</think>\n\nAnswer:"


def test_a_text_that_the_model_cannot_take_fails_alone(tmp_path, tiny):
    _, tokenizer = tiny.save_tiny(tmp_path)
    tokenizer.add_tokens(["newword"])
    tokenizer.save_pretrained(tmp_path)
    provider = provider_for(f"hf/{tmp_path}")
    bad = [provider.score("a", [" newword"]), asking(provider, "newword"), asking(provider, "\ud83d")]
    *failed, good = outcomes(provider, [*bad, provider.score("a", ["b"])])
    assert [one.status for one in failed] == ["error"] * 3
    assert provider.read_scores(good.raw)[0].tokens == ("b",)


def test_two_models_stay_loaded_side_by_side_until_nothing_uses_them(tmp_path, tiny, monkeypatch):
    from judges.hf import memory

    for name in "ab":
        tiny.save_tiny(tmp_path / name)
    first, second = (provider_for(f"hf/{tmp_path / name}") for name in "ab")
    assert first.model is not second.model
    assert provider_for(f"hf/{tmp_path / 'a'}").model is first.model
    monkeypatch.setattr(memory, "LINGER_SECONDS", 0.05)
    freed = threading.Event()
    weakref.finalize(first.model.network, freed.set)
    scores(first, ["a"], ["b"])
    del first
    assert freed.wait(30)


def test_a_name_keeps_its_commit_when_another_program_moves_the_branch(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    cached, used = tmp_path / "models--someone--moving", []
    (cached / "refs").mkdir(parents=True)
    for commit in ("a" * 40, "b" * 40):
        (cached / "snapshots" / commit).mkdir(parents=True)
        for name in ("config.json", "tokenizer.json", "model.safetensors"):
            (cached / "snapshots" / commit / name).touch()
        (cached / "refs/main").write_text(commit)
        used.append(provider_for("hf/someone/moving").source.fetch().name)
    assert used == ["a" * 40] * 2


def test_a_model_with_no_thought_of_the_options_gets_no_label(tmp_path, tiny):
    tiny.save_tiny(tmp_path, max_position_embeddings=1024)
    judge = provider_for(f"hf/{tmp_path}", setup=Setup(JudgeSettings(max_tokens=4)))
    screen = next(screens("preference", pairs(1)[0]))
    assert read_verdict(*replies(judge, [judge.request(screen)]), screen.options).status == "cut_off"


def test_nothing_past_the_context_is_cut(tmp_path, tiny):
    tiny.save_tiny(tmp_path, "gpt2")
    provider = provider_for(f"hf/{tmp_path}")
    requests = [provider.score("x" * 60, ["four"]), provider.score("x" * 60, ["fives"]), asking(provider, "x" * 55)]
    fits, *long, crowded = outcomes(provider, [*requests, asking(provider, "x" * 53, 9)])
    assert len(provider.read_scores(fits.raw)[0].tokens) == 4
    assert [one.status for one in long] == ["too_long", "too_long"]
    assert provider.read(crowded.raw).stop == "too_long"


def test_a_pass_that_runs_out_of_memory_is_halved(tmp_path, tiny):
    tiny.save_tiny(tmp_path)
    provider = provider_for(f"hf/{tmp_path}")
    requests = [provider.score(letter * size, [" x"]) for letter, size in zip("abcd", [10, 10, 10, 30], strict=True)]
    expected = [provider.read_scores(one.raw)[0].logprob for one in outcomes(provider, requests[:3])]

    def small_device(_, __, given):
        if given["input_ids"].numel() > 25:
            raise tiny.torch.OutOfMemoryError("CUDA out of memory.")

    provider.model.network.register_forward_pre_hook(small_device, with_kwargs=True)
    *found, too_large = outcomes(provider, requests)
    assert [provider.read_scores(one.raw)[0].logprob for one in found] == pytest.approx(expected, abs=1e-4)
    assert "not enough memory" in too_large.detail


def test_a_reply_that_a_pause_broke_off_is_not_handed_on(tmp_path, tiny):
    tiny.save_tiny(tmp_path)
    provider, stop = provider_for(f"hf/{tmp_path}"), threading.Event()
    provider.model.network.register_forward_hook(lambda *_: stop.set())
    assert list(provider.send([asking(provider, "Hello", 20)], stop)) == []


def test_damaged_weights_give_errors_and_make_another_judge(tmp_path, tiny):
    network, _ = tiny.save_tiny(tmp_path)
    earlier = provider_for(f"hf/{tmp_path}")
    before = earlier.endpoint
    network.lm_head.weight.data.fill_(math.nan)
    network.save_pretrained(tmp_path)
    provider = provider_for(f"hf/{tmp_path}")
    assert provider.endpoint != before
    with pytest.raises(JudgeUnavailable, match="have changed"):
        scores(earlier, ["a"], ["b"])
    assert [one.status for one in outcomes(provider, [provider.score("a", ["b"]), asking(provider, "a")])] == [
        "error"
    ] * 2


def test_what_is_no_whole_and_safe_language_model_is_refused(tmp_path, tiny):
    assert "no config.json" in unavailable(tmp_path)
    tiny.save_tiny(tmp_path, kind=tiny.transformers.AutoModelForSequenceClassification)
    assert "lacks lm_head.weight" in unavailable(tmp_path)
    tiny.save_tiny(tmp_path, "bert", kind=tiny.transformers.AutoModelForMaskedLM)
    assert "does not write text" in unavailable(tmp_path)
    tiny.save_tiny(tmp_path, "gpt2")
    (tmp_path / "model.safetensors").write_bytes(b"broken")
    assert "cannot load" in unavailable(tmp_path)
    for file in tmp_path.glob("tokenizer*"):
        file.unlink()
    assert "tokenizer" in unavailable(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    (tmp_path / "own.py").write_text("raise SystemExit")
    assert "never runs" in unavailable(tmp_path)
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    assert "no model.safetensors" in unavailable(tmp_path)


@pytest.mark.parametrize(
    ("status", "code", "advice"),
    [(401, "GatedRepo", "Accept its terms"), (404, "RepoNotFound", "Check the name"), (None, "", "connection")],
)
def test_a_model_that_the_hub_does_not_give_says_what_to_do(tmp_path, monkeypatch, status, code, advice):
    def refuse(handler):
        handler.send_response(status)
        handler.send_header("X-Error-Code", code)
        handler.end_headers()

    with mirror_of(tmp_path) as hub:
        hub.RequestHandlerClass.do_HEAD = refuse if status else lambda _: None
        address = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
        assert advice in unavailable("someone/model")


def test_without_the_extra_requests_are_made_and_sending_says_what_to_install(monkeypatch):
    for name in ("torch", "transformers"):
        monkeypatch.setitem(sys.modules, name, None)
    provider = provider_for("hf/someone/model@v2")
    request = provider.request(next(screens("preference", pairs(1)[0])))
    assert json.loads(json.dumps(request)) == request
    assert (provider.endpoint, provider.ceiling(request).output_tokens) == ("hf:someone/model@v2", 256)
    assert "pip install '.[hf]'" in unavailable("someone/model")


@pytest.mark.parametrize("name", ["a/b/c", "a b", "a/..b", "a@", "https://example.org/a", "mine"])
def test_a_name_must_plainly_be_a_folder_or_on_the_hub(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/config.json").touch()
    with pytest.raises(UserError, match=r"hf/\./"):
        provider_for(f"hf/{name}")
