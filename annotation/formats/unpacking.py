"""A trial reading of an uploaded workbook or Parquet file, in a process that may die of it.

A few kilobytes of either can stand for gigabytes, whatever their headers say. And the libraries that read them
end their whole process when memory runs out.
"""

import hashlib
import os
import resource
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from annotation.errors import UserError
from annotation.formats.file_types import file_type
from annotation.formats.limits import NOT_AS_UPLOAD, json_values, past_upload_limit
from annotation.formats.text import FileError

if TYPE_CHECKING:
    import polars as pl

MAX_MEMORY = 1536 << 20
MAX_SECONDS = 60  # of CPU
REFUSED, OUT_OF_MEMORY = 3, 4  # the child's exit codes
Size = tuple[int, int, int]  # rows, values and text

_passed: set[str] = set()  # a draft's file is read again for each of its pages


def check_unpacked(path: Path, data: bytes) -> None:
    """`data` is what the file holds."""
    mark = path.suffix + hashlib.sha256(data).hexdigest()
    if mark in _passed:
        return
    trial = subprocess.run(
        [sys.executable, "-P", "-m", __name__, str(path), str(MAX_MEMORY), str(MAX_SECONDS)],
        env=os.environ | {"POLARS_MAX_THREADS": "1", "PYTHONUTF8": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if trial.returncode == REFUSED:
        raise UserError(trial.stdout.decode().strip())
    if trial.returncode == OUT_OF_MEMORY or trial.returncode < 0:
        slow = trial.returncode == -signal.SIGXCPU
        limit = f"{MAX_SECONDS} seconds" if slow else f"{MAX_MEMORY / (1 << 30):g} GB of memory"
        raise FileError(path, (None, f"is damaged, or unpacking it takes over the limit of {limit} {NOT_AS_UPLOAD}"))
    if trial.returncode:
        raise RuntimeError(f"The trial reading of an upload failed: {trial.stderr.decode(errors='replace')[-1000:]}")
    if len(_passed) >= 1000:
        _passed.clear()
    _passed.add(mark)


def _sheet_sizes(path: Path) -> Iterator[Size]:
    from annotation.formats.workbook import visible_rows

    for number, cells in visible_rows(path):
        text = "".join(cells)
        # A cell may hold a list as JSON text.
        lists = (cell for cell in cells if cell.lstrip().startswith("[")) if "[" in text else ()
        yield int(number > 1), len(cells) + sum(json_values(cell.encode()) for cell in lists), len(text)


def _parquet_sizes(path: Path) -> Iterator[Size]:
    from annotation.formats.parquet import parquet_shape, read_parquet

    rows, columns = parquet_shape(path)
    yield rows, rows * columns, 0
    for cells in read_parquet(path):
        yield from _series_sizes(cells)


def _series_sizes(cells: "pl.Series") -> Iterator[Size]:
    """Of what is in the cells, which are themselves counted already."""
    import polars as pl

    yield 0, 0, len(cells) * len(cells.name)
    if cells.dtype.is_nested():
        for inner in cells.struct.unnest() if cells.dtype == pl.Struct else [cells.explode().alias("")]:
            yield 0, len(inner), 0
            yield from _series_sizes(inner)
    elif cells.dtype == pl.Binary:
        yield 0, 0, int(cells.bin.size().cast(pl.Int64).sum())
    elif cells.dtype in (pl.String, pl.Categorical, pl.Enum):
        texts = cells.cast(pl.String)
        yield 0, 0, int(texts.str.len_bytes().cast(pl.Int64).sum())
        lists = texts.filter(texts.str.contains(r"^\s*\["))
        yield 0, int(lists.str.count_matches(r"[,\[{]").cast(pl.Int64).sum()), 0


def _cap(which: int, most: int) -> None:
    soft, hard = resource.getrlimit(which)
    with suppress(ValueError):  # macOS takes no cap on memory
        resource.setrlimit(which, (most if soft == resource.RLIM_INFINITY else min(most, soft), hard))


def _trial(path: Path) -> int:
    rows = values = text = 0
    try:
        for more_rows, more_values, more_text in (_sheet_sizes if file_type(path) == "xlsx" else _parquet_sizes)(path):
            rows, values, text = rows + more_rows, values + more_values, text + more_text
            if cause := past_upload_limit(rows=rows, values=values, text=text):
                raise FileError(path, (None, cause))
    except MemoryError:
        return OUT_OF_MEMORY
    except FileError as error:
        print(error)
        return REFUSED
    return 0


if __name__ == "__main__":
    _cap(resource.RLIMIT_CORE, 0)
    _cap(resource.RLIMIT_DATA, int(sys.argv[2]))
    _cap(resource.RLIMIT_CPU, int(sys.argv[3]))
    sys.exit(_trial(Path(sys.argv[1])))
