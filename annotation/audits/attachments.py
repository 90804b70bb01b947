"""An audit's report and rows as files to download, for the console and the API."""

from functools import partial
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from annotation.audits import exporting, reporting
from annotation.models import Audit
from annotation.services.attachments import Attachment, chosen_format, written
from annotation.services.permissions import NotFound
from annotation.services.remote_judging import without_options


def report_file(audit: Audit, extension: str) -> Attachment:
    chosen_format(dict.fromkeys(reporting.FORMATS), extension)
    text = reporting.rendered(reporting.audit_report(audit), extension)
    return written(f"{audit.name}-report.{extension}", lambda file: file.write(text.encode()))


def rows_file(audit: Audit, extension: str) -> Attachment:
    chosen_format(exporting.FORMATS, extension)
    with without_options():
        return written(f"{audit.name}.{extension}", partial(exporting.write_export, audit, extension))


def fine_tuning_file(audit: Audit, answers: str, test_share: float) -> Attachment:
    """One archive, so that the parts always come from one split."""
    from annotation.audits.stop.fine_tuning import fine_tuning_files

    if audit.method != "stop":
        raise NotFound("Only a STOP audit has answers to fine-tune on.")
    with without_options():
        files = fine_tuning_files(audit, answers, test_share=test_share)

    def write(file: BinaryIO) -> None:
        with ZipFile(file, "w", ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data)

    return written(f"{audit.name}-{answers}.zip", write)
