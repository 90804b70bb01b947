"""The text of a data file in any encoding."""

import codecs
import re
from itertools import islice
from pathlib import Path

from annotation.errors import UserError
from annotation.formats.columns import Columns
from annotation.formats.latin_pages import latin_pages, may_be_western
from annotation.formats.text import FileError, declared_encoding, decode, quoted, read_bytes

SAMPLE_LINES = 2000
SAMPLE_BYTES = 4 << 20
MOST_LINES = 1_000_000  # from which the sample is taken
NOT_ASCII = re.compile(rb"(?<![^\r\n])[^\r\n\x80-\xff]*+[\x80-\xff][^\r\n]*")  # a whole line
WORD = re.compile(rb'[^\s,;"]+')
OTHER_SCRIPTS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "gbk", "cp949", "cp950"]
NOT_TEXT = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"PAR1\x15")  # XLSX or ZIP, XLS, gzip, Parquet
ASSUMED_WESTERN = "Read as Windows-1252. If accented letters look wrong, name the encoding with --encoding."
Notes = tuple[str, ...]


def data_text(path: Path, data: bytes) -> str:
    """For text that raters will see, so a doubtful encoding is refused."""
    return decode(path, data, _encoding(path, data, None)[0])


def guessed_encoding(path: Path) -> str | None:
    """The Windows code page in which a text file is read, if it is not Unicode."""
    encoding, _ = _encoding(path, read_bytes(path), None)
    return None if encoding.startswith("utf") else encoding


def data_in_utf8(path: Path, data: bytes, columns: Columns | None) -> tuple[bytes, Notes]:
    """Without `columns`, the caller has no `--encoding` for a message to offer."""
    if b"\0" not in data and (data.isascii() or _is_utf8(data)):
        return data.removeprefix(codecs.BOM_UTF8), ()
    encoding, notes = _encoding(path, data, columns, assume_western=True)
    return decode(path, data, encoding).encode(), notes


def _encoding(path: Path, data: bytes, columns: Columns | None, *, assume_western: bool = False) -> tuple[str, Notes]:
    if data.startswith(NOT_TEXT):
        raise FileError(path, (None, "is not text, but a workbook or an archive. Correct its extension, or unpack it."))
    if known := declared_encoding(data) or _wide_encoding(data):
        return known, ()
    if named := columns.encoding if columns else None:
        _check_name(named)
    # UTF-8 comes before a named encoding, which may be meant for another of several files.
    if _is_utf8(data) or (not named and _is_mostly_utf8(data)):
        return "utf-8", ()
    if named:
        return named, ()
    lines = list(dict.fromkeys(found[0] for found in islice(NOT_ASCII.finditer(data), MOST_LINES)))
    sample = b"\n".join(lines[:: len(lines) // SAMPLE_LINES + 1])[:SAMPLE_BYTES]
    pages = latin_pages(data, sample)
    # The wrong Latin page misspells a name or label the same way throughout, which changes no figure.
    if len(pages) != 1 and assume_western and may_be_western(sample):
        return "cp1252", (ASSUMED_WESTERN,)
    pages = pages or _other_pages(sample)
    if len(pages) != 1:
        raise _unclear(path, data, lines, pages[:3] or ["cp1252"], flag=columns is not None)
    return pages[0], ()


def _check_name(encoding: str) -> None:
    try:
        b"a".decode(encoding, "replace")
    except (LookupError, UnicodeError) as error:
        raise UserError(f"{encoding!r} is not a known encoding. Try cp1252, cp1250, cp1251 or cp932.") from error


def _is_utf8(data: bytes) -> bool:
    try:
        codecs.utf_8_decode(data, "strict", True)
    except UnicodeDecodeError:
        return False
    return True


def _wide_encoding(data: bytes) -> str | None:
    """UTF-16 without a byte-order mark shows in the zero byte beside each separator and line end."""
    even, odd = data[:4096:2].count(0), data[1:4096:2].count(0)
    if max(even, odd) < 2 or max(even, odd) * 20 < min(len(data), 4096) or min(even, odd) * 4 > max(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _is_mostly_utf8(data: bytes) -> bool:
    """Damaged, or joined to another file: decoding it names the line."""
    lossy = data.decode("utf-8", "replace")
    return len(lossy) - len(lossy.encode("ascii", "ignore")) >= 2 * lossy.count("\ufffd")


def _unclear(path: Path, data: bytes, lines: list[bytes], shown: list[str], *, flag: bool) -> FileError:
    words = islice((found[0] for line in lines for found in WORD.finditer(line) if not found[0].isascii()), MOST_LINES)
    word = next((w for w in words if len({w.decode(page, "replace") for page in shown}) == len(shown)), lines[0])
    readings = " or ".join(f"{quoted(word.decode(page, 'replace'))} in {page}" for page in shown)
    fix = "Save it as UTF-8" + (", or name its encoding with --encoding." if flag else ".")
    line = data.count(b"\n", 0, data.index(word)) + 1
    return FileError(path, (line, f"this is not UTF-8, and its encoding is unclear: it reads {readings}. {fix}"))


def _other_pages(sample: bytes) -> list[str]:
    """One page if its text is plainly in some language; else the likeliest few, or none."""
    from charset_normalizer import from_bytes

    words = b" ".join(word for word in WORD.findall(sample) if not word.isascii())
    found = sorted(from_bytes(words, cp_isolation=OTHER_SCRIPTS), key=lambda match: (-match.coherence, match.chaos))
    best, second, *_ = [*(match.coherence for match in found), 0.0, 0.0]
    # KOI8 reads as Russian in cp1251 too, but in capitals.
    if best >= 0.3 and best - second >= 0.15 and sum(map(str.isupper, str(found[0]))) * 2 < len(str(found[0])):
        return [found[0].encoding]
    return [*(match.encoding for match in found), "cp1252"] if found else []
