"""New items, held against those that a study has. Memory goes by the new ones, however large the study is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from annotation.errors import UserError
from annotation.formats.items import BY_ITEM, BY_PROMPT, ItemRow
from annotation.formats.text import listed
from annotation.kinds.pair import Pair
from annotation.models import Study

FETCH_ROWS = 500


@dataclass
class _Overlap:
    """What the stored items share with the new ones, with hashes in place of texts."""

    keys: set[str] = field(default_factory=set)
    contents: set[int] = field(default_factory=set)
    clusters: dict[int, str] = field(default_factory=dict)  # by prompt
    prompts: set[int] = field(default_factory=set)  # two of them, at most: enough to know whether there are several
    alone: str | None = None  # the id of the first that is a cluster by itself


def fit_addition(study: Study, rows: Sequence[ItemRow], name: str) -> tuple[Iterable[ItemRow], str | None]:
    """The rows in the clusters that one launch of them all would give. `name` is their file's.

    Also the cluster that the stored ones now share, if until now the study had a single prompt.
    """
    keys, contents, prompts = set[str](), set[int](), set[int]()
    for row in rows:
        keys.add(row.key)
        contents.add(_identity(row.content))
        prompts.add(hash(row.content.get("prompt")))
    overlap = _overlap(study, keys, contents, prompts)
    _refuse_repeats(overlap, rows, name, after=study.item_count)
    prompts |= overlap.prompts
    if not isinstance(study.task, Pair) or len(prompts) == 1:
        return rows, None
    clusters, shared = overlap.clusters, None
    if overlap.alone is not None and len(overlap.prompts) == 1:
        shared = clusters.setdefault(min(overlap.prompts), BY_PROMPT + overlap.alone)
    return (
        replace(row, cluster=clusters.setdefault(hash(row.content["prompt"]), BY_PROMPT + row.key))
        if row.cluster.startswith((BY_PROMPT, BY_ITEM))
        else row
        for row in rows
    ), shared


def _overlap(study: Study, keys: set[str], contents: set[int], prompts: set[int]) -> _Overlap:
    found = _Overlap()
    stored = study.items.order_by("position").values_list("key", "cluster", "content")
    for key, cluster, content in stored.iterator(chunk_size=FETCH_ROWS):
        prompt, identity = hash(content.get("prompt")), _identity(content)
        if key in keys:
            found.keys.add(key)
        if identity in contents:
            found.contents.add(identity)
        if len(found.prompts) < 2:
            found.prompts.add(prompt)
        if cluster.startswith(BY_PROMPT) and (prompt in prompts or len(found.prompts) == 1):
            found.clusters[prompt] = cluster
        if found.alone is None and cluster == BY_ITEM + key:
            found.alone = key
    return found


def _refuse_repeats(overlap: _Overlap, rows: Sequence[ItemRow], name: str, *, after: int) -> None:
    """People would be paid to rate them again. A repeat with an id of its own is taken to be meant."""
    numbered = enumerate(rows if overlap.contents else (), after + 1)
    unmeant = [row.key == str(position) for position, row in numbered if _identity(row.content) in overlap.contents]
    if len(unmeant) == len(rows):
        raise UserError(f"{name}: the study has every one of these items already. Nothing was added.")
    if overlap.keys:
        used = listed(row.key for row in rows if row.key in overlap.keys)
        raise UserError(f"{name}: the study has items with the ids {used}. Give the new ones other ids.")
    if any(unmeant):
        advice = "Leave those out or, to have them rated again, give them ids such as 'again-1'."
        raise UserError(f"{name}: the study has {sum(unmeant):,} of these items already. {advice}")


def _identity(content: dict[str, object]) -> int:
    return hash(repr(sorted(content.items())))
