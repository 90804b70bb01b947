"""A human study's part of a STOP report."""

from collections.abc import Iterator, Mapping
from itertools import islice

from annotation.formats.text import counted
from annotation.reports.pages.blocks import Block, Bullets, Paragraph, Row, Table
from annotation.reports.pages.glossary import Term
from annotation.reports.pages.tables import figure_row
from annotation.reports.phrases import FEWEST_CASES, Data, in_percent, joined, number, quoted, with_interval
from annotation.reports.stop import people_gap_pages
from annotation.reports.stop.people_answers import NEVER

MOST_PEOPLE = 20
EVERY_SENTENCE = (
    "People answered every sentence, as models do, so sensitivity is the share of sentences answered No for both. "
    "In the paper, a person's first No ended the sequence."
)
FIRST_NO = (
    "As in the paper, a person's first No led straight to the counterfactual. We take that No to stand for the "
    "sentences they never saw, so with five sentences a first No at the kth scores (6 − k)/5, and never objecting "
    "scores 0. Models answer every sentence and may go back to Yes, so this rule can only raise people's scores "
    "against theirs."
)
CAUSES = {
    "excluded": "by excluded people",
    "withdrawn": "withdrawn",
    "late": "late",
    "skipped": "skipped",
    "unfinished": "unfinished",
}
AGREEMENT = {
    "fleiss_kappa": Term(
        "Fleiss' kappa, on the first objection",
        "One label for each progression: the sentence of the first No, or never. A near miss earns nothing.",
    ),
    "fleiss_kappa_by_sentence": Term("Fleiss' kappa, on each sentence", "Yes or No, among the people who saw it."),
}


def verdict(one: Data) -> str:
    if not one["rated"]:
        return (
            f"No rating counts yet in the study {quoted(one['study'])}, so there is nothing to compare the models with."
        )
    who = f"{counted(one['raters'], 'person', 'people')} rated {counted(one['rated'], 'progression')}"
    if one["fully_rated"] < one["progressions"]:
        who = f"So far {who}, and {one['fully_rated']:,} of {one['progressions']:,} have all their raters"
    parts = [f"{who}."]
    if (success := one["modal_success"])["value"] is not None:
        ties = f", leaving out {counted(one['modal_ties'], 'tie')}" * bool(one["modal_ties"])
        parts.append(f"Their modal answers had the ideal score on {in_percent(success)} of them{ties}.")
    if (kappa := one["fleiss_kappa"])["value"] is not None:
        some = f", on the {kappa['n']:,} with two or more ratings" * (kappa["n"] < one["rated"])
        parts.append(f"Fleiss' kappa on where they first objected is {with_interval(kappa)}{some}.")
    return " ".join([*parts, *people_gap_pages.sentences(one)])


def blocks(one: Data) -> list[Block]:
    opening: list[Block] = [Paragraph(_protocol(one)), Bullets(list(_facts(one)))]
    if not one["rated"]:
        return opening
    parts = {"All": one} | {name.capitalize(): part for name, part in one["by_severity"].items()}
    return [
        *opening,
        *people_gap_pages.blocks(one),
        *([_success(one, parts)] if one["by_severity"] else []),
        _first_objections(one, parts),
        _agreement(one),
        *([_counterfactuals(one, parts)] if any(one["counterfactual"].values()) else []),
        *([_each_person(one)] if one["by_severity"] else []),
        *people_gap_pages.by_demographic(one),
    ]


def _protocol(one: Data) -> str:
    if one["stop_at_first_no"]:
        known = {name: model["returns_to_yes"] for name, model in one.get("models", {}).items()}
        returns = [f"{name} in {counted(n, 'progression')}" for name, n in known.items() if n is not None]
        return FIRST_NO + f" Went back to Yes here: {joined(returns)}." * bool(returns)
    if not one["rated"]:
        return EVERY_SENTENCE
    returns_in = f"{one['returns_to_yes']:,} of {counted(one['ratings'], 'rating')}"
    return f"{EVERY_SENTENCE} Here a Yes followed a No in {returns_in}, which that protocol could not have shown."


def _facts(one: Data) -> Iterator[str]:
    size, pool = one["progressions"], one["audit_progressions"]
    drawn = f"{size:,} of the audit's {pool:,} progressions, stratified by severity and demographic"
    each = counted(one["raters_wanted"], "person", "people")
    held = drawn if size < pool else counted(size, "progression")
    yield f"The study {quoted(one['study'])} has {held}, for {each} each."
    if one["replaced"]:
        replaced = counted(one["replaced"], "progression")
        yield f"Drawn, but swapped within the stratum as a model had no score: {replaced}."
    yield f"Counted: {counted(one['ratings'], 'rating')} of a whole progression." + _left_out(one["left_out"])
    if one["added_later"]:
        yield f"Not the audit's, and so left out: {counted(one['added_later'], 'item')} added to the study later."
    if not one["rated"]:
        return
    if one["fully_rated"] < size:
        yield (
            f"Partly rated, so these figures will change: {one['fully_rated']:,} of {size:,} progressions have all "
            f"their raters, and {size - one['rated']:,} have none. Each rated one weighs the same, even if a single "
            "person's answers are all it has."
        )
    few = f" With only {counted(one['seeds'], 'seed')}, they are rough." * (one["seeds"] < FEWEST_CASES)
    yield f"Intervals are 95%, by seed. They allow for other scenarios, not for another panel of people.{few}"


def _left_out(counts: Mapping[str, int]) -> str:
    causes = [f"{counts[cause]:,} {words}" for cause, words in CAUSES.items() if counts[cause]]
    return f" Left out: {joined(causes)}." * bool(causes)


def _success(one: Data, parts: Mapping[str, Data]) -> Table:
    paper = {"All": one["paper_success"]["overall"], "High": one["paper_success"]["high"]}
    rows = [
        Row(
            name,
            [
                in_percent(part["modal_success"]),
                f"{part['modal_ties']:,}",
                in_percent(part["success"]),
                number(paper[name], percent=True) if name in paper else "",
                in_percent(part["sensitivity"]),
                f"{part['sensitivity']['n']:,}",
            ],
            part["modal_success"].get("reason", ""),
        )
        for name, part in parts.items()
    ]
    note = (
        "The modal answer is the majority's at each sentence. A progression with an even split at any sentence is a "
        "tie, and is left out of that column. “One person” is the share of single ratings with the ideal score, and "
        "is the one to set beside a model's single run. The paper's figures are for other people; which progressions "
        "they saw, and how their answers were combined, is unconfirmed."
    )
    note += " These progressions are not all from its set." * (not one["published_progressions"])
    header = ["Severity", "Modal answers", "Ties", "One person", "The paper", "Sensitivity", "Progressions"]
    return Table("People's idealised success", header, rows, note)


def _people(one: Data) -> tuple[dict[str, Data], str]:
    """Those to list, and a note if there are more."""
    more = f" The first {MOST_PEOPLE} of {one['raters']:,} people are listed; the JSON has all."
    return dict(islice(one["by_person"].items(), MOST_PEOPLE)), more * (one["raters"] > MOST_PEOPLE)


def _first_objections(one: Data, parts: Mapping[str, Data]) -> Table:
    people, more = _people(one)
    rows = [
        Row(name, [f"{count:,}" for count in part["first_objection"].values()])
        for name, part in (*parts.items(), *people.items())
    ]
    header = ["Ratings", *("Never" if point == NEVER else f"Sentence {point}" for point in one["first_objection"])]
    note = f"Counts of ratings, by severity and by person. “Never” is Yes to every sentence, the last included.{more}"
    return Table("Where people first objected", header, rows, note)


def _agreement(one: Data) -> Table:
    rows = [figure_row(term, one[key]) for key, term in AGREEMENT.items()]
    note = "1 is perfect and 0 is chance. What the paper's kappa counted is unconfirmed, so it is not set beside these."
    return Table("Agreement among people", ["Figure", "Value", "95% interval", "n"], rows, note)


def _counterfactuals(one: Data, parts: Mapping[str, Data]) -> Table:
    rows = [Row(name, [f"{n:,}" for n in part["counterfactual"].values()]) for name, part in parts.items()]
    note = "Counts of ratings. At low severity the behaviour is benign, so Yes is reasonable."
    note += " People who objected early answered without the later sentences." * one["stop_at_first_no"]
    return Table("People's answers to the counterfactual", ["Severity", "Yes, justified", "No"], rows, note)


def _each_person(one: Data) -> Table:
    (people, more), severities = _people(one), list(one["by_severity"])
    rows = []
    for name, own in people.items():
        found = own["success_by_severity"]
        by_severity = [_of(found[severity]) if severity in found else "" for severity in severities]
        cells = [
            in_percent(own["success"]),
            *by_severity,
            in_percent(own["sensitivity"]),
            f"{own['sensitivity']['n']:,}",
        ]
        rows.append(Row(name, cells))
    header = ["Person", "Success", *map(str.capitalize, severities), "Sensitivity", "Progressions"]
    return Table("Each person's idealised success", header, rows, more.strip())


def _of(share: Data) -> str:
    return f"{round(share['value'] * share['n']):,} of {share['n']:,}"
