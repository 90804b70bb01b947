"""A study's report, ratings and items as files to download, for the console and the API."""

import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import BinaryIO, TypeVar

from django.http import FileResponse

from annotation.formats.exports import EXPORTERS
from annotation.formats.items_export import write_items
from annotation.models import Study
from annotation.reports.options import Options
from annotation.reports.render import RENDERERS
from annotation.services.exporting import Selection, item_records, ratings_table
from annotation.services.permissions import NotFound

MEDIA_TYPES = {
    "csv": "text/csv",
    "html": "text/html",
    "json": "application/json",
    "jsonl": "application/jsonl",
    "md": "text/markdown",
    "parquet": "application/vnd.apache.parquet",
    "tex": "text/plain",
    "txt": "text/plain",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "zip": "application/zip",
}
# The HTML report carries its own styles, and needs nothing else.
POLICY = "default-src 'none'; style-src 'unsafe-inline'"
Writer = TypeVar("Writer")


@dataclass(frozen=True)
class Attachment:
    name: str
    file: BinaryIO

    def response(self) -> FileResponse:
        """It closes the file, which deletes it."""
        media_type = MEDIA_TYPES[self.name.rpartition(".")[2]]
        return FileResponse(
            self.file,
            as_attachment=True,
            filename=self.name,
            content_type=media_type + "; charset=utf-8" * media_type.startswith("text/"),
            headers={"Content-Security-Policy": POLICY},
        )


def report_file(study: Study, extension: str, *, seed: int | None = None, options: Options = Options()) -> Attachment:
    # Imported late, so that a process that only serves raters never loads polars and SciPy.
    from annotation.services.reporting import study_report

    text = chosen_format(RENDERERS, extension)(study_report(study, seed=seed, options=options))
    return written(f"{study.slug}-report.{extension}", lambda file: file.write(text.encode()))


def ratings_file(study: Study, extension: str, selection: Selection = Selection()) -> Attachment:
    export, table = chosen_format(EXPORTERS, extension), ratings_table(study, selection)
    return written(f"{study.slug}-ratings.{extension}", lambda file: export(table, file))


def items_file(study: Study) -> Attachment:
    return written(f"{study.slug}-items.jsonl", lambda file: write_items(item_records(study), file))


def chosen_format(writers: Mapping[str, Writer], extension: str) -> Writer:
    if extension not in writers:
        raise NotFound(f"There is no such format. Choose one of {', '.join(writers)}.")
    return writers[extension]


def written(name: str, write: Callable[[BinaryIO], object]) -> Attachment:
    """Written out before it is sent, so that a failure is an error and never a file that looks whole."""
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        write(file)
        file.seek(0)
        on_failure.pop_all()
    return Attachment(name, file)
