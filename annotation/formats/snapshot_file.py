"""The file that holds a backup or a study's archive: JSON lines in gzip, closed by their checksum.

docs/backups.md describes it. Every later release must read what this one writes, so a change needs a new FORMAT.
"""

import base64
import gzip
import hashlib
import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal, TypeVar

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from annotation.formats.text import FileError

FORMAT = 1
MAX_LINE_BYTES = 512 << 20
MAX_EXPANSION = 100  # times the compressed bytes read so far, beyond the allowance
MAX_LINE_EXPANSION = 10  # likewise within one line, as parsing it takes many times its size
ALLOWANCE_BYTES = 8 << 20
PIECE_BYTES = 1 << 20
OPENING, TOTALS, CHECKSUM = b'{"blindpanel":"', b'{"totals":', b'{"sha256":'
Kind = Literal["backup", "archive"]
KINDS = {"backup": ("a backup of a whole installation", "restore"), "archive": ("one study's archive", "unarchive")}
Shape = TypeVar("Shape", bound=BaseModel)


class Header(BaseModel):
    blindpanel: Kind
    format: int = FORMAT
    release: str
    database: str
    taken_at: AwareDatetime
    migrations: list[tuple[str, str]]  # those applied when it was taken, which fix its tables and columns
    about: dict[str, Any] = {}


class Total(BaseModel):
    rows: int = 0
    ids: tuple[Annotated[int, Field(ge=0)], int] | None = None  # the lowest and highest, where the table numbers them


class _Totals(BaseModel):
    totals: dict[str, Total]


@dataclass(frozen=True)
class Rows:
    table: str
    columns: list[str]
    rows: list[list[Any]]


@dataclass(frozen=True)
class Piece:
    """Of a file from BLINDPANEL_HOME. A file's pieces come in order."""

    name: str
    data: bytes


class Damaged(FileError):
    def __init__(self, path: Path, why: str) -> None:
        super().__init__(path, (None, f"the file is damaged: {why}. Nothing was changed. Use another copy of it."))


class Writer:
    def __init__(self, file: BinaryIO, header: Header) -> None:
        self.totals: dict[str, Total] = {}
        self._file, self._checksum, self._plain, self._packed = file, hashlib.sha256(), 0, 0
        self._line(header.model_dump(mode="json"))

    def rows(self, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]], ids: Sequence[int] = ()) -> None:
        total = self.totals.setdefault(table, Total())
        total.rows += len(rows)
        if ids:
            known = [*ids, *(total.ids or ())]
            total.ids = min(known), max(known)
        self._line({"table": table, "columns": columns, "rows": rows})

    def file(self, name: str, data: bytes) -> None:
        for start in range(0, len(data) or 1, PIECE_BYTES):
            self._line({"file": name, "data": base64.b64encode(data[start : start + PIECE_BYTES]).decode()})

    def close(self) -> None:
        self._line(_Totals(totals=self.totals).model_dump(mode="json"))
        self._line({"sha256": self._checksum.hexdigest()})

    def _line(self, record: dict[str, Any]) -> None:
        line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
        if len(line) > MAX_LINE_BYTES:
            raise FileError(record["table"], (None, f"a row is past the limit of {MAX_LINE_BYTES >> 20} MiB."))
        self._checksum.update(line)
        packed = _gzipped(line, zlib.Z_DEFAULT_STRATEGY)
        self._plain += len(line)
        if len(line) > PIECE_BYTES * 4 or self._plain > (self._packed + len(packed)) * MAX_EXPANSION / 2:
            # Text that repeats itself must not make a file that we would refuse. This way never passes 8 to 1.
            packed = _gzipped(line, zlib.Z_HUFFMAN_ONLY)
        self._packed += len(packed)
        self._file.write(packed)


def _gzipped(line: bytes, strategy: int) -> bytes:
    packer = zlib.compressobj(3, wbits=zlib.MAX_WBITS | 16, strategy=strategy)
    return packer.compress(line) + packer.flush()


@dataclass(frozen=True)
class Snapshot:
    """A file whose checksum was right."""

    path: Path
    header: Header
    totals: dict[str, Total]

    def records(self) -> Iterator[Rows | Piece]:
        """Keep nothing of them until the end, where the checksum and the counts are checked."""
        counts: dict[str, int] = {}
        lines = _checked_lines(self.path)
        next(lines)
        for line in lines:
            if not line.startswith(TOTALS):
                record = _record(self.path, line)
                if isinstance(record, Rows):
                    counts[record.table] = counts.get(record.table, 0) + len(record.rows)
                yield record
        if counts != {table: total.rows for table, total in self.totals.items()}:
            raise Damaged(self.path, "it does not hold the rows that it lists")


def verified(path: Path, kind: Kind) -> Snapshot:
    if (found := kind_of(path)) is None:
        raise FileError(path, (None, f"this is not a file that `blindpanel {kind}` wrote."))
    if found != kind:
        raise FileError(path, (None, "this is {}. Use `blindpanel {}`.".format(*KINDS[found])))
    lines = _checked_lines(path)
    last = next(lines)
    header = _header(path, last)
    for line in lines:
        last = line
    return Snapshot(path, header, _shaped(path, _Totals, last).totals)


def kind_of(path: Path) -> Kind | None:
    """By its first bytes alone."""
    with _opened(path) as raw:
        try:
            start = gzip.GzipFile(fileobj=raw).read(len(OPENING) + 8)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            return None
    kinds: tuple[Kind, ...] = ("backup", "archive")
    return next((kind for kind in kinds if start.startswith(OPENING + f'{kind}"'.encode())), None)


def _header(path: Path, line: bytes) -> Header:
    version = _parsed(path, line).get("format")
    if isinstance(version, int) and version > FORMAT:
        problem = f"a newer Blindpanel wrote it, in format {version}. This one reads up to {FORMAT}: upgrade it."
        raise FileError(path, (None, problem))
    return _shaped(path, Header, line)


def _shaped(path: Path, shape: type[Shape], line: bytes) -> Shape:
    try:
        return shape.model_validate_json(line)
    except ValidationError as error:
        raise Damaged(path, "its header or its totals cannot be read") from error


def _parsed(path: Path, line: bytes) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise Damaged(path, "a line is not a JSON object")
    return record


def _record(path: Path, line: bytes) -> Rows | Piece:
    match _parsed(path, line):
        case {"table": str(table), "columns": list(columns), "rows": list(rows)} if rows and all(
            isinstance(row, list) and len(row) == len(columns) for row in rows
        ):
            return Rows(table, list(map(str, columns)), rows)
        case {"file": str(name), "data": str(data)}:
            try:
                return Piece(name, base64.b64decode(data, validate=True))
            except ValueError:
                pass
    raise Damaged(path, "a line holds neither rows nor a file")


def _checked_lines(path: Path) -> Iterator[bytes]:
    checksum = hashlib.sha256()
    lines = _lines(path)
    for line in lines:
        if line.startswith(CHECKSUM):
            if line != b'%s"%s"}\n' % (CHECKSUM, checksum.hexdigest().encode()):
                raise Damaged(path, "its checksum is wrong")
            if next(lines, None):
                raise Damaged(path, "something follows its end")
            return
        checksum.update(line)
        yield line
    raise Damaged(path, "it is cut short")


def _lines(path: Path) -> Iterator[bytes]:
    with _opened(path) as raw, gzip.GzipFile(fileobj=raw) as file:
        pieces: list[bytes] = []
        line_start = 0
        try:
            while piece := file.readline(PIECE_BYTES):
                pieces.append(piece)
                _check_expansion(path, file.tell(), raw.tell(), MAX_EXPANSION)
                _check_expansion(path, len(pieces) * PIECE_BYTES, raw.tell() - line_start, MAX_LINE_EXPANSION)
                if len(pieces) * PIECE_BYTES > MAX_LINE_BYTES:
                    raise FileError(path, (None, f"a line is past the limit of {MAX_LINE_BYTES >> 20} MiB."))
                if piece.endswith(b"\n"):
                    line, pieces, line_start = b"".join(pieces), [], raw.tell()
                    yield line
        except EOFError as error:
            raise Damaged(path, "it is cut short") from error
        except (gzip.BadGzipFile, zlib.error) as error:
            raise Damaged(path, "it cannot be unpacked") from error
        if pieces:
            raise Damaged(path, "its last line is not whole")


def _check_expansion(path: Path, plain: int, packed: int, most: int) -> None:
    if plain > ALLOWANCE_BYTES + packed * most:
        raise FileError(path, (None, f"it expands to over {most} times its size, as no file of ours does."))


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        if path.exists() and not path.is_file():
            raise FileError(path, (None, "this is not an ordinary file."))
        with path.open("rb") as raw:
            yield raw
    except OSError as error:
        raise FileError(path, (None, f"cannot read it: {error.strerror or error}.")) from error
