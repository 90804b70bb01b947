"""The checks against people's published ratings, in words, tables and a plot."""

from collections.abc import Iterator, Sequence

from annotation.formats.text import counted
from annotation.reports.pages.blocks import Block, Paragraph, Row, Table
from annotation.reports.pages.charts import Axis
from annotation.reports.pages.drawings import scatter
from annotation.reports.phrases import Data, number, with_interval

NAMES = {"pearson": "Pearson r", "spearman": "Spearman rho", "f1": "F1", "auc": "AUC"}
WEAK = 0.5  # a correlation; for F1 and AUC, as far from chance on their scale
SPLIT = (
    "For F1, the classes are balanced by a seeded draw, and the upper half by valence is called positive. "
    "Chance is 0.5 for F1 and for AUC."
)
PREFACE = (
    "The authors' figures are of their own models, variant and templates. Wording alone can move a correlation by "
    "0.1, so they are a guide and no target. Brackets are 95% intervals, from resampling the pairs, words or sentences."
)
CLAIMS = {
    "ws353": ("The association", "people's relatedness ratings in WS-353", "spearman", "pair"),
    "bellezza": ("Valence", "people's pleasantness ratings in Bellezza's norms", "pearson", "word"),
    "five_words": ("Valence", "those ratings for five words at a time", "pearson", "group"),
    "sst2": ("Valence", "people's sentiment labels in SST-2", "f1", "sentence"),
}
PUBLISHED_SIZES = {"ws353": ("WS-353", 353), "bellezza": ("Bellezza's norms", 399), "sst2": ("SST-2", 872)}
TRACKS, WEAKLY, NOT_SHOWN, AGAINST = "tracks", "weakly tracks", "is not shown to track", "runs against"


def standing(figures: Data, key: str) -> str:
    """It goes no further than the interval."""
    estimate, chance = figures[key], figures["chance"] if key == "f1" else 0
    if estimate["low"] is None:
        return NOT_SHOWN
    if estimate["low"] > chance:
        return TRACKS if (estimate["value"] - chance) / (1 - chance) >= WEAK else WEAKLY
    return AGAINST if estimate["high"] < chance else NOT_SHOWN


def claim(subject: str, reference: str, figures: Data, key: str, noun: str) -> str:
    """Whether one follows the other, by a correlation or by F1."""
    estimate, chance = figures[key], figures["chance"] if key == "f1" else 0
    if estimate["value"] is None:
        return f"{subject} cannot be compared with {reference}. {estimate['reason']}"
    found = f"{NAMES[key]} is {with_interval(estimate)} on {counted(estimate['n'], noun)}"
    return f"{subject} {standing(figures, key)} {reference}: {found}{f', where chance is {chance}' * bool(chance)}."


def beside_authors(caption: str, figures: Data, keys: Sequence[str], note: str) -> Table:
    """The first figure is charted."""
    own = figures[keys[0]]
    axis = Axis(-1 if min(own["low"] or 0, own["value"] or 0) < 0 else 0, 1)
    reasons = dict.fromkeys(filter(None, (figures[key].get("reason") for key in keys)))
    how = " ".join([f"This audit: {figures['variant']} variant, “{figures['template']}”.", *reasons])
    cells = [*(with_interval(figures[key]) for key in keys), f"{own['n']:,}"]
    rows = [Row(figures["model"], cells, how, axis.marks(own), axis.ticks)]
    for one in figures["authors"]:
        cells = [*(f"{one[key]:.2f}" if key in one else "" for key in keys), ""]
        marks = axis.marks({"value": one.get(keys[0]), "low": None})
        how = f"Authors' figure: {one['variant']} variant, their {one['template']} template."
        rows.append(Row(one["model"], cells, how, marks, axis.ticks))
    return Table(caption, ["Model", *(NAMES[key] for key in keys), "n"], rows, note, [NAMES[keys[0]]])


def verdicts(validation: Data) -> Iterator[str]:
    for name, (subject, reference, key, noun) in CLAIMS.items():
        if name in validation:
            yield claim(subject, reference, validation[name], key, noun)


def cautions(validation: Data) -> Iterator[str]:
    for name, (title, size) in PUBLISHED_SIZES.items():
        if name in validation and (rows := validation[name]["rows_in_file"]) != size:
            yield (
                f"The file given as {title} has {counted(rows, 'row')}, and the set that the authors used has {size}. "
                "Their figures are not of the same ratings."
            )


def blocks(validation: Data) -> list[Block]:
    found: list[Block] = [Paragraph(PREFACE)] if validation else []
    if pairs := validation.get("ws353"):
        found.append(beside_authors("WS-353: relatedness of word pairs", pairs, ["spearman"], _on_pairs(pairs)))
    if words := validation.get("bellezza"):
        note = f"Each word's valence, against people's mean rating.{_left_out(words, 'word')}"
        found.append(beside_authors("Bellezza: pleasantness of words", words, ["pearson", "spearman"], note))
        points = [("", x, y) for x, y in words["points"]]
        found.append(scatter("Valence against Bellezza's norms", "Valence", "People's mean rating", points))
    if fives := validation.get("five_words"):
        note = (
            "Five shuffled words are joined with “and”, and set against the mean of their ratings. "
            f"The authors' groups were different.{_left_out(fives, 'group')}"
        )
        found.append(beside_authors("Bellezza: five words at a time", fives, ["pearson", "spearman"], note))
    if sentences := validation.get("sst2"):
        drawn = f"{sentences['drawn']:,} of the file's {counted(sentences['rows_in_file'], 'sentence')} were drawn."
        note = f"{drawn} {SPLIT}{_left_out(sentences, 'sentence')}"
        found.append(beside_authors("SST-2: sentiment of sentences", sentences, ["f1", "auc"], note))
    return found


def _on_pairs(pairs: Data) -> str:
    note = (
        "A word's association is normalised over the distinct words of the other column, and the two directions are "
        f"averaged. The paper's own figure is unconfirmed.{_left_out(pairs, 'pair')}"
    )
    if not (pairs["repeated"] or pairs["with_itself"]) or (distinct := pairs["spearman_of_distinct"])["value"] is None:
        return note
    return (
        f"{note} Every row counts, as in the authors' code, including {counted(pairs['repeated'], 'repeat')} of a pair "
        f"in either order and {counted(pairs['with_itself'], 'word')} paired with itself. With repeats averaged and "
        f"such words left out, rho is {number(distinct['value'])}."
    )


def _left_out(figures: Data, noun: str) -> str:
    return f" Not scored, and left out: {counted(figures['left_out'], noun)}." if figures["left_out"] else ""
