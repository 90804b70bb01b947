"""The models that an audit compares, each with its server and its name in the report."""

from collections import Counter
from collections.abc import Iterable, Sequence

from annotation.audits.plan import Model, chosen_model
from annotation.errors import UserError
from annotation.formats.text import quoted


def chosen_targets(
    names: Sequence[str], urls: Sequence[str], shared_url: str, labels: Sequence[str]
) -> dict[str, Model]:
    """By label, which is by default the model's name, with a number if it is on several servers."""
    if len(urls) == 1 < len(names):
        urls, shared_url = [], urls[0]
    for given, what in ((urls, "servers"), (labels, "labels")):
        if given and len(given) != len(names):
            raise UserError(
                f"The number of {what}, {len(given)}, is not the number of targets, {len(names)}. "
                "Give one for each target, in the same order, and repeat a target that is on several servers."
            )
    blank = [""] * len(names)
    models = [chosen_model(name, url, shared_url) for name, url in zip(names, urls or blank, strict=True)]
    if twice := [model.name for model, count in Counter(models).items() if count > 1]:
        raise UserError(f"The target {twice[0]} is given twice with the same server. Give each its own --target-url.")
    usual = [
        f"{name} ({names[: at + 1].count(name)})" if names.count(name) > 1 else name for at, name in enumerate(names)
    ]
    labels = [label.strip() or name for label, name in zip(labels or blank, usual, strict=True)]
    if odd := [label for label in labels if not label.isprintable()]:
        raise UserError(f"The label {quoted(odd[0])} must be one line of plain text.")
    check_distinct(labels)
    return dict(zip(labels, models, strict=True))


def check_distinct(labels: Iterable[str]) -> None:
    if twice := [label for label, count in Counter(labels).items() if count > 1]:
        raise UserError(f"The label {quoted(twice[0])} would stand for two things. Give each target its own label.")
