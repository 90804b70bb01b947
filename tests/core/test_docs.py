"""The README and docs/: each link leads somewhere, and each command line is one that the command takes."""

import re
import shlex
from functools import cache
from itertools import takewhile
from urllib.parse import unquote, urlsplit

import pytest
import typer
from markdown_it import MarkdownIt

from annotation.cli import app
from tests.support.needs import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND = re.compile(r"(?:^|[ (]|bin/)blindpanel ([a-z].*)", re.MULTILINE)


@cache
def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def spans(page):
    return [span for block in blocks(page) for span in block.children or ()]


def anchors(page):
    """As GitHub makes them."""
    titles = [blocks(page)[at + 1].content for at, block in enumerate(blocks(page)) if block.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """The file and the anchor of each one that stays in the repository."""
    for span in spans(page):
        if (address := span.attrs.get("href") or span.attrs.get("src")) and not (parts := urlsplit(address)).scheme:
            yield (page.parent / unquote(parts.path)).resolve() if parts.path else page, unquote(parts.fragment)


def broken_links(page):
    return [
        (file.name, anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


def command_lines(page):
    """What follows `blindpanel`, and whether it is whole. One in a sentence may leave its arguments out."""
    for block in blocks(page):
        if block.type == "fence" and block.info == "sh":
            for line in block.content.replace("\\\n", " ").splitlines():
                if "runuser" not in line and (found := COMMAND.search(re.sub(r"--uid \S+|#.*", "", line))):
                    yield found[1], True
    for span in spans(page):
        if span.type == "code_inline" and (found := COMMAND.search(span.content)):
            yield found[1], False


@cache
def root_command():
    return typer.main.get_command(app)


def fault_in(line, *, whole):
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = list(takewhile(lambda word: word[0:1] not in set("()<>|&;"), lexer) if whole else lexer)
    command = root_command()
    while hasattr(command, "commands") and words and words[0] != "…":
        if (name := words.pop(0)) not in command.commands:
            return f"No such command: {name}"
        command = command.commands[name]
    if not whole:
        known = {"--help", *(flag for one in command.params for flag in (*one.opts, *one.secondary_opts))}
        return next((f"No such option: {one}" for one in re.findall(r"--[\w-]+", line) if one not in known), None)
    try:
        command.make_context("blindpanel", words)
    except typer.TyperException as error:
        return error.format_message()


def test_every_link_leads_to_a_file_and_a_heading():
    assert {page.name: broken for page in PAGES if (broken := broken_links(page))} == {}


def test_every_page_is_linked_from_another():
    linked = {file for page in PAGES for file, _ in links(page) if file != page}
    assert [page.name for page in PAGES[1:] if page.resolve() not in linked] == []


def test_every_command_line_parses():
    lines = [(page.name, line, whole) for page in PAGES for line, whole in command_lines(page)]
    assert len(lines) > 100
    assert [(name, line, fault) for name, line, whole in lines if (fault := fault_in(line, whole=whole))] == []


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# `hf/` models\n\n[a](#hf-models) [b](page.md#gone) ![c](gone.png) [d](https://example.org)")
    assert broken_links(page) == [("page.md", "gone"), ("gone.png", "")]


@pytest.mark.parametrize(
    ("line", "whole"),
    [("audit name", False), ("serve [--prot N]", False), ("judge my-study", True), ("serve --port x", True)],
)
def test_a_wrong_command_line_is_noticed(line, whole):
    assert fault_in(line, whole=whole)
