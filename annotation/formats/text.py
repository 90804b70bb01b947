"""Getting a user's file as text, and saying where it is wrong."""

import codecs
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from annotation.errors import UserError

MAX_SHOWN = 10
BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark is a prefix of it
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class FileError(UserError):
    """One or more problems in a file, each given as a line number (or None) and a cause."""

    def __init__(self, path: Path, *problems: tuple[int | None, str]) -> None:
        lines = [f"{path}{f', line {line}' if line else ''}: {cause}" for line, cause in problems[:MAX_SHOWN]]
        if len(problems) > MAX_SHOWN:
            lines.append(f"... and {len(problems) - MAX_SHOWN} more problems.")
        super().__init__("\n".join(lines))


def read_text(path: Path) -> str:
    """UTF-8, or what a byte-order mark declares. Guessing further could change raters' text unseen."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise FileError(path, (None, f"cannot be read: {error.strerror}")) from error
    encoding = next((name for mark, name in BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise FileError(path, (line, f"this is not {encoding.upper()} text. Save it as UTF-8.")) from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise FileError(path, (line, "holds a NUL byte, so it is not UTF-8 text. Save it as UTF-8."))
    return text.removeprefix("\ufeff")


def unstorable(text: str) -> str | None:
    """Why a database would refuse this text, if it would."""
    if "\0" in text:
        return "holds a NUL character (\\u0000); remove it"
    try:
        text.encode()
    except UnicodeEncodeError as error:
        return f"holds half of a character (\\u{ord(text[error.start]):04x}); remove or complete it"
    return None


def suggestion(word: str, known: Iterable[str]) -> str:
    nearest = get_close_matches(word.lower(), list(known), n=1, cutoff=0.5)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""
