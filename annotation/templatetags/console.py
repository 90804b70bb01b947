from collections.abc import Sequence

from django import template

from annotation.formats.checks import ANY
from annotation.services import judge_words

register = template.Library()
for phrase in (judge_words.gauges, judge_words.usage, judge_words.adapted, judge_words.per_million):
    register.filter(phrase)


@register.filter
def as_words(key: str) -> str:
    return key.replace("_", " ").capitalize()


@register.filter
def expected(answers: Sequence[str | None]) -> str:
    """A check's right answers, as its file writes them."""
    return ", ".join(ANY if answer is None else answer for answer in answers)
