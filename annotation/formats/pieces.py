"""A text file a piece at a time, where that reads exactly as the whole would."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from annotation.formats.decoding import NOT_TEXT
from annotation.formats.limits import MAX_BYTES

PIECE = 1 << 20  # characters, or bytes
# Nothing within valid JSON looks like this: a text holds no line break, and a list needs a comma.
BETWEEN_OBJECTS = re.compile(r"\}[ \t\n]*\n(?=\{)")


def is_plain_utf8(path: Path) -> bool:
    """Any other file is read whole, which also finds its encoding or says what is wrong with it."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    with suppress(OSError, UnicodeDecodeError):
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            return False
        with path.open("rb") as file:
            block = file.read(PIECE)
            if block.startswith((*NOT_TEXT, codecs.BOM_UTF8 * 2)):
                return False
            while block and b"\0" not in block:
                decoder.decode(block)
                block = file.read(PIECE)
        decoder.decode(b"", final=True)
        return not block
    return False


def json_pieces(path: Path) -> Iterator[str]:
    """Runs of whole objects, with LF for every line end. A file that is one list is one piece."""
    with path.open(encoding="utf-8-sig") as file:
        text = file.read(PIECE)
        if not text.lstrip(" \t\n").startswith("{"):
            text += file.read()
        # The doubling keeps the work linear where a file has nowhere to cut.
        while more := file.read(max(PIECE, len(text))):
            text += more
            if cut := BETWEEN_OBJECTS.search(text, len(text) - len(more)):
                yield text[: cut.end()]
                text = text[cut.end() :]
        yield text


def row_pieces(file: TextIO) -> Iterator[str]:
    """Runs of whole rows of a CSV file. A cut after an even number of quotation marks is between cells' texts."""
    while lines := file.readlines(PIECE):
        quotes = sum(line.count('"') for line in lines)
        while quotes % 2 and (line := file.readline()):
            lines.append(line)
            quotes += line.count('"')
        yield "".join(lines)
