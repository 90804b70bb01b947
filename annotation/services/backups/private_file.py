"""Writing a backup or an archive: for its owner alone, on the disk for good, and never over another kind of file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from annotation.errors import UserError
from annotation.formats.drafts import replacing
from annotation.formats.snapshot_file import Kind, kind_of


@contextmanager
def private_file(path: Path, kind: Kind) -> Iterator[BinaryIO]:
    real = Path(os.path.realpath(path))
    try:
        if real.exists() and not (real.is_file() and (not real.stat().st_size or kind_of(real) == kind)):
            raise UserError(f"{path} exists, and is not an earlier {kind}. Name another file.")
        with replacing(real) as file:
            os.fchmod(file.fileno(), 0o600)
            yield file
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error
    sync_folder(real.parent)


def sync_folder(folder: Path) -> None:
    """So that a new name in it outlasts a power cut. Not every file system can."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
