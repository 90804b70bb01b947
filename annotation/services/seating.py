"""Laying out a pool's seats, from the study's seed."""

import random

from annotation.models import Assignment, Rater, Study
from annotation.models.rater import PEOPLE
from annotation.services.bulk import insert_gently

# Items fill a block at a time, so a study stopped halfway has fully rated items. An even size lets
# a rater leave each block with as many of one side order as of the other.
BLOCK_ITEMS = 10
COLUMNS = ("study_id", "pool", "rater_id", "state", "token", "item_id", "seat", "block", "order")


def lay_out_seats(study: Study, *, judge: Rater | None = None) -> None:
    """People get k seats an item; a judge gets one for each order. Safe to repeat for a judge.

    An item's seats alternate between the orders, and items take turns at which comes first. Blocks are
    random samples, the same for every pool, so a judge that stops early has rated what people rate first.
    """
    rng = random.Random(study.settings.seed)
    item_ids = list(study.items.order_by("position").values_list("pk", flat=True))
    ranks = rng.sample(range(len(item_ids)), len(item_ids))
    orders = rng.sample(study.task.orders, len(study.task.orders))
    pool, holder, each = (
        (judge.pool, judge.pk, len(orders)) if judge else (PEOPLE, None, study.settings.raters_per_item)
    )
    common = (study.pk, pool, holder, Assignment.State.FREE.value, "")
    rows = (
        (*common, item_id, seat, rank // BLOCK_ITEMS, orders[(rank + seat) % len(orders)])
        for item_id, rank in zip(item_ids, ranks, strict=True)
        for seat in range(each)
    )
    insert_gently(Assignment, COLUMNS, rows)
