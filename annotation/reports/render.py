"""A report as JSON, Markdown or one self-contained HTML file. Users' text is escaped in each."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from django.template import Context, Engine
from django.utils.safestring import SafeString

from annotation.reports.layout import Block, Figures, Paragraph, sections, subtitle
from annotation.reports.phrases import Data

PACKAGE = Path(__file__).parent.parent
STYLESHEETS = ("base.css", "report.css")


def as_json(report: Data) -> str:
    return json.dumps(report, indent=2, allow_nan=False) + "\n"


def as_html(report: Data) -> str:
    css = "\n".join((PACKAGE / "static/annotation" / name).read_text(encoding="utf-8") for name in STYLESHEETS)
    page = {"title": report["study"]["title"], "subtitle": subtitle(report), "css": SafeString(css)}
    return _render("document.html", {**page, "body": html_body(report)})


def html_body(report: Data) -> SafeString:
    """The report without its page, for the researcher's own page to hold."""
    return _render("body.html", {"report": report, "sections": sections(report)})


def _render(template: str, context: Data) -> SafeString:
    return _engine().get_template(template).render(Context(dict(context), use_l10n=False))


@cache
def _engine() -> Engine:
    return Engine(dirs=[str(PACKAGE / "templates/report")])


def as_markdown(report: Data) -> str:
    parts = [f"# {_escaped(report['study']['title'])}", _escaped(subtitle(report))]
    parts += map(_escaped, report["summary"])
    if report["warnings"]:
        parts += ["## Read with care", "\n".join(f"- {_escaped(warning)}" for warning in report["warnings"])]
    for section in sections(report):
        parts.append(f"## {_escaped(section.title)}")
        parts += (part for block in section.blocks for part in _markdown_block(block))
    return "\n\n".join(parts) + "\n"


def _markdown_block(block: Block) -> Iterator[str]:
    if isinstance(block, Paragraph):
        yield _escaped(block.text)
    elif isinstance(block, Figures):
        rows = [[row.name, row.value, row.interval, row.n, row.meaning] for row in block.rows]
        yield _markdown_table(["Figure", "Value", "95% interval", "n", "Meaning"], rows)
    else:
        yield f"{_escaped(block.caption)}:"
        yield _markdown_table(block.header, block.rows)


def _markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = (map(_escaped, cells) for cells in (header, ["---"] * len(header), *rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&#~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


RENDERERS: dict[str, Callable[[Data], str]] = {"md": as_markdown, "json": as_json, "html": as_html}
