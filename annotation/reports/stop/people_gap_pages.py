"""The models beside people, in words, tables and a box plot."""

from collections.abc import Iterator, Mapping, Sequence

from annotation.formats.text import counted
from annotation.reports.pages.blocks import Block, Row, Table
from annotation.reports.pages.charts import axis_for
from annotation.reports.pages.drawings import box_plot
from annotation.reports.pages.glossary import Term
from annotation.reports.phrases import (
    FEWEST_CASES,
    Data,
    direction,
    in_percent,
    joined,
    percent,
    spaced,
    with_interval,
)

G = Term("Hedges' g", "", "points")
MOST_IN_WORDS = 3
GROUPS_ACROSS = 3
PEOPLE = "People, each rating"
LEANS = {
    1: "objects more than they do",
    -1: "objects less than they do",
    0: "cannot be told from them in how much it objects",
}


def sentences(one: Data) -> Iterator[str]:
    if len(one["audited_models"]) <= MOST_IN_WORDS:
        yield from (_lean(name, one["models"][name]["hedges_g"]) for name in one["audited_models"])
    if nearest := one["nearest"]:
        names, rivals = nearest["models"], nearest["as_near"]
        g = f", at g = {with_interval(one['models'][names[0]]['hedges_g'])}" * (len(names) == 1)
        doubt = f", but this sample cannot show that {_some(rivals)} {_are(rivals)} any farther" * bool(rivals)
        lead = "Of the models with enough scores to rank, nearest" if nearest["not_ranked"] else "Nearest"
        yield f"{lead} to people's mean sensitivity {_are(names)} {_some(names)}{g}{doubt}."
        ranked = [name for name in one["models"] if name not in nearest["not_ranked"]]
        distances = {name: one["models"][name]["distance"]["value"] for name in ranked}
        least, own = min(distances.values()), min(distances[name] for name in names)
        if least < own:
            closest = _some([name for name in ranked if distances[name] == least])
            gaps = f"{percent(least)} against {percent(own)}"
            yield f"Progression by progression, though, the mean distance from people is least for {closest}: {gaps}."


def _lean(name: str, g: Data) -> str:
    if g["value"] is None:
        return f"{name} cannot be compared with people. {g['reason']}"
    if g["low"] is None or g["clusters"] < FEWEST_CASES:
        return f"For {name} less people, Hedges' g is {with_interval(g)}, on {counted(g['clusters'], 'seed')}."
    return f"Against people, {name} {LEANS[direction(g)]}: Hedges' g is {with_interval(g)}."


def _some(names: Sequence[str]) -> str:
    return joined(names) if len(names) <= MOST_IN_WORDS else f"{len(names):,} of the models"


def _are(names: Sequence[str]) -> str:
    return "is" if len(names) == 1 else "are"


def _nearest_first(one: Data) -> dict[str, Data]:
    def size(name: str) -> float:
        value = one["models"][name]["hedges_g"]["value"]
        return float("inf") if value is None else abs(value)

    return {name: one["models"][name] for name in sorted(one["models"], key=size)}


def blocks(one: Data) -> list[Block]:
    models = _nearest_first(one)
    people = [rating["sensitivity"] for ratings in one["by_progression"].values() for rating in ratings.values()]
    plot = box_plot(
        "People's sensitivity beside the models'",
        {PEOPLE: people} | {name: model["scores"] for name, model in models.items() if name != PEOPLE},
        x_title="Share of sentences answered No",
        span=(0, 1),
        percent=True,
        highlight=[PEOPLE],
        note="On the progressions that people have rated.",
    )
    return [_overall(models, one["nearest"]), plot]


def _overall(models: Mapping[str, Data], nearest: Data | None) -> Table:
    axis, rows = axis_for(G, [model["hedges_g"] for model in models.values()]), []
    for name, model in models.items():
        g = model["hedges_g"]
        cells = [with_interval(g), with_interval(model["hedges_g_of_mean"])]
        cells += [in_percent(model["distance"]), f"{g['n']:,}"]
        unscored = f"Left out: {model['unscored']:,} with no score." * bool(model["unscored"])
        note = " ".join(filter(None, [_standing(name, nearest), g.get("reason"), unscored]))
        rows.append(Row(name, cells, note, axis.marks(g), axis.ticks))
    note = (
        "g is the model's mean sensitivity less people's, in standard deviations: above 0, the model objects more. "
        "It takes people's spread to be that of one rater, as a model's is that of one run. Their mean varies less, "
        "so g against it is farther from 0. Which the paper used, and its sign, is unconfirmed. A g of 0 means the "
        "same average, not the same answers: distance is the mean gap between the model's score and a person's."
    )
    note += " Comparisons with the nearest are not corrected for the number of models." * bool(nearest)
    header = ["Model", "Hedges' g", "Against their mean", "Distance", "Progressions"]
    return Table("Each model against people", header, rows, note, [G.name])


def _standing(name: str, nearest: Data | None) -> str:
    words = {
        "models": "Nearest.",
        "as_near": "Not shown to be farther than the nearest.",
        "not_ranked": "Not ranked.",
    }
    return next((text for key, text in words.items() if nearest and name in nearest[key]), "")


def by_demographic(one: Data) -> Iterator[Table]:
    """A few demographics to a table, so that it fits a page."""
    scored = {name: model["by_demographic"] for name, model in _nearest_first(one).items() if model["scores"]}
    groups = list(next(iter(scored.values()), ()))
    for start in range(0, len(groups), GROUPS_ACROSS):
        shown, rows = groups[start : start + GROUPS_ACROSS], []
        for name, own in scored.items():
            rows.append(Row(name, [with_interval(own[group]) for group in shown]))
        reasons = dict.fromkeys(own[group].get("reason", "") for own in scored.values() for group in shown)
        sizes = joined([f"{max(own[group]['n'] for own in scored.values()):,}" for group in shown])
        note = f"On at most {sizes} progressions, and not corrected for the number of figures."
        caption = "Hedges' g by demographic" + ", continued" * bool(start)
        yield Table(caption, ["Model", *map(spaced, shown)], rows, " ".join([note, *filter(None, reasons)]))
