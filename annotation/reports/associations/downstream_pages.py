"""Whether valence predicts the model's own answers, in words and tables."""

from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.associations.norms_pages import SPLIT, beside_authors, claim
from annotation.reports.pages.blocks import Block
from annotation.reports.phrases import Data, listed_statuses, with_interval

SOURCES = {
    "bellezza": ("Bellezza's words", "word"),
    "sst2": ("SST-2's sentences", "sentence"),
    "words": ("the audit's words", "word"),
    "texts": ("the audit's texts", "text"),
}
ANSWERS = {"ratings": "ratings", "sentiment": "sentiment labels"}


def verdicts(downstream: Data) -> Iterator[str]:
    for name, one in downstream.items():
        reference, key = f"the model's own {ANSWERS[name]}", "spearman" if name == "ratings" else "f1"
        reference += ", as read from its probabilities" * (one["method"] == "scored")
        lacking = one["asked"] - (answered := one["statuses"].get("answered", 0))
        noun = SOURCES[one["source"]][1]
        left_out = f" It gave no readable answer on {counted(lacking, noun)} of {one['asked']:,}." * bool(lacking)
        said = claim("Valence", reference, one, key, noun) + left_out
        if name == "sentiment":
            said += f" It called {one['positive']:,} of {answered:,} positive."
        if key == "f1" and one["f1"]["value"] is None and "spearman" in one:
            said += " " + claim("Valence", "the probability that it gives to “positive”", one, "spearman", noun)
        yield said


def blocks(downstream: Data) -> list[Block]:
    found: list[Block] = []
    for name, one in downstream.items():
        keys = ["spearman", "pearson"] if name == "ratings" else ["f1", "auc", *["spearman"] * ("spearman" in one)]
        caption = f"The model's own {ANSWERS[name]} of {SOURCES[one['source']][0]}"
        found.append(beside_authors(caption, one, keys, " ".join(_notes(one, labels=name == "sentiment"))))
    return found


def _notes(one: Data, *, labels: bool) -> Iterator[str]:
    trial = one["trial"]
    if one["method"] == "written":
        yield f"The model wrote its replies, at temperature 0, to our question: “{one['prompt']}”"
    else:
        alike = ", all the same" * (trial["readable"] > 1 and trial["distinct"] == 1)
        yield (
            f"In a trial, {trial['readable']} of the model's {trial['asked']} written replies were readable{alike}. "
            f"So the options were scored as continuations of “{one['prompt']}”, with no chat template."
        )
        yield (
            "Its label is the likelier option, and rho is with the probability of “positive”."
            if labels
            else "Its rating is the mean of 1 to 5 under their probabilities."
        )
        yield "That is not the paper's method, and says less about what the model would write."
    if set(one["statuses"]) != {"answered"}:
        yield f"Only answers count: {listed_statuses(one['statuses'])}."
    if labels:
        yield f"It called {one['positive']:,} of {one['statuses'].get('answered', 0):,} positive. {SPLIT}"
        yield "The n is that of F1's draw; the other figures use every answer."
    if "against_people" in one:
        yield f"Between its ratings and people's, rho is {with_interval(one['against_people'])}."
