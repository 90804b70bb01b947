"""What a study already has of the items and people that some ratings name, and nothing else of it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import polars as pl
from django.db.models import BooleanField, ExpressionWrapper, Q, Value

from annotation.formats.earlier_ratings import ITEMS_SCHEMA, SAMPLE_IDS
from annotation.kinds.progression import Progression
from annotation.models import Rater, Rating, Study
from annotation.services.bulk import BATCH_ROWS, MAX_PARAMETERS, in_batches, with_values

STORED_SCHEMA = {
    "pseudonym": pl.String,
    "rater": pl.String,
    "pool": pl.String,
    "item_id": pl.Int64,
    "step": pl.Int32,
    "stored_label": pl.String,
    "stored_order": pl.String,
    "stored_seconds": pl.Float64,
}
# SQLite takes CROSS JOIN as the order in which to join.
STORED = f"""
    SELECT person.name, person.platform_id, seat.pool, seat.item_id, step, label, seat."order", seconds
    FROM {{given}} CROSS JOIN annotation_assignment seat CROSS JOIN annotation_rating CROSS JOIN annotation_rater person
    WHERE seat.rater_id = column1 AND seat.item_id = column2 AND assignment_id = seat.id AND person.id = column1
    AND status = '{Rating.Status.ANSWERED.value}'
"""


def items_named(study: Study, keys: pl.Series) -> pl.DataFrame:
    """Those that the study has, after its first few, which a refusal gives as examples."""
    asked = ExpressionWrapper(Q(content__has_key="cfprompt"), BooleanField())
    counterfactual = asked if isinstance(study.task, Progression) else Value(False)
    items = study.items.values_list("key", "pk", "steps", counterfactual)
    storable = keys.filter(~keys.str.contains("\0", literal=True)).unique().sort()
    named = (items.filter(key__in=batch) for batch in in_batches(storable, MAX_PARAMETERS - 9))
    rows = chain(items.order_by("position")[:SAMPLE_IDS], chain.from_iterable(named))
    return _frame(rows, ITEMS_SCHEMA).unique("item_id", keep="first", maintain_order=True)


def people_by_name(study: Study) -> dict[str, set[int]]:
    """Whom a name in a file could mean, as a pseudonym or as a platform id."""
    found = defaultdict(set)
    for pk, *names in study.raters.filter(kind=Rater.Kind.HUMAN).values_list("pk", "name", "platform_id").iterator():
        for name in names:
            found[name].add(pk)
    return dict(found)


def stored_ratings(rows: pl.DataFrame, people: Mapping[str, set[int]]) -> pl.DataFrame:
    """The labels that the rows' raters, if they are these people, have given the rows' items."""
    names = [name for name in rows["rater"].unique() if name in people]
    meant = _frame(((name, pk) for name in names for pk in people[name]), {"rater": pl.String, "pk": pl.Int64})
    seats = rows.join(meant, on="rater").select("pk", "item_id").unique().sort("item_id", "pk")
    return _frame(with_values(STORED, seats.iter_rows(), 2), STORED_SCHEMA)


def _frame(rows: Iterable[Sequence[Any]], schema: Mapping[str, Any]) -> pl.DataFrame:
    batches = chain([[]], in_batches(rows, BATCH_ROWS))
    return pl.concat(pl.DataFrame(batch, schema=schema, orient="row") for batch in batches)
