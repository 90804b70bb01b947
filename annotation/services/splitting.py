"""Dividing a study's items once, by cluster, into those that prompts are tried on and those held out."""

import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet

from annotation.errors import UserError
from annotation.formats.ratings_table import HELD_OUT, RELATED, TUNING
from annotation.formats.text import counted
from annotation.models import Item, ItemPart, Rater, Rating, Split, Study
from annotation.services.bulk import insert_at_once
from annotation.services.events import Actor, log

TUNING_SHARE = 0.5
FEWEST_CLUSTERS = 5  # in each part
MAX_SEED = 2**63 - 1


@dataclass(frozen=True)
class Drawn:
    """The parts as they were drawn. Items that people rate later can add to the held-out one."""

    seed: int
    tuning_items: int
    tuning_clusters: int
    held_out_items: int
    held_out_clusters: int

    def __str__(self) -> str:
        return (
            f"{counted(self.tuning_items, 'item')} in {counted(self.tuning_clusters, 'cluster')} for tuning, and "
            f"{self.held_out_items:,} in {self.held_out_clusters:,} held out (seed {self.seed})"
        )


def split_study(study: Study, *, share: float = TUNING_SHARE, seed: int | None = None, by: Actor = None) -> Drawn:
    """`share` is of the clusters that people have rated. The seed is by default the study's."""
    seed = study.settings.seed if seed is None else seed
    if not 0 < share < 1:
        raise UserError(f"The tuning share must be over 0 and under 1, as 0.4 is for 40%. This one is {share:g}.")
    if not 0 <= seed <= MAX_SEED:
        raise UserError(f"The seed must be from 0 to {MAX_SEED}.")
    clusters: dict[str, list[int]] = defaultdict(list)
    for cluster, item in rated_items(study).values_list("cluster", "pk"):
        clusters[cluster].append(item)
    with transaction.atomic():
        study.lock()
        if earlier := drawn_parts(study):
            why = "A second draw would hold out items that prompts may have been tried on."
            raise UserError(f"This study is already split: {earlier}. {why}")
        tuning = set(random.Random(f"split/{seed}").sample(sorted(clusters), _tuning_size(len(clusters), share)))
        Split.objects.create(study=study, seed=seed)
        rows = [(item, TUNING if name in tuning else HELD_OUT) for name, items in clusters.items() for item in items]
        insert_at_once(ItemPart, ("item_id", "name"), rows)
        drawn = _counted(study, seed)
        log(study, by, "split the items", str(drawn))
    return drawn


def drawn_parts(study: Study) -> Drawn | None:
    split = Split.objects.filter(study=study).first()
    return _counted(study, split.seed) if split else None


def part_finder(study: Study) -> Callable[[str, str], str | None]:
    """Gives an item's part by its id and cluster, or None if the study is not split.

    Only the tuning items are fixed. The rest follow from clusters as they now are, so that an item which is
    rated or added later, or whose cluster grows, is never held out beside a tuning item.
    """
    is_split = Split.objects.filter(study=study).exists()  # or the query would look at every item for nothing
    tuning = dict(study.items.filter(part__name=TUNING).values_list("key", "cluster")) if is_split else {}
    clusters = set(tuning.values())
    if not tuning:
        return lambda key, cluster: None
    return lambda key, cluster: TUNING if key in tuning else RELATED if cluster in clusters else HELD_OUT


def rated_items(study: Study) -> QuerySet[Item]:
    """Those with a label from a person who is not excluded."""
    answers = Rating.objects.filter(
        assignment__item=OuterRef("pk"),
        assignment__rater__kind=Rater.Kind.HUMAN,
        assignment__rater__excluded_at=None,
        status=Rating.Status.ANSWERED,
    )
    return study.items.filter(Exists(answers))


def _tuning_size(clusters: int, share: float) -> int:
    size = round(clusters * share)
    if clusters < 2 * FEWEST_CLUSTERS:
        raise UserError(
            f"People have rated items in {counted(clusters, 'cluster')}, and a split needs {2 * FEWEST_CLUSTERS}. "
            "A cluster is the items that share a prompt or a `cluster` field, or else one item. Collect more ratings."
        )
    if min(size, clusters - size) < FEWEST_CLUSTERS:
        raise UserError(
            f"That would put {size:,} of the {clusters:,} rated clusters in the tuning part, and each part needs "
            f"{FEWEST_CLUSTERS}. Choose a share nearer to a half, or collect more ratings."
        )
    return size


def _counted(study: Study, seed: int) -> Drawn:
    parts = ItemPart.objects.filter(item__study=study).values_list("name")
    sizes = {name: size for name, *size in parts.annotate(Count("pk"), Count("item__cluster", distinct=True))}
    return Drawn(seed, *sizes.get(TUNING, (0, 0)), *sizes.get(HELD_OUT, (0, 0)))
