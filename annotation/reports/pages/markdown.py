"""A report as Markdown, with users' text escaped."""

import re
from collections.abc import Iterable, Iterator

from annotation.reports.pages.blocks import Block, Bullets, Examples, Paragraph, Table
from annotation.reports.pages.document import Document

MARKUP = re.compile(r"[\\`*\[\]<>|&#~$]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)|(?<=www)\.|^[-+=]")
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")  # printed to a terminal, these could drive it


def markdown_page(document: Document) -> str:
    parts = [f"# {_escaped(document.title)}", _escaped(document.subtitle)]
    for question, lines in document.answers.items():
        parts.append(f"## {_escaped(question)}")
        parts += (f"**{_escaped(lead)}** " * bool(lead) + _escaped(text) for lead, text in lines)
    if document.warnings:
        parts += ["## Read with care", _bullets(document.warnings)]
    parts = ["\n\n".join(parts) + "\n"]
    parts += (f"## {_escaped(one.title)}\n\n{markdown_of(one.blocks)}" for one in document.sections)
    return "\n".join(parts)


def markdown_of(blocks: Iterable[Block]) -> str:
    return "\n\n".join(part for block in blocks for part in _block(block) if part) + "\n"


def _block(block: Block) -> Iterator[str]:
    if isinstance(block, Paragraph):
        yield _escaped(block.text)
    elif isinstance(block, Bullets):
        yield _bullets(block.lines)
    elif isinstance(block, Table):
        yield from (f"### {_escaped(block.caption)}", _table(block), _escaped(block.note))
    elif isinstance(block, Examples):
        yield f"### {_escaped(block.caption)}"
        for one in block.examples:
            yield _escaped(f"{one.heading}. {one.verdicts}")
            yield _bullets(f"{name}: {text}" for name, text in one.passages)


def _table(table: Table) -> str:
    noted = any(row.note for row in table.rows)
    header = [*table.header, *["Note"] * noted]
    lines = [map(_escaped, cells) for cells in (header, *([r.name, *r.cells, *[r.note] * noted] for r in table.rows))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (lines[0], ["---"] * len(header), *lines[1:]))


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {_escaped(line)}" for line in lines)


def _escaped(text: str) -> str:
    plain = CONTROL.sub("\ufffd", " ".join(text.split()))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", MARKUP.sub(r"\\\g<0>", plain))
