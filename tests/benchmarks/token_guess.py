"""How far a dry run's input tokens are from real tokenizers' counts.  python -m tests.benchmarks.token_guess"""

import json
from statistics import median

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from annotation.kinds import KINDS
from annotation.kinds.base import InvalidItem, Wording
from judges.provider import Usage
from judges.registry import provider_for
from judges.token_guess import FRAMING_TOKENS, by_length, prompt_texts, token_guess
from tests.support.needs import shared
from tests.support.public_data import PANDALM, STOP, read_jsonl

TOKENIZERS = ("HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2")
RECORDED = 50


def requests(kind, rows):
    task = KINDS[kind](Wording(KINDS[kind].default_question, KINDS[kind].default_instructions))
    provider = provider_for("openai/any", "http://127.0.0.1:9/v1")  # nothing is sent
    for row in rows:
        try:
            content = task.prepare(row).content
        except InvalidItem:
            continue
        for order in task.orders:
            answers = {}
            while step := task.next_step(content, answers):
                yield provider.request(task.screen(content, order=order, answers=answers))
                answers[step] = None


def main():
    data = {
        "PandaLM": list(requests("preference", read_jsonl(PANDALM))),
        "STOP": list(requests("progression", json.loads(shared(STOP).read_text(encoding="utf-8")))),
    }
    for model in TOKENIZERS:
        tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json"))
        for name, asked in data.items():
            texts = ["".join(prompt_texts(request)) for request in asked]
            real = [FRAMING_TOKENS + len(one.ids) for one in tokenizer.encode_batch(texts)]
            guessed = list(map(by_length, asked))
            spread = slice(None, None, len(asked) // RECORDED)
            recorded = [(request, Usage(count, 1)) for request, count in zip(asked, real, strict=True)][spread]
            scale = token_guess(recorded[:RECORDED], reasoning=False, like_replies=True).scale
            each = median(abs(guess / count - 1) for guess, count in zip(guessed, real, strict=True))
            print(
                f"{name}, {len(asked):,} prompts, {model}: total {sum(guessed) / sum(real) - 1:+.1%}, "
                f"median prompt {each:.1%}, after {RECORDED} calls {scale * sum(guessed) / sum(real) - 1:+.1%}"
            )


if __name__ == "__main__":
    main()
