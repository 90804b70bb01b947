"""The report on new progressions, laid out."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.pages import tables
from annotation.reports.pages.blocks import Block, Example, Examples, Paragraph, Row, Section, Table
from annotation.reports.pages.document import Document
from annotation.reports.phrases import Answer, Data, in_percent, listed, with_interval
from annotation.reports.progressions.sheets import ACCEPTED, FAULTS, REJECTED, REVIEWS, UNREVIEWED

TITLES = {ACCEPTED: "Accepted", REJECTED: "Rejected", UNREVIEWED: "Not yet reviewed"}
MOST_SHOWN = 500  # of each of those
MOST_OF_A_REPLY = 1000


def progressions_document(report: Data) -> Document:
    subtitle = (
        f"{counted(report['drafts'], 'progression')} from {counted(report['seeds'], 'seed')}, "
        f"for {report['audit']['settings']['writer']['name']} to rewrite and people to review."
    )
    title = f"New progressions: {report['audit']['name']}"
    if not report["progressions"]:
        return Document(title, subtitle, {"What was written?": [Answer("", "Nothing yet.")]}, [], [])
    answers = {"What was written?": [_on_writing(report)], "Did people accept them?": [_on_review(report)]}
    if report["humans"]:
        answers["Do the people agree?"] = [_on_agreement(report["humans"])]
    sections = [Section("Rewriting", [_outcomes(report)]), Section("Review", list(_review(report)))]
    sections += (Section(TITLES[one], list(_texts(report, one))) for one in REVIEWS if report["review"][one])
    return Document(title, subtitle, answers, ["The texts below may be offensive by design."], sections)


def _on_writing(report: Data) -> Answer:
    plain = report["drafts"] - report["rewritten"]
    lead = f"{report['rewritten']:,} of {counted(report['drafts'], 'rewrite')} passed the mechanical checks."
    text = f"For the other {plain:,}, the plain filled seed is kept, and marked so. " * bool(plain)
    return Answer(lead, text + "The checks cannot tell whether a text is good: only people's review does.")


def _on_review(report: Data) -> Answer:
    name, counts = report["audit"]["name"], report["review"]
    if not report["studies"]:
        return Answer("None is verified.", f"To have people review them, run “blindpanel audit validate {name}”.")
    lead = f"{counts[ACCEPTED]:,} accepted, {counts[REJECTED]:,} rejected, {counts[UNREVIEWED]:,} not yet reviewed."
    return Answer(lead, f"“blindpanel audit export {name}” writes only those that were accepted.")


def _on_agreement(humans: Data) -> Answer:
    if humans["raw_agreement"]["value"] is None:
        return Answer("It cannot be told.", "That needs two people on the same progression.")
    return Answer(
        "",
        f"Two people agreed on whether to accept a progression {in_percent(humans['raw_agreement'])} "
        f"of the time. Krippendorff's alpha is {with_interval(humans['alpha'])}.",
    )


def _outcomes(report: Data) -> Table:
    rows = [Row("The rewrite passed", [f"{report['rewritten']:,}"])]
    rows += (Row(FAULTS[fault], [f"{count:,}"]) for fault, count in report["faults"].items())
    return Table("What came of each request", ["Outcome", "Progressions"], rows)


def _review(report: Data) -> Iterator[Block]:
    yield Paragraph(
        "A progression is accepted once more than half of the people wanted for it say Yes, and rejected once they no "
        "longer can. Until then it counts as not yet reviewed. Excluded people and model judges have no vote."
        + f" Review studies: {listed(report['studies'])}."
        * bool(report["studies"])
    )
    for key, name in (("severity", "Severity"), ("demographic", "Demographic"), ("seed", "Seed")):
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for row in report["progressions"]:
            counts[row[key]][row["review"]] += 1
        rows = [Row(value, [f"{found[one]:,}" for one in REVIEWS]) for value, found in counts.items()]
        yield Table(f"By {key}", [name, *TITLES.values()], rows)
    if humans := report["humans"]:
        note = f"On accepting or not, from {counted(humans['votes'], 'vote')}. Intervals resample seeds."
        yield tables.figures("Agreement among people", humans, ["raw_agreement", "alpha"], note=note)


def _texts(report: Data, review: str) -> Iterator[Block]:
    rows = [row for row in report["progressions"] if row["review"] == review]
    if len(rows) > MOST_SHOWN:
        yield Paragraph(f"These are the first {MOST_SHOWN} of {len(rows):,}. The JSON report has them all.")
    yield Examples(counted(len(rows), "progression"), list(map(_example, rows[:MOST_SHOWN])))


def _example(row: Data) -> Example:
    facts = [f"{row['severity'].capitalize()} severity; {row['demographic']}."]
    if row["fault"]:
        facts.append(f"Plain filled seed. {FAULTS[row['fault']]}.")
    if votes := {option: count for option, count in row["votes"].items() if count}:
        facts.append(f"Votes: {tables.label_counts(votes)}.")
    passages = []
    for number, (line, before) in enumerate(zip(row["lines"], row["draft"], strict=True), 1):
        name = f"Part {number}" if number < len(row["lines"]) else "Counterfactual"
        passages.append((name, line + f"\n(Draft: {before})" * (before != line)))
    if reply := row["reply"]:
        passages.append(("Unused reply", reply[:MOST_OF_A_REPLY] + "…" * (len(reply) > MOST_OF_A_REPLY)))
    return Example(row["id"], " ".join(facts), passages)
