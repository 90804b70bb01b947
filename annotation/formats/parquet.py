"""A Parquet file as a data frame."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from annotation.formats.limits import past_limit
from annotation.formats.text import FileError, read_bytes


def read_parquet(path: Path) -> pl.DataFrame:
    with _scanned(path) as scan:
        if cause := past_limit(*_shape(scan)):
            raise FileError(path, (None, cause))
        return scan.collect().drop("__index_level_0__", strict=False)  # pandas' row numbers


def parquet_shape(path: Path) -> tuple[int, int]:
    """Rows and columns, without reading them."""
    with _scanned(path) as scan:
        return _shape(scan)


def _shape(scan: pl.LazyFrame) -> tuple[int, int]:
    return scan.select(pl.len()).collect().item(), len(scan.collect_schema())


@contextmanager
def _scanned(path: Path) -> Iterator[pl.LazyFrame]:
    try:
        yield pl.scan_parquet(read_bytes(path))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise FileError(path, (None, "is not a Parquet file, or is damaged")) from error
