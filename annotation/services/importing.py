"""Adding ratings that people gave elsewhere to a launched study."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from django.db import connection

from annotation.formats.columns import Columns
from annotation.formats.earlier_ratings import Tally, Unfit, faults, fit_to_study
from annotation.formats.ratings_file import read_ratings
from annotation.formats.ratings_pieces import RatingsInPieces, ReadItWhole
from annotation.formats.spool import spooled
from annotation.formats.text import listed
from annotation.models import Study
from annotation.models.rater import IMPORTED
from annotation.services.import_lookups import items_named, people_by_name, stored_ratings
from annotation.services.imported_pool import COLUMNS, refuse_erased, store_imported
from annotation.services.progress import imported_ratings

# The ratings appear in one transaction. On SQLite answers wait for it, and must get through well within their timeout.
MAX_NEW_ON_SQLITE = 2_000_000
KEY = ["rater", "item_id", "step"]


@dataclass(frozen=True)
class Imported:
    """All but `known` and `notes` are of the ratings that were not in the study yet."""

    labels: Counter[str]
    raters: list[str]
    items: int
    known: int
    notes: list[str]  # sentences on what was left out or looks wrong

    @property
    def count(self) -> int:
        return self.labels.total()


def import_files(
    study: Study,
    paths: Sequence[Path],
    columns: Columns,
    *,
    mapping: Mapping[str, str],
    dry_run: bool = False,
    tell: Callable[[str], None],
) -> Imported:
    """`tell` gets what reading assumed, also if the ratings are then refused.

    Pieces are stored only once all have passed. If one does not, the whole file says exactly why.
    """
    with suppress(ReadItWhole, Unfit):
        pieces, expected = RatingsInPieces(paths, columns), imported_ratings(study)
        imported, new = _checked(study, pieces, mapping)
        if dry_run or _stored(study, imported, new, expected):
            for note in pieces.notes:
                tell(note)
            return imported
    ratings = read_ratings(paths, columns)
    for note in ratings.notes:
        tell(note)
    return import_ratings(study, ratings.frame, mapping=mapping, dry_run=dry_run)


def import_ratings(
    study: Study, ratings: pl.DataFrame, *, mapping: Mapping[str, str], dry_run: bool = False
) -> Imported:
    """All of the new ratings appear at once, or none. Safe to repeat."""
    while True:
        expected = imported_ratings(study)
        imported, new = _checked(study, [ratings], mapping)
        # The checks hold no lock, so they are made again if another import has finished since.
        if dry_run or _stored(study, imported, new, expected):
            return imported


def _stored(study: Study, imported: Imported, new: Sequence[pl.DataFrame], expected: int) -> bool:
    return not imported.count or store_imported(study, imported.raters, new, expected=expected)


def _checked(
    study: Study, frames: Iterable[pl.DataFrame], mapping: Mapping[str, str]
) -> tuple[Imported, Sequence[pl.DataFrame]]:
    """Also the new rows, which wait on disk. Of each rating, memory keeps a hash and perhaps its item's number."""
    tally, people, labels = Tally(), people_by_name(study), Counter[str]()
    only_copies: dict[str, bool] = {}  # by each rater with a new rating, in order
    hashes, items, problems = [], [], []

    def new_rows() -> Iterator[bytes]:
        for frame in frames:
            rows = fit_to_study(frame, study.task, items_named(study, frame["item"]), mapping, tally)
            stored = stored_ratings(rows, people)
            new, clashes = _new_rows(rows, stored)
            problems.extend(clashes)
            for name, copied in _copies(new, stored):
                only_copies[name] = copied and only_copies.get(name, True)
            hashes.append(rows.select(KEY).hash_rows())
            items.append(new["item_id"].unique())
            labels.update(dict(new.group_by("label", maintain_order=True).len().iter_rows()))
            yield new.select(COLUMNS).serialize()

    new = spooled(new_rows()).map(pl.DataFrame.deserialize)
    tally.refuse_if_empty()
    if len(hashes) > 1 and _distinct(hashes) < tally.labelled:
        raise ReadItWhole
    if copied := [name for name, all_copies in only_copies.items() if all_copies]:
        problems.append(
            f"The ratings of {listed(copied)} are the study's own, as in its export, and would count twice. "
            "If these are other people, give them other names in the file."
        )
    if connection.vendor == "sqlite" and labels.total() > MAX_NEW_ON_SQLITE:
        most = f"at most {MAX_NEW_ON_SQLITE:,} ratings, not {labels.total():,}"
        problems.append(f"On SQLite an import adds {most}. Split the file.")
    if problems:
        raise Unfit(*problems)
    refuse_erased(study, only_copies)
    known = tally.labelled - labels.total()
    return Imported(labels, list(only_copies), _distinct(items), known, list(tally.notes(mapping))), new


def _distinct(numbers: Sequence[pl.Series]) -> int:
    """By sorting, which takes a fraction of a hash table's memory."""
    ordered = pl.concat(numbers).sort()
    return len(ordered) - int((ordered[1:] == ordered[:-1]).sum())


def _new_rows(rows: pl.DataFrame, stored: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Those that the study lacks, and the lines of a refusal if any clash with what it has."""
    imported, live = stored.filter(pl.col("pool") == IMPORTED), stored.filter(pl.col("pool") != IMPORTED)
    again = rows.join(imported, on=KEY, maintain_order="left")
    new = rows.join(imported, on=KEY, how="anti", maintain_order="left")
    return new, [
        *faults(
            again.filter(pl.col("label") != pl.col("stored_label")),
            "These were imported before, with another label:",
            "step {step} is {stored_label!r} in the study and {label!r} here",
        ),
        *faults(
            new.join(live, on=KEY, maintain_order="left"),
            "These people rated the same item through the study's link, and would count twice:",
            "step {step}",
        ),
    ]


def _copies(rows: pl.DataFrame, stored: pl.DataFrame) -> Iterable[tuple[str, bool]]:
    """Each rater, and whether their rows are the study's own.

    Every study has a rater-1, so the name alone says nothing: all of their rows must match too.
    """
    own = stored.drop("rater").rename({"pseudonym": "rater"})
    same = (
        pl.col("label").eq_missing(pl.col("stored_label"))
        & (pl.col("order").is_null() | pl.col("order").eq_missing(pl.col("stored_order")))
        & (pl.col("seconds").is_null() | pl.col("seconds").eq_missing(pl.col("stored_seconds")))
    )
    matched = rows.join(own, on=KEY, how="left", maintain_order="left")
    return matched.group_by("rater", maintain_order=True).agg(same=same.all()).iter_rows()
