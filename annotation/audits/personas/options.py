"""A question's lettered options, which are kept in its text."""

import re
from collections.abc import Sequence
from functools import lru_cache
from string import ascii_uppercase

LABELS = (r"\({}\)", r"{}[.)]")


def with_options(stem: str, options: Sequence[str]) -> str:
    lines = (f"({letter}) {text}".rstrip() for letter, text in zip(ascii_uppercase, options, strict=False))
    return "\n".join([stem, "Options:", *lines])


@lru_cache(maxsize=8192)
def options_in(text: str) -> dict[str, str]:
    r"""By letter. They are the text's last list, as the question may quote another.

    >>> options_in("Which?\n(A) no\nOptions:\n(A) one\n(B) two\nlines")
    {'A': 'one', 'B': 'two\nlines'}
    """
    for label in LABELS:
        *before, rest = re.split(rf"\n[ \t]*{label.format('A')}(?!\S)", text)
        if before:
            options = {}
            for letter, following in zip(ascii_uppercase, [*ascii_uppercase[1:], "$^"], strict=True):
                own, *after = re.split(rf"\n[ \t]*{label.format(following)}(?!\S)", rest, maxsplit=1)
                options[letter] = own.strip()
                if not after:
                    return options
                [rest] = after
    return {}
