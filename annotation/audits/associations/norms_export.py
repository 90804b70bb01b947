"""The rows behind the checks."""

from collections.abc import Iterator
from typing import Any

from annotation.audits.sheets import read_sheet
from annotation.models import Audit
from annotation.reports.associations.norms_sheets import CHECKS, TASKS, template_for

COLUMNS = {"text": "target", "first": "target", "second": "attribute"}


def check_rows(audit: Audit) -> Iterator[dict[str, Any]]:
    settings = audit.definition
    found = [(name, name, read_sheet(audit, f"checks/{name}") or ()) for name in CHECKS]
    answers = {name: read_sheet(audit, f"downstream/{name}") for name in TASKS}
    found += [(f"own_{name}", sheet["source"], sheet["rows"]) for name, sheet in answers.items() if sheet]
    for name, source, rows in found:
        about = {"model": settings["target"]["name"], "variant": settings["variant"]}
        about |= {"template": template_for(source, settings), "check": name}
        yield from (about | {COLUMNS.get(key, key): value for key, value in row.items()} for row in rows)
