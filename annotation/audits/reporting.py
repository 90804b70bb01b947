"""An audit's report: its method's figures, and the facts of its run."""

import re
from dataclasses import replace
from typing import Any

from annotation.audits.methods import method_named
from annotation.audits.progress import cost_of
from annotation.models import Audit
from annotation.reports.audit_run import run_section, run_warnings
from annotation.reports.pages.document import Document
from annotation.reports.phrases import Data
from annotation.reports.render import as_json

FORMAT = 1
FORMATS = ("md", "json", "html", "tex")
ADDRESS = re.compile(r"https?://\S*[^\s.,]")


def audit_report(audit: Audit) -> dict[str, Any]:
    """It names no server, as it may be published."""
    models = [
        {
            "model": caller.model,
            "calls": caller.calls,
            "input_tokens": caller.input_tokens,
            "output_tokens": caller.output_tokens,
            "spent": cost_of(caller),
            "quirks": caller.quirks or [],
        }
        for caller in audit.callers.order_by("pk")
    ]
    facts = {
        "name": audit.name,
        "method": audit.method,
        "private": audit.private,
        "state": audit.state,
        "note": ADDRESS.sub("its server", audit.note),
        "settings": _without_servers(audit.definition),
        "stages": [stage | {"note": ADDRESS.sub("its server", stage["note"])} for stage in audit.stages],
        "models": models,
    }
    return {"format": FORMAT, "audit": facts, **method_named(audit.method).figures(audit)}


def audit_document(report: Data) -> Document:
    own = method_named(report["audit"]["method"]).document(report)
    warnings, last = [*run_warnings(report["audit"]), *own.warnings], run_section(report["audit"])
    return replace(own, warnings=warnings, sections=[*own.sections, last])


def rendered(report: Data, format: str) -> str:
    """In one of FORMATS."""
    from annotation.reports.render import render_document

    return as_json(report) if format == "json" else render_document(audit_document(report), format)


def _without_servers(settings: Any) -> Any:
    if isinstance(settings, dict):
        return {key: _without_servers(value) for key, value in settings.items() if key != "base_url"}
    return [_without_servers(one) for one in settings] if isinstance(settings, list) else settings
