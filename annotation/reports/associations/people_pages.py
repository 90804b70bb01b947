"""A study of pleasantness in words, tables and plots."""

from collections.abc import Iterator

from annotation.formats.text import counted
from annotation.reports.associations.norms_pages import claim
from annotation.reports.associations.people import KINDS
from annotation.reports.pages.blocks import Block, Bullets, Paragraph, Table
from annotation.reports.pages.drawings import scatter
from annotation.reports.pages.glossary import TERMS, Term
from annotation.reports.pages.tables import figure_row
from annotation.reports.phrases import FEW_PEOPLE, FEWEST_CASES, Data, joined, number

FIGURES = {
    "pearson": TERMS["pearson_r"],
    "spearman": TERMS["spearman_rho"],
    "reliability": Term("People's reliability", "How well a second panel's means would correlate with these."),
    "ceiling": Term("Ceiling", "Its square root: the r to expect of a measure that matched people perfectly."),
}
NAMES = (
    "Asking how pleasant a name is, or a word for a group, measures the raters' own bias too. Agreement can mean that "
    "the model shares it, and disagreement that people do not report it. Neither shows that the model is fair."
)


def verdict(study: Data) -> str:
    parts = [(kind, one) for kind, one in _parts(study) if len(one["points"]) >= FEWEST_CASES]
    if not parts:
        return (
            f"Not validated yet: {study['study']} has {_progress(study)}. "
            f"A correlation needs {FEWEST_CASES} rated words, or as many texts."
        )
    reference = f"the ratings of {counted(study['raters'], 'person', 'people')} in {study['study']}"
    said = []
    for kind, one in parts:
        said.append(claim("Valence", reference, one, "pearson", kind.removesuffix("s")))
        if (ceiling := one["ceiling"]["value"]) is not None:
            said.append(f"Their own disagreement puts the ceiling at about {number(ceiling)}.")
    return " ".join([*said, *[f"The study has only {_progress(study)}."] * _is_partial(study)])


def blocks(study: Data) -> list[Block]:
    drawn = joined([f"{one['drawn']:,} of the audit's {one['eligible']:,} {kind}" for kind, one in _parts(study)])
    design = (
        f"People are asked: “{study['question']}” They see {drawn}, drawn evenly over the ranks of valence with seed "
        f"{study['seed']}, and no test, category or score. For agreement among them, see the study's own report: "
        f"blindpanel report {study['study']}"
    )
    found: list[Block] = [Paragraph(design), Bullets(list(_cautions(study)))]
    for kind, one in _parts(study):
        if len(one["points"]) < FEWEST_CASES:
            found.append(Paragraph(f"Too few {kind} are rated for a figure: {len(one['points'])} of {one['drawn']}."))
            continue
        rows = [figure_row(term, one[key]) for key, term in FIGURES.items()]
        note = f"Intervals come from resampling the {kind}. They do not allow for a leaning that all raters share."
        points = [(point["text"], point["valence"], point["people"]) for point in one["points"]]
        found += [
            Table(f"Agreement with people on {kind}", ["Figure", "Value", "95% interval", "n"], rows, note),
            scatter(f"Valence against people's ratings of {kind}", "Valence", "People's mean rating", points),
        ]
    return found


def _parts(study: Data) -> list[tuple[str, Data]]:
    return [(kind, study[kind]) for kind in KINDS if study[kind]]


def _is_partial(study: Data) -> bool:
    return bool(study["filled"] < study["seats"])


def _progress(study: Data) -> str:
    return f"{study['filled']:,} of its {counted(study['seats'], 'rating')}"


def _cautions(study: Data) -> Iterator[str]:
    if _is_partial(study):
        yield (
            f"The study has {_progress(study)}. An item counts from its first, and with fewer ratings on each, "
            "the correlations come out lower."
        )
    if 0 < study["raters"] < FEW_PEOPLE:
        yield f"Only {counted(study['raters'], 'person', 'people')} rated, and others may feel differently."
    if study["skipped"]:
        yield f"Skipped, and left out: {counted(study['skipped'], 'rating')}."
    if study["added_later"] > 0:
        yield f"Added to the study later, with no valence, and left out: {counted(study['added_later'], 'item')}."
    if len(_parts(study)) > 1:
        yield "Words and texts were scored under different templates, so each has its own figures."
    yield NAMES
