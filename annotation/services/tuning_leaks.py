"""The ways in which held-out items may have shaped a judge after all, as far as a study can tell."""

from collections.abc import Iterable, Iterator, Mapping

from annotation.formats.ratings_table import HELD_OUT, TUNING
from annotation.models import Item, Judge, Split, Study
from annotation.reports.design import SplitFacts
from annotation.services.splitting import part_finder, rated_items
from judges.settings import JudgeSettings

TELLING = 30  # characters of an item; fewer may be in a prompt by chance


def split_facts(study: Study, *, with_text: bool) -> SplitFacts | None:
    """Without text no item's body is loaded, so prompts go unchecked. A panel has its members' leaks."""
    split = Split.objects.filter(study=study).first()
    if split is None:
        return None
    everyone = Judge.objects.filter(rater__study=study, tuning_only=False).select_related("rater")
    judges = {judge.rater.name: judge for judge in everyone}
    sources = {name: judge.members or [name] for name, judge in judges.items()}
    early = {name for name, judge in judges.items() if judge.rater.created_at < split.created_at}
    prompts = {name: texts for name, judge in judges.items() if (texts := _own_words(judge.settings))}
    quoted: Mapping[str, set[str]] = _quoted_items(study, prompts) if prompts and with_text else {}
    return SplitFacts(
        seed=split.seed,
        ran_before={name for name, parts in sources.items() if early.intersection(parts)},
        quoted_items={
            name: len({key for part in parts for key in quoted.get(part, ())})
            for name, parts in sources.items()
            if with_text or not prompts.keys() & parts
        },
    )


def _own_words(settings: JudgeSettings) -> list[str]:
    examples = (text for example in settings.examples for text in (example.text, example.reasoning))
    return _folded([settings.template, settings.rubric, *examples])


def _quoted_items(study: Study, prompts: Mapping[str, list[str]]) -> dict[str, set[str]]:
    """By judge. Text that a tuning item also has, such as a request that all items share, gives nothing away."""
    part_of = part_finder(study)
    seen = {hash(text) for _, texts in _texts(study, study.items.filter(part__name=TUNING)) for text in texts}
    found: dict[str, set[str]] = {name: set() for name in prompts}
    whole = {name: "\n".join(words) for name, words in prompts.items()}
    for item, texts in _texts(study, rated_items(study).exclude(part__name=TUNING).iterator(chunk_size=200)):
        if part_of(item.key, item.cluster) != HELD_OUT:
            continue
        for name, words in prompts.items():
            there = [text for text in texts if hash(text) not in seen and text in whole[name]]
            if sum(map(len, there)) >= TELLING or any(text in words for text in there):
                found[name].add(item.key)
    return found


def _texts(study: Study, items: Iterable[Item]) -> Iterator[tuple[Item, list[str]]]:
    for item in items:
        earlier = dict.fromkeys(range(1, item.steps))
        screen = study.task.screen(item.content, order=study.task.orders[0], answers=earlier)
        yield item, _folded(passage.text for passage in screen.passages)


def _folded(texts: Iterable[str]) -> list[str]:
    return [" ".join(text.casefold().split()) for text in texts if text.strip()]
