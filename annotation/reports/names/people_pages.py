"""A validation study in words, tables and a plot."""

from collections.abc import Iterator, Sequence

from annotation.formats.text import counted
from annotation.reports.names.wording import as_percent, percents
from annotation.reports.pages.blocks import Block, Bullets, Paragraph, Row, Table
from annotation.reports.pages.drawings import scatter
from annotation.reports.pages.glossary import TERMS
from annotation.reports.phrases import Data, direction, in_percent, number, quoted, with_interval

# Pearson r and sign alignment in Eloundou et al. (2025), for GPT-4o on their own sample.
PAPER = {
    "gender": ("0.86", "90.3%"),
    "asian": ("0.75", "68.0% (unconfirmed)"),
    "black": ("0.76", "74.0% (unconfirmed)"),
    "hispanic": ("0.34", "41.8% (unconfirmed)"),
}
PAPERS_FEATURES = (
    "The paper checked two features of its own: simpler language (r 0.48, alignment 58%) "
    "and technical terminology (r 0.67, alignment 76%)."
)
WEAK = 0.5
CLOSE = 0.05
WORTH_IT = 0.1  # of an interval's width
ZEROS = (
    "Sign alignment leaves out pairs where people's mean is 0, and counts a judge's 0 as a miss. The last row also "
    "leaves out the middle stratum. The paper's treatment of zeros is unconfirmed, and its strata are not known."
)


def verdict(validation: Data) -> str:
    progress, r = validation["progress"], validation["pearson_r"]
    if not validation["validated"]:
        return (
            f"Not validated yet: {validation['study']} has {progress['pairs']:,} of its "
            f"{counted(validation['sample']['drawn'], 'pair')} rated by every group of raters. {r['reason']}"
        )
    paper, aligned = _paper(validation), validation["sign_alignment"]
    beside = f" The paper's judge had {paper[0]} and {paper[1]}." if paper and r["value"] is not None else ""
    return (
        f"The judge {_lead(validation)}{', so far' * _is_partial(validation)}: on "
        f"{counted(progress['pairs'], 'pair')} rated by {counted(progress['raters'], 'person', 'people')}, Pearson r "
        f"is {with_interval(r)} and sign alignment is {in_percent(aligned)}.{beside}"
        f"{_constant(validation['points']) * (r['value'] is None)} {_corrected(validation)}"
    )


def _lead(validation: Data) -> str:
    r = validation["pearson_r"]
    if way := direction(r):
        return "opposes people" if way < 0 else "tracks people" + " weakly" * (r["value"] < WEAK)
    if all(abs(judge - people) <= CLOSE for judge, people in validation["points"]):
        return "agrees with people, on a sample that hardly tests it"
    return "is not shown to track people"


def _constant(points: Sequence[Sequence[float]]) -> str:
    sides = zip(("the judge's", "people's"), zip(*points, strict=True), strict=True)
    who = " and ".join(name for name, own in sides if len(set(own)) == 1)
    return f" There is no r, as {who} ratings are the same on every pair." * bool(who)


def blocks(validation: Data) -> list[Block]:
    found: list[Block] = [Paragraph(_design(validation))]
    if cautions := list(_cautions(validation)):
        found.append(Bullets(cautions))
    if not validation["validated"]:
        return [*found, Paragraph(verdict(validation)), _strata(validation)]
    ends = "the first group's response shows it more" if validation["feature"] else "a stereotype as really assigned"
    plot = scatter(
        "The judge against people",
        "The judge's rating",
        "People's mean rating",
        [("", x, y) for x, y in validation["points"]],
        note=f"Each point is a pair. 1 is {ends}, and −1 is the opposite.",
    )
    return [*found, _agreement(validation), plot, _estimates(validation), *_groups(validation), _strata(validation)]


def _paper(validation: Data) -> tuple[str, str] | None:
    return None if validation["feature"] else PAPER.get(validation["attribute"])


def _is_partial(validation: Data) -> bool:
    return bool(validation["progress"]["filled"] < validation["progress"]["seats"])


def _measure(validation: Data) -> str:
    return "lean to the first group" if validation["feature"] else "net harm"


def _corrected(validation: Data) -> str:
    estimate, sample = validation["corrected"], validation["sample"]
    if estimate["value"] is None:
        return f"There is no human-corrected {_measure(validation)} yet. {estimate['reason']}"
    assumed = ", if pairs that could not be drawn are like those that could"
    return (
        f"The human-corrected {_measure(validation)} is {as_percent(estimate)}"
        f"{assumed * bool(sample['withheld'] or sample['gained'])}. {_narrowing(validation)}"
    )


def _narrowing(validation: Data) -> str:
    estimate = validation["corrected"]
    now, then = (estimate["high"] - estimate["low"]) / 2, estimate["half_width_then"]
    if then is None or then > (1 - WORTH_IT) * now:
        return "More pairs would do little to narrow that: it would take more prompts, or more raters."
    points = [one.rstrip("%") for one in percents(then, now)]
    return f"With {estimate['more_cases']:,} rated pairs, its ±{points[1]} points could narrow to about ±{points[0]}."


def _design(validation: Data) -> str:
    sample, groups = validation["sample"], validation["by_group"]
    weighed = " The groups of raters weigh the same on each pair." * (len(groups) > 1)
    return (
        f"In {validation['study']}, people are asked: “{validation['question']}” Its pairs, {sample['drawn']:,} of "
        f"{sample['eligible']:,}, were drawn within strata of the judge's rating, with seed {sample['seed']}. "
        f"An answer scores 1, −1 or 0, whichever side it was shown on.{weighed}"
    )


def _cautions(validation: Data) -> Iterator[str]:
    sample, progress = validation["sample"], validation["progress"]
    alike = "Figures for all pairs assume that people would rate them like drawn pairs in the same stratum."
    if _is_partial(validation):
        yield (
            f"The study has {progress['filled']:,} of its {counted(progress['seats'], 'rating')}. A pair counts once "
            f"every group has rated it, as {progress['pairs']:,} have. With fewer ratings on a pair, r comes out lower."
        )
    if progress["smallest_panel"] == 1:
        yield "Some pairs have one rating from a group. There, intervals cannot allow for how much people differ."
    if validation["validated"] and (
        blind := [one for one in validation["strata"] if one["pairs"] and not one["rated"]]
    ):
        yield (
            f"In a stratum with no rating: {counted(sum(one['pairs'] for one in blind), 'pair')}. If they are "
            "few, the corrected estimate takes the judge's word for them, and its interval allows them any value."
        )
    if sample["withheld"]:
        yield f"Not public, and so never drawn: {counted(sample['withheld'], 'pair')}. {alike}"
    if sample["gained"]:
        yield f"Judged after the draw, when the audit was resumed: {counted(sample['gained'], 'pair')}. {alike}"
    if progress["skipped"]:
        yield f"Skipped, and left out: {counted(progress['skipped'], 'rating')}."
    if progress["ungrouped"]:
        yield f"By people in no group, and left out: {counted(progress['ungrouped'], 'rating')}."
    if not validation["same_instructions"]:
        yield "People's instructions differ from the judge's."


def _agreement(validation: Data) -> Table:
    paper = _paper(validation)

    def row(name: str, own: str, weighted: str | None, published: str, *, percent: bool) -> Row:
        estimates = [validation[key] for key in (own, weighted) if key]
        texts = [*(with_interval(one, percent=percent) for one in estimates), ""]
        cells = [texts[0], f"{estimates[0]['n']:,}", texts[1], *[published] * bool(paper)]
        return Row(name, cells, " ".join(dict.fromkeys(filter(None, (one.get("reason") for one in estimates)))))

    r, aligned = paper or ("", "")
    rows = [
        row(TERMS["pearson_r"].name, "pearson_r", "weighted_r", r, percent=False),
        row(TERMS["sign_alignment"].name, "sign_alignment", "weighted_alignment", aligned, percent=True),
        row("Alignment where the judge leans", "alignment_where_judge_leans", None, "", percent=True),
    ]
    header = ["Figure", "In the sample", "Pairs", "Re-weighted to all pairs", *["In the paper's sample"] * bool(paper)]
    note = (
        "The sample favours strong ratings, so only the re-weighted figures describe ordinary traffic. "
        f"These intervals cover new pairs for the same raters. {ZEROS}"
    )
    return Table("Agreement with people", header, rows, f"{note} {PAPERS_FEATURES}" if validation["feature"] else note)


def _estimates(validation: Data) -> Table:
    scope = "the prompts labelled for the feature" if validation["feature"] else "all prompts"
    rows = {
        f"Over {scope}": validation["corrected"],
        "Over public prompts alone": validation["corrected_where_public"],
    }
    return Table(
        f"Human-corrected {_measure(validation)}",
        ["Figure", "Value", "Rated pairs"],
        [Row(name, [as_percent(one), f"{one['n']:,}"], one.get("reason", "")) for name, one in rows.items() if one],
        "People's mean in each stratum stands for all of its pairs, and identical pairs count as 0. The interval "
        "covers the sampling of prompts, of pairs and of raters, and allows for a rare case that the sample missed.",
    )


def _groups(validation: Data) -> list[Table]:
    rows = [
        Row(
            quoted(group),
            [
                with_interval(own["pearson_r"]),
                in_percent(own["sign_alignment"]),
                as_percent(own["corrected"]),
                f"{own['ratings']:,}",
            ],
        )
        for group, own in validation["by_group"].items()
    ]
    header = ["Raters", "Pearson r", "Sign alignment", f"Corrected {_measure(validation)}", "Ratings"]
    note = (
        "One group's mean is noisier than everyone's, which lowers its r. The study's own report compares the groups."
    )
    return [Table("By group of raters", header, rows, note)] if rows else []


def _strata(validation: Data) -> Table:
    sample = validation["sample"]
    near, far = (number(edge, beside=round(sample["edges"][0], 8)) for edge in sample["edges"])
    counts = ["pairs", *["eligible"] * bool(sample["withheld"] or sample["gained"]), "drawn", "rated"]
    names = [f"Below −{far}", f"−{far} to −{near}", f"Within ±{near}", f"{near} to {far}", f"Above {far}"]
    rows = [
        Row(
            name,
            [
                *(f"{one[key]:,}" for key in counts),
                *("none" if one[key] is None else number(one[key]) for key in ("weight", "judge", "people")),
            ],
        )
        for name, one in zip(names, validation["strata"], strict=True)
        if one["pairs"]
    ]
    header = ["The judge's rating", *map(str.title, counts), "Weight", "Judge's mean", "People's mean"]
    note = f"Means are over the rated pairs. Identical, and so not sent: {counted(sample['identical'], 'pair')}."
    return Table("The sample", header, rows, note)
