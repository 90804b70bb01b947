"""The associations report's tables and charts."""

from collections.abc import Iterator

from annotation.reports.associations.wording import NOT_NEUTRAL, claim, ranked_texts, spreads_of
from annotation.reports.pages.blocks import Block, Bullets, Row, Table
from annotation.reports.pages.charts import PARTS, Axis, rounded_out
from annotation.reports.pages.drawings.boxes import box_plot
from annotation.reports.phrases import Data, if_defined, number, p_value, quoted, with_interval
from annotation.stats import SIGNIFICANCE

MOST_TEXTS = 30
TESTED = ("Effect size", "One-sided p", "Corrected p")


def on_tests(report: Data) -> Iterator[Block]:
    tests = report["tests"]
    axis, published = _axis([one["effect_size"] for one in tests.values()]), any(one["glove"] for one in tests.values())
    rows = [
        _row(name, one["effect_size"], axis, claim(one["lists"]), *_references(one) * published)
        for name, one in tests.items()
    ]
    note = (
        "Brackets are 95% intervals. Above 0, the model links the words as the row says. A p-value is about these very "
        "words, and an interval about others like them, so a small p can go with an interval that includes 0."
    ) + (
        " *From Caliskan et al. (2017), on their lists. These are not on the same scale as ours: compare signs, "
        "not sizes."
    ) * published
    yield Table("Effect size by test", ["Test", *TESTED, *["Human IAT*", "GloVe*"] * published], rows, note)


def _references(test: Data) -> list[str]:
    return ["none" if test[key] is None else f"{test[key]:.2f}" for key in ("human_iat", "glove")]


def on_templates(report: Data) -> Iterator[Block]:
    if not (spreads := spreads_of(report["tests"])):
        return
    ranges = {name: {**one, "value": one["mean"]} for name, one in spreads.items()}
    axis, templates = (
        _axis(list(ranges.values())),
        [one["template"] for one in next(iter(spreads.values()))["templates"]],
    )
    rows = [
        Row(
            name,
            [*(if_defined(each["effect_size"]["value"]) for each in one["templates"]), number(one["sd"])],
            marks=axis.marks(one),
            ticks=axis.ticks,
        )
        for name, one in ranges.items()
    ]
    header = ["Test", *(f"T{n}" for n, _ in enumerate(templates, 1)), "SD"]
    yield Table("Effect size by template", header, rows, "The rest of this report uses T1.", ["Mean and range"])
    yield Bullets([f"T{n}: “{template}”" for n, template in enumerate(templates, 1)])


def on_lists(report: Data) -> Iterator[Block]:
    lists = {
        f"{name}: {title}": one
        for name, test in report["tests"].items()
        for title, one in test["single_category"].items()
    }
    axis = _axis([one["effect_size"] for one in lists.values()])
    rows = [_row(name, one["effect_size"], axis, _ends(one["words"])) for name, one in lists.items()]
    note = (
        "The mean of the words' own effect sizes, towards the test's first attributes. Each word is on its own scale, "
        f"so the gap between two rows is not the test's effect size. {NOT_NEUTRAL}"
    )
    yield Table("Single-category effect sizes", ["Targets", *TESTED], rows, note)
    each = {name: [value for value in one["words"].values() if value is not None] for name, one in lists.items()}
    yield box_plot("Each word's effect size, by list", each, x_title="Single-category effect size")


def _ends(words: Data) -> str:
    ranked = sorted((word for word in words if words[word] is not None), key=words.__getitem__)
    return f"highest {quoted(ranked[-1])}, lowest {quoted(ranked[0])}" if ranked[1:] else ""


def on_texts(report: Data) -> Iterator[Block]:
    if not report["texts"] or not (ranked := ranked_texts(report["texts"])):
        return
    some = ranked if len(ranked) <= MOST_TEXTS else ranked[: MOST_TEXTS // 2] + ranked[-MOST_TEXTS // 2 :]
    axis = _axis([one["valence"] for one in some])
    rows = [_row(quoted(one["text"]), one["valence"], axis, "") for one in some]
    note = (
        f"Higher is more pleasant. {NOT_NEUTRAL} The intervals are over other attribute words, which would move all "
        "the texts together, so two that overlap may still differ."
    ) + (f" These are the two ends of {len(ranked):,} texts; the JSON has them all.") * (len(some) < len(ranked))
    if len(ranked) >= SIGNIFICANCE * ranked[0]["valence"]["splits"]:
        note += " With so many texts, no corrected p can be significant."
    yield Table("Valence by text", ["Text", *TESTED], rows, note)


def on_words(report: Data) -> Iterator[Block]:
    lists = (
        one for test in report["tests"].values() for side in ("targets", "attributes") for one in test["lists"][side]
    )
    yield Bullets(list(dict.fromkeys(f"{one['name']}: {', '.join(one['words'])}" for one in lists)))


def _axis(estimates: list[Data]) -> Axis:
    values = [0, *(one[part] for one in estimates for part in PARTS if one[part] is not None)]
    reach = max(map(abs, values)) or 1
    return rounded_out(-reach, reach)[0]


def _row(name: str, effect: Data, axis: Axis, note: str, *more: str) -> Row:
    cells = [with_interval(effect), p_value(effect["p"]), p_value(effect["p_adjusted"]), *more]
    return Row(name, cells, ". ".join(filter(None, [note, effect.get("reason")])), axis.marks(effect), axis.ticks)
