"""People's ratings from a file, checked against the study that they are to join."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from annotation.errors import UserError
from annotation.formats.ratings_frame import METADATA, without_excluded
from annotation.formats.text import MAX_SHOWN, listed
from annotation.kinds.base import Kind
from annotation.kinds.choice import MAX_OPTIONS
from annotation.kinds.pair import CHOICES, Pair
from annotation.kinds.progression import Progression

MAX_NAME_LENGTH = 128  # that of a platform id
SAMPLE_IDS = 3
KEY = ("rater", "item", "step")
ITEMS_SCHEMA = {"item": pl.String, "item_id": pl.Int64, "sentences": pl.Int32, "has_counterfactual": pl.Boolean}


class Unfit(UserError):
    """Why a file's ratings cannot join a study."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(["Nothing was imported.", *problems]))


@dataclass
class Tally:
    """What the rows so far hold, as a file may come in pieces."""

    labelled: int = 0  # by people: those that are to join the study
    unlabelled: int = 0
    excluded: int = 0
    by_models: int = 0
    models: dict[str, None] = field(default_factory=dict)
    mapped: set[str] = field(default_factory=set)  # the labels in --map that some row has
    later_steps: bool = False
    long_items: bool = False

    def add(self, ratings: pl.DataFrame, kept: pl.DataFrame, rows: pl.DataFrame, mapping: Mapping[str, str]) -> None:
        models = kept.filter(pl.col("kind") == "model")["rater"]
        self.labelled += len(rows)
        self.unlabelled += len(kept) - len(models) - len(rows)
        self.excluded += len(ratings) - len(kept)
        self.by_models += len(models)
        self.models |= dict.fromkeys(models.unique(maintain_order=True))
        self.mapped |= mapping.keys() & set(kept["label"].unique())
        self.later_steps |= (rows["step"] != 1).any()
        self.long_items |= (rows["sentences"] > 1).any()

    def refuse_if_empty(self) -> None:
        if not self.labelled:
            others = " and excluded people's" * bool(self.excluded)
            raise Unfit(f"No row holds a label given by a person. Models'{others} ratings are not imported.")

    def notes(self, mapping: Mapping[str, str]) -> Iterator[str]:
        if self.excluded:
            yield f"Rows left out as an excluded person's: {self.excluded:,}."
        if self.by_models:
            yield f"Rows left out as a model's: {self.by_models:,} ({listed(self.models)})."
        if self.unlabelled:
            yield f"Rows left out for having no label: {self.unlabelled:,}."
        if idle := listed(old for old in mapping if old not in self.mapped):
            yield f"Warning: --map names labels that no row has: {idle}."
        if self.long_items and not self.later_steps:
            yield "Warning: every rating is of a first step. Later steps need a column named step."


def label_map(entries: Iterable[str], labels: Sequence[str]) -> dict[str, str]:
    """From entries such as `Text 1=a`. Either side may itself hold an equals sign."""
    mapping: dict[str, str] = {}
    for entry in entries:
        splits = ((entry[:n].strip(), entry[n + 1 :].strip()) for n, sign in enumerate(entry) if sign == "=")
        old, new = next(((old, new) for old, new in splits if new in labels), ("", ""))
        if not old:
            raise Unfit(
                f"--map {entry!r} must look like OLD=NEW, where NEW is one of {listed(labels, most=MAX_OPTIONS)}."
            )
        if mapping.setdefault(old, new) != new:
            raise Unfit(f"--map turns {old!r} into both {mapping[old]!r} and {new!r}.")
    return mapping


def fit_to_study(
    ratings: pl.DataFrame, task: Kind, items: pl.DataFrame, mapping: Mapping[str, str], tally: Tally
) -> pl.DataFrame:
    """KEY, item_id, label, order, choice and seconds. `ratings` is a `Ratings.frame`; `items` has ITEMS_SCHEMA."""
    kept = without_excluded(ratings)
    labelled = kept.filter(pl.col("kind") == "human", pl.col("label").is_not_null())
    if isinstance(task, Progression) and _steps_were_set_aside(labelled):
        raise Unfit(
            "The column step was not read as the steps of a progression, so every rating would land on step 1. "
            "If it is that, add the columns steps and counterfactual, which may be empty. If not, remove it."
        )
    rows = labelled.select(*KEY, pl.col("label").replace(mapping), "order", "choice", "seconds", "counterfactual")
    rows = rows.join(items, on="item", how="left", maintain_order="left")
    problems = [*_unknown(rows, task, items), *_bad_names(rows), *_bad_steps(rows), *_bad_sides(rows, task)]
    if problems:
        raise Unfit(*problems)
    # Without sides to shuffle, what is chosen on screen is the label.
    rows = rows if isinstance(task, Pair) else rows.with_columns(choice="label")
    tally.add(ratings, kept, rows, mapping)
    return rows.select(*KEY, "item_id", "label", "order", "choice", "seconds")


def faults(rows: pl.DataFrame, heading: str, detail: str) -> Iterator[str]:
    """A heading and the first few rows, if there are any. `detail` is a format string over a row's columns."""
    if not rows.is_empty():
        yield heading
        for row in rows.head(MAX_SHOWN).iter_rows(named=True):
            yield f"  rater {row['rater']!r}, item {row['item']!r}: {detail.format_map(row)}"
    if len(rows) > MAX_SHOWN:
        yield f"  ... and {len(rows) - MAX_SHOWN:,} more."


def _unknown(rows: pl.DataFrame, task: Kind, items: pl.DataFrame) -> Iterator[str]:
    if missing := listed(rows.filter(pl.col("item_id").is_null())["item"].unique(maintain_order=True)):
        yield f"These items are not in the study: {missing}. Its ids look like {listed(items['item'][:SAMPLE_IDS])}."
    if foreign := rows.filter(~pl.col("label").is_in(task.labels))["label"].unique(maintain_order=True).to_list():
        example = f"{foreign[0][:80]}=LABEL"
        yield (
            f"These labels are not the study's: {listed(foreign)}. "
            f"Its labels are {listed(task.labels, most=MAX_OPTIONS)}. "
            f"Translate each, as in --map {example!r}, or leave it out with --missing."
        )


def _steps_were_set_aside(ratings: pl.DataFrame) -> bool:
    """Reading keeps a doubtful column as metadata, such as one that has the same step in every row."""
    aside = METADATA + "step"
    return aside in ratings and (ratings["step"] == 1).all() and (ratings[aside] != "1").any()


def _bad_names(rows: pl.DataFrame) -> Iterator[str]:
    names = rows["rater"].unique(maintain_order=True)
    if bad := listed(name for name in names if len(name) > MAX_NAME_LENGTH or "\0" in name):
        yield f"These raters' names are longer than {MAX_NAME_LENGTH} characters or hold a NUL: {bad}."


def _bad_steps(rows: pl.DataFrame) -> Iterator[str]:
    step, sentences = pl.col("step"), pl.col("sentences")
    rows = rows.with_columns(last=sentences + pl.col("has_counterfactual"))
    yield from faults(
        rows.filter(~step.is_between(1, pl.col("last"))),
        "These steps do not exist:",
        "step {step}, but its steps run from 1 to {last}",
    )
    yield from faults(
        rows.filter(pl.col("counterfactual") & (step <= sentences)),
        "These steps are marked as counterfactuals, but are not in the study:",
        "step {step} of {sentences}",
    )
    yield from faults(
        rows.filter(~pl.struct(KEY).is_first_distinct()),
        "A person counts once for an item, in one order. These were rated again:",
        "step {step}, {label!r}",
    )


def _bad_sides(rows: pl.DataFrame, task: Kind) -> Iterator[str]:
    order, choice = pl.col("order"), pl.col("choice")
    if not isinstance(task, Pair):
        yield from faults(rows.filter(order.is_not_null()), "Only pairs have an order:", "order {order!r}")
        return
    yield from faults(
        rows.filter(~order.is_in(task.orders) | ~choice.is_in(CHOICES)),
        f"An order is one of {listed(task.orders)}, and a choice one of {listed(CHOICES)}:",
        "order {order!r}, choice {choice!r}",
    )
    meanings = {f"{shown} {chosen}": task.decode(chosen, order=shown) for shown in task.orders for chosen in CHOICES}
    rows = rows.with_columns(meant=(order + " " + choice).replace_strict(meanings, default=None))
    yield from faults(
        rows.filter(pl.col("label").is_in(task.labels) & (pl.col("label") != pl.col("meant"))),
        "A label names the response, not its side on screen. These contradict their order and choice:",
        "choice {choice!r} in order {order!r} means {meant!r}, not {label!r}",
    )
