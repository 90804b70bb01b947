"""Laying out a pool's seats, from the study's seed."""

import random
from array import array
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import ceil

from django.db.models import QuerySet

from annotation.models import Assignment, Item, ItemPart, Judge, Rater, Study
from annotation.services.bulk import Row, insert_gently

# Items fill a block at a time, so a study stopped halfway has fully rated items. An even size lets
# a rater leave each block with as many of one side order as of the other.
BLOCK_ITEMS = 10
COLUMNS = ("study_id", "pool", "rater_id", "state", "token", "item_id", "seat", "block", "order")


def lay_out_seats(study: Study, *, judge: Rater | None = None, tuning_only: bool = False) -> None:
    """People get k seats an item in each pool; a judge gets one for each order. Safe to repeat."""
    pools = {judge.pool: len(study.task.orders)} if judge else study.pools
    for pool, each in pools.items():
        rows = seat_rows(study, pool, range(each), holder=judge)
        if tuning_only:
            wanted, at = set(tuning_items(study).values_list("pk", flat=True)), COLUMNS.index("item_id")
            rows = filter(lambda row: row[at] in wanted, rows)
        insert_gently(Assignment, COLUMNS, rows)


def judge_seat_count(study: Study, judge: Judge) -> int:
    return (tuning_items(study).count() if judge.tuning_only else study.item_count) * len(study.task.orders)


def tuning_items(study: Study) -> QuerySet[Item]:
    return study.items.filter(part__name=ItemPart.Name.TUNING, position__lte=study.item_count)


def seat_rows(study: Study, pool: str, seats: range, *, holder: Rater | None = None, after: int = 0) -> Iterator[Row]:
    """These seats at each item past position `after`.

    An item's seats alternate between the orders, and items and groups take turns at which comes first.
    Blocks are random samples, the same for every pool, so a judge that stops early has rated what people
    rate first. Items that were added later are drawn apart, and never move the earlier ones.
    """
    wanted = study.items.filter(position__gt=after, position__lte=study.item_count).order_by("position")
    item_ids = array("q", wanted.values_list("pk", flat=True).iterator(chunk_size=10_000))
    turn = 0 if holder else list(study.pools).index(pool)
    common = (study.pk, pool, holder.pk if holder else None, Assignment.State.FREE.value, "")

    def rows() -> Iterator[Row]:
        seed, first_block = study.settings.seed, 0
        for start, end in pairwise([0, *study.additions, study.item_count]):
            if start >= after:
                rng = random.Random(f"{seed}/{start}" if start else seed)
                ranks = shuffled_ranks(end - start, rng)
                orders = rng.sample(study.task.orders, len(study.task.orders))
                for item_id, rank in zip(memoryview(item_ids)[start - after : end - after], ranks, strict=True):
                    block = first_block + rank // BLOCK_ITEMS
                    for n in seats:
                        yield *common, item_id, n, block, orders[(rank + turn + n) % len(orders)]
            first_block += ceil((end - start) / BLOCK_ITEMS)

    return rows()


def shuffled_ranks(count: int, rng: random.Random) -> Sequence[int]:
    """The very draws of `rng.sample(range(count), count)`, on which stored studies rest, in a tenth of the memory."""
    ranks = array("I", range(count))
    for last in reversed(range(count)):
        drawn = rng.randrange(last + 1)
        ranks[drawn], ranks[last] = ranks[last], ranks[drawn]
    ranks.reverse()
    return ranks
