"""Which parts of a reply repeat the item, and so are not the judge's own words."""

import re
from collections.abc import Iterator, Sequence

BLANK = "\ufffc"  # not a space, or "No one saw it" could be left as "No"
RUN = 4  # words in a row
PIECE = re.compile(r"[^\W_]+|\n\s*|[^\s*`_#]")
QUOTATION = re.compile(
    r'(?<!["`])("{3,}+|`{3,}+)(?s:.*?)\1|"[^"]*+"|“[^“”]*+”|`[^`\n]++`'
    r"|(?<!\w)['‘][^\n]{0,500}?['’](?!\w)|^[ \t]*>.*",
    re.MULTILINE,
)


class Source:
    """An item's texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._words = "|".join(f" {' '.join(words(text))} " for text in texts)
        self._pieces = "\0".join(f" {' '.join(map(_plain, PIECE.findall(text)))} " for text in texts)

    def holds(self, text: str) -> bool:
        """Whatever the punctuation. A single word, such as a letter, is anyone's."""
        found = words(text)
        return len(found) > 1 and f" {' '.join(found)} " in self._words

    def uses(self, code: str) -> bool:
        """A digit anywhere, or a letter as in a list of choices."""
        return any(f" {code} {mark}" in self._pieces for mark in ([""] if code.isdigit() else ".):"))

    def blanked(self, reply: str) -> str:
        """Of the same length, without quotations from the item or runs of its words."""
        quotations = [found.span() for found in QUOTATION.finditer(reply) if self.holds(found[0])]
        return blank(reply, [*quotations, *self.runs(reply)])

    def runs(self, reply: str) -> Iterator[tuple[int, int]]:
        """Exactly as written, so that a verdict is not swept up with a quotation on the next line."""
        found = list(PIECE.finditer(reply))
        pieces = [_plain(one[0]) for one in found]
        at = [index for index, piece in enumerate(pieces) if piece.isalnum()]
        for first, last in zip(at, at[RUN - 1 :], strict=False):
            if f" {' '.join(pieces[first : last + 1])} " in self._pieces:
                yield found[first].start(), found[last].end()


def blank(text: str, spans: Sequence[tuple[int, int]]) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = re.sub(r"[^\n]", BLANK, text[start:end])
    return "".join(characters)


def words(text: str) -> list[str]:
    """A lone letter keeps its case, as "the answer is A" is not in "the answer is a prime"."""
    return [word.casefold() if len(word) > 1 else word for word in re.findall(r"[^\W_]+", text)]


def _plain(piece: str) -> str:
    return "\n" if piece[0] == "\n" else piece
