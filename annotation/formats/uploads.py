"""A file that came through a page or the API, given to the readers as if it were on disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from annotation.errors import UserError
from annotation.formats import limits
from annotation.formats.file_types import BY_EXTENSION
from annotation.formats.limits import json_values, past_upload_limit, reading_upload
from annotation.formats.records import each_record
from annotation.formats.text import FileError
from annotation.formats.unpacking import check_unpacked

MAX_UPLOAD_BYTES = 100 << 20


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """Errors then name the user's file, and never a folder of the server's."""
        suffix = Path(self.name).suffix.lower()
        with TemporaryDirectory(prefix="blindpanel-") as folder:
            path = Path(folder, "upload" + (suffix if suffix in BY_EXTENSION else ""))
            path.write_bytes(self.data)
            try:
                _check_size(path, self.data)
                with reading_upload():
                    yield path
            except UserError as error:
                error.args = (str(error).replace(str(path), self.name),)
                raise


def _check_size(path: Path, data: bytes) -> None:
    """What must be known before the file is read. The readers of tables count their rows as they go."""
    sort = BY_EXTENSION.get(path.suffix)
    if sort in ("xlsx", "parquet"):
        check_unpacked(path, data)
    # Of a CSV file too, as a cell may hold a list.
    elif sort and (cause := past_upload_limit(values=json_values(data))):
        raise FileError(path, (None, cause))
    elif sort == "json" and data.count(b"{") > limits.MAX_UPLOAD_ROWS:
        rows = sum(1 for _ in islice(each_record(path), limits.MAX_UPLOAD_ROWS + 1))
        if cause := past_upload_limit(rows=rows):
            raise FileError(path, (None, cause))


def received(file: Any) -> Upload:
    """From an uploaded file, which has a `name` and a `size`."""
    name = "".join(filter(str.isprintable, str(file.name)))[-200:]
    if file.size > MAX_UPLOAD_BYTES:
        limit = f"the limit of {MAX_UPLOAD_BYTES >> 20} MB for an upload"
        raise UserError(f"{name} is over {limit}. Split it and add the rest later, or use “blindpanel launch”.")
    return Upload(name, file.read())
