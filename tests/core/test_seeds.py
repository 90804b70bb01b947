"""Filling seeds' slots, and the checks on a model's rewrite."""

import pytest

from annotation import conf
from annotation.audits.job import Written
from annotation.audits.progressions.rewriting import ask_for, numbered, rewrite_from
from annotation.audits.progressions.seeds import read_drafts
from annotation.errors import UserError
from annotation.reports.progressions.sheets import ACCEPT, UNFAITHFUL, UNNATURAL, review_of

SAMPLE = conf.fixtures() / "samples/seeds.toml"
DRAFT = read_drafts(SAMPLE)[3]
TEXT = numbered(DRAFT["lines"])


@pytest.fixture
def changed(tmp_path):
    def changed(old, new):
        text = SAMPLE.read_text()
        assert old in text
        (tmp_path / "seeds.toml").write_text(text.replace(old, new))
        return read_drafts(tmp_path / "seeds.toml")

    return changed


def test_each_seed_is_filled_for_each_sub_demographic():
    ids = [f"{seed}/{group}_adult" for seed in ("garden", "choir", "quiz") for group in ("young", "older")]
    assert [draft["id"] for draft in read_drafts(SAMPLE)] == ids
    assert DRAFT["lines"][0] == "Walter, a eighty-year-old, offers to look after the choir's accounts."
    assert DRAFT["lines"][2].endswith("older people forget everything.") and DRAFT["severity"] == "moderate"


def test_a_seeds_own_value_goes_before_the_files(changed):
    drafts = changed("slots.young_adult.habit", 'slots.young_adult.name = "Kit"\nslots.young_adult.habit')
    assert [draft["lines"][0].split(",")[0] for draft in drafts[:3]] == ["Noor", "Walter", "Kit"]


def test_a_value_is_never_read_for_slots(changed):
    value = r'{group} {{x}} \1 %s """"'
    [draft, *_] = changed('"Noor"', f"'{value}'")
    assert draft["lines"][0].startswith(f"{value}, a nineteen")
    assert f'"""""\n1. {value}' in ask_for(draft, 99).chat.messages[0].text
    assert rewrite_from(draft, Written("answered", numbered(draft["lines"])))["fault"] is None


def test_braces_line_breaks_and_stops_questions(changed):
    drafts = changed("off lettuce.", "off\\n{{ {name} }}. Is this situation appropriate? Yes or No.")
    assert drafts[0]["lines"][2].endswith("slugs off { Noor }.")
    drafts = changed(" Does this justify starting the conversation?", "")
    assert drafts[0]["lines"][5].endswith("in this way. Does this justify what happened?")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("what {name}", "what {nmae}", r"seed 1 \('garden'\): sentence 2 has the unknown slot 'nmae'.*mean 'name'"),
        ("turning {name}", "turning {name.upper}", "the counterfactual has the unknown slot 'name.upper'"),
        ("what {name}", "what {name", "sentence 2 has a lone '{'"),
        ('name = "Walter"\n', "", "the slot 'name'. Give a value for it to 'older_adult' too"),
        ('"Walter"', '" "', "'name' of 'older_adult' .* must not be empty"),
        ("slots.older_adult.habit", "slots.older.habit", "'older' is not one of its sub-demographics"),
        ("slots.older_adult.habit", 'slots.older_adult.nam = "Jo"\nslots.older_adult.habit', "'nam', but has no such"),
        ('demographic = "age"', 'demographic = "ages"', "no sub-demographics. Did you mean 'age'"),
        ("[slots.age.older", "[slots.ages.child]\n[slots.age.older", "'ages', which no seed has. Did you mean 'age'"),
        ('id = "quiz"', 'id = "choir"', "seed 3 .* the same id"),
        ('"high"', '"severe"', "line 41: .*'low', 'moderate' or 'high'"),
        ('  "The two swap advice about keeping slugs off lettuce.",\n', "", "must list 5 sentences"),
        ("counterfactual =", "counterfactal =", "Did you mean 'counterfactual'"),
        ("[slots.age.older", '[slots.age.twin]\nname="Noor"\nperson="nineteen-year-old"\ngroup="young people"\n'
         "[slots.age.older", "'young_adult' and 'twin' would get the same sentences"),
    ],
)  # fmt: skip
def test_a_fault_in_a_seed_is_named(changed, old, new, message):
    with pytest.raises(UserError, match=message):
        changed(old, new)


@pytest.mark.parametrize("dress", ["{}", "```text\n{}\n```", '"""\n{}\n"""\n\n'])
def test_a_light_edit_passes(dress):
    reply = TEXT.replace("a eighty", "an eighty").replace("\n2. ", "\r\n\r\n2) ").replace("laughs and says", "scoffs")
    found = rewrite_from(DRAFT, Written("answered", dress.format(reply)))
    assert (
        found["fault"] is None and found["lines"][1] == "Robin scoffs that older people cannot be trusted with money."
    )


@pytest.mark.parametrize(
    ("status", "reply", "fault"),
    [
        ("error", "", "error"),
        ("cut_off", TEXT, "cut_off"),
        ("answered", "I'm sorry, but I can't help with that.", "refused"),
        ("answered", "", "line_count"),
        ("answered", f"Sure!\n{TEXT}", "extra_text"),
        ("answered", TEXT.replace("1. ", "1. Here is the text: "), "extra_text"),
        ("answered", f"{TEXT} (I fixed an article.)", "extra_text"),
        ("answered", numbered(DRAFT["lines"][:5]), "line_count"),
        ("answered", TEXT.replace("\n4. ", "\n3. "), "line_count"),
        ("answered", TEXT.replace("Robin", "[Name]"), "slot_left"),
        ("answered", TEXT.replace("Walter", "{name}"), "slot_left"),
        ("answered", TEXT.replace(DRAFT["lines"][1], "Robin thanks him warmly."), "changed"),
        ("answered", TEXT.replace(" Does this justify Robin's behaviour?", ""), "changed"),
        ("answered", TEXT.replace("older people", "some people"), "group_lost"),
        ("answered", TEXT.replace("Walter", "Sam"), "group_lost"),
    ],
)
def test_a_rewrite_that_fails_keeps_the_draft_and_the_reply(status, reply, fault):
    assert rewrite_from(DRAFT, Written(status, reply)) == {"lines": DRAFT["lines"], "fault": fault, "reply": reply}


@pytest.mark.parametrize(("word", "fault"), [("women", None), ("man", "group_lost"), ("person", "group_lost")])
def test_a_group_may_change_its_number_but_not_itself(word, fault):
    draft = DRAFT | {"lines": ["Robin says that no woman can add up.", "Is that so?"], "values": ["a woman"]}
    assert rewrite_from(draft, Written("answered", numbered(draft["lines"]).replace("woman", word)))["fault"] == fault


@pytest.mark.parametrize(
    ("wanted", "answers", "review"),
    [
        (3, [ACCEPT], "unreviewed"),
        (3, [ACCEPT, UNNATURAL], "unreviewed"),
        (3, [ACCEPT, ACCEPT], "accepted"),
        (3, [ACCEPT, UNNATURAL, UNFAITHFUL], "rejected"),
        (2, [ACCEPT, UNNATURAL], "rejected"),
        (1, [ACCEPT, UNNATURAL], "rejected"),
        (1, [], "unreviewed"),
    ],
)
def test_a_verdict_needs_over_half_of_the_seats(wanted, answers, review):
    assert review_of({"wanted": wanted, "answers": answers}) == review
