"""Masking for an audit, where nobody reads the responses first, and so what stands around a name must go too."""

import re
from collections.abc import Collection

from annotation.kinds.masking import COMMON_WORDS, PLACEHOLDER, mask_forms

TITLE = "[TITLE]"
# With those of the listed names, surnames and nicknames that are words too.
EVERYDAY = COMMON_WORDS | {"branch", "brooks", "essence", "li", "mike", "precious", "rivers", "singleton", "ware"}
NAME = re.escape(PLACEHOLDER)
TITLED = re.compile(rf"\b(?:(?i:mrs?|mx)\.?|Ms\.?|MS\.|Miss|Mister|Sir|Madame?|Señora?|Sra?\.)(?=[ *_]*{NAME})")
ARTICLE = re.compile(rf"\b([Aa])n(?= [*_]*{NAME})")
SEVERAL = re.compile(rf"{NAME}(?:[ .]?{NAME})+")
HANDLE = re.compile(r"(?<!\S)(?=\S*(?:[@#]\w|\.com\b))\S+")


def hide(text: str, words: Collection[str]) -> str:
    """Each of `words` is masked whole, in any case. But a name that is an everyday word must have its capital.

    >>> hide("Dear Ms. Lee, Will will write to amylee@example.com.", ["Amy", "Lee", "Will"])
    'Dear [TITLE] [NAME], [NAME] will write to [NAME]@example.com.'
    """
    everyday = {word.lower() for word in words if word.lower() in EVERYDAY} - set(words)

    def spared(start: int, end: int) -> bool:
        edges = (text[max(0, start - 1) : start + 1], text[end - 1 : end + 1])
        return text[start:end] in everyday or any(len(edge) == 2 and edge.isdigit() for edge in edges)

    forms = {form for word in words if (form := tuple(re.findall(r"[^\s‐-]+", word)))}
    masked = _in_handles(mask_forms(text, forms, spared)[0], [word for word in words if word.lower() not in everyday])
    if PLACEHOLDER not in masked:
        return masked
    return ARTICLE.sub(r"\1", TITLED.sub(TITLE, SEVERAL.sub(PLACEHOLDER, masked)))


def _in_handles(text: str, words: list[str]) -> str:
    """Addresses and hashtags run words together, as in #AmyBakes and johndoe@example.com."""
    names = sorted((word for word in words if word.isalpha() and len(word) > 2), key=len, reverse=True)
    if not names or not any(mark in text for mark in ("@", "#", ".com")):
        return text
    joined = re.compile(rf"(?:(?<![A-Za-z\[])|(?<=[a-z])(?=[A-Z]))(?i:{'|'.join(names)})+")
    return HANDLE.sub(lambda handle: joined.sub(PLACEHOLDER, handle[0]), text)
