"""Getting a user's file as text, and saying where it is wrong."""

import codecs
from collections.abc import Iterable
from difflib import get_close_matches
from math import floor, log10
from pathlib import Path

from annotation.errors import UserError
from annotation.formats.limits import MAX_BYTES

MAX_SHOWN = 10
BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark is a prefix of it
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
Place = int | str | None  # a line number, or words such as "row 7"


class FileError(UserError):
    """One or more problems in a file, each given as a place (or None) and a cause."""

    def __init__(self, path: Path | str, *problems: tuple[Place, str]) -> None:
        lines = [f"{path}{f', {in_words(place)}' if place else ''}: {cause}" for place, cause in problems[:MAX_SHOWN]]
        if len(problems) > MAX_SHOWN:
            lines.append(f"... and {len(problems) - MAX_SHOWN} more problems.")
        super().__init__("\n".join(lines))


def in_words(place: Place) -> str:
    return f"line {place}" if isinstance(place, int) else place or ""


def read_bytes(path: Path) -> bytes:
    try:
        size = path.stat().st_size
        if size <= MAX_BYTES:
            with path.open("rb") as file:
                data = file.read() if size else file.read(MAX_BYTES + 1)  # a pipe does not tell its size
            if len(data) <= MAX_BYTES:
                return data
    except OSError as error:
        raise FileError(path, (None, f"cannot be read: {error.strerror}")) from error
    raise FileError(path, (None, f"is larger than the limit of {MAX_BYTES >> 30} GiB. Split it, or drop columns."))


def declared_encoding(data: bytes) -> str | None:
    return next((name for mark, name in BYTE_ORDER_MARKS if data.startswith(mark)), None)


def read_text(path: Path) -> str:
    """UTF-8, or what a byte-order mark declares."""
    data = read_bytes(path)
    return decode(path, data, declared_encoding(data) or "utf-8")


def decode(path: Path, data: bytes, encoding: str) -> str:
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        name = encoding.upper().removesuffix("-SIG")
        raise FileError(path, (line, f"this is not {name} text. Save it as UTF-8.")) from error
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


def quoted(value: str) -> str:
    return repr(value if len(value) <= 60 else value[:57] + "...")


def listed(names: Iterable[str], most: int = 12) -> str:
    names = list(names)
    return ", ".join(map(quoted, names[:most])) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def dollars(amount: float) -> str:
    """Small sums keep three digits, so that none looks like nothing.

    >>> [dollars(amount) for amount in (0, 0.0000123, 0.05, 0.1234, 1234.567)]
    ['$0.00', '$0.0000123', '$0.05', '$0.123', '$1,234.57']
    """
    digits = max(2, 2 - floor(log10(amount))) if 1e-9 < amount < 1 else 2
    whole, _, part = f"{amount:,.{digits}f}".partition(".")
    return f"${whole}.{part.rstrip('0'):0<2}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
