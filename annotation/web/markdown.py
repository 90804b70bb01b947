"""Users' text as HTML. A rater must see every word and line that a judge is given.

Raw HTML, links and images stay as typed: they could hide words, or call a third party.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from html import escape, unescape
from typing import Any
from unicodedata import east_asian_width

from django.utils.html import format_html
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

MARKUP = re.compile(r"[\s*_#>|`~:+•–-]+")
NOT_A_QUOTATION = re.compile(r"^[ \t]*>\S", re.MULTILINE)  # such as ">= 5" and ">>> print(1)"
BULLETS = {"*": "•", "-": "–", "+": "+"}  # kept apart, as "+" and "-" may mean added and removed
# Whatever the parser would swallow: link targets, backslashes, entities and a line's indentation.
AS_TYPED = ["link", "image", "reference", "autolink", "entity", "escape", "newline", "lheading"]
# Most texts are prose: lines that begin with a letter, with at most some bold words. That needs no parser.
BOLD = re.compile(r"(?<![^ \n])\*\*(?=[^\W_])([^*\n]+)(?<=[^\W_])\*\*(?![^ \n.,:;!?])")
NOT_PROSE = re.compile(r"[*_`|\r]|\n(?![^\W\d_]|\n|\Z)")
BLANK = " \t\n"
LONGEST_REMEMBERED = 20_000
LONGEST_FORMATTED = 200_000
MOST_PADDING = 5000  # cells
UNDER_A_HEADER = re.compile(r"^[ \t>|:-]+$", re.MULTILINE)
FIXED_TAGS = {
    "paragraph_open": "<p>",
    "paragraph_close": "</p>",
    "list_item_close": "</div></li>",
    "table_open": '<div class="wide" tabindex="0"><table>',
    "table_close": "</table></div>",
    "th_open": "<th>",  # without the inline style, which the pages' security policy forbids
    "td_open": "<td>",
    "heading_open": '<p class="heading"><strong>',  # a response's headings are not the page's
    "heading_close": "</strong></p>",
}


def render_text(text: str) -> SafeString:
    """As Markdown or, if that would lose anything but markup, as it was typed."""
    return _remembered(text) if len(text) <= LONGEST_REMEMBERED else _rendered(text)


def _rendered(text: str) -> SafeString:
    return _prose(text) if _is_prose(text) else _parsed(text)


def _is_prose(text: str) -> bool:
    return bool(text.strip()) and not NOT_PROSE.search("\n" + BOLD.sub(r"\1", text))


def _prose(text: str) -> SafeString:
    paragraphs = (escape(one.strip(BLANK)) for one in re.split(r"\n\n+", text.strip(BLANK)))
    html = "".join(f"<p>{BOLD.sub(_in_bold, one)}</p>" for one in paragraphs)
    return SafeString(html.replace("\n", "<br>"))


def _in_bold(found: re.Match[str]) -> str:
    return f"<strong>{found[1]}</strong>"


def _parsed(text: str) -> SafeString:
    if not _is_too_dear(text):
        html = _parser(quotations=not NOT_A_QUOTATION.search(text)).render(text)
        typed, shown = (MARKUP.sub("", version) for version in (text, unescape(re.sub(r"<[^>]*>", "", html))))
        if typed and typed == shown:
            return SafeString(html)
    return SafeString(f"<p>{_with_breaks(text)}</p>")


# Instructions are on every page, and an item's raters meet it at about the same time.
_remembered = lru_cache(maxsize=512)(_rendered)


def _is_too_dear(text: str) -> bool:
    """A table's short rows are padded, so a few kilobytes can stand for millions of cells."""
    blocks = re.sub(r"\r\n?", "\n", text).split("\n\n") if "|" in text else []
    widths = (max((line.count("|") for line in UNDER_A_HEADER.findall(block)), default=0) for block in blocks)
    padding = (max(width * one.count("\n") - one.count("|"), 0) for width, one in zip(widths, blocks, strict=True))
    return len(text) > LONGEST_FORMATTED or sum(padding) > MOST_PADDING


def _with_breaks(text: str) -> SafeString:
    return SafeString(re.sub(r"\r\n?|\n", "<br>", escape(text)))


def _text(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return _with_breaks(tokens[index].content)


def _list_item(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """The marker is text: a browser would count for itself, and hang a long number off the screen."""
    token = tokens[index]
    return format_html('<li><span class="marker">{}</span><div>', BULLETS.get(token.markup, token.info + token.markup))


def _code(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    token = tokens[index]
    caption = format_html('<p class="language">{}</p>', token.info) if token.info else ""
    return caption + format_html("<pre><code>{}</code></pre>", token.content)


def _keep_operators(state: StateCore) -> None:
    """Turn emphasis back into text where it is arithmetic or code: `(a+b)*(c+d)*e`, `__init__`."""
    for tokens in (block.children or [] for block in state.tokens):
        opened = []
        for index, token in enumerate(tokens):
            if token.nesting == 1:
                opened.append(index)
            elif token.nesting == -1 and not _is_emphasis(tokens, start := opened.pop(), index):
                for delimiter in (tokens[start], token):
                    delimiter.type, delimiter.content = "text", delimiter.markup


def _is_emphasis(tokens: Sequence[Token], start: int, end: int) -> bool:
    before = tokens[start - 1].content[-1:] if start else ""
    after = tokens[end + 1].content[:1] if end + 1 < len(tokens) else ""
    first = tokens[start + 1].content[:1]
    return (
        tokens[start].markup != "__"
        and first not in (",", ".")
        and (_is_gap(before) or (before in "(\"'“‘—/" and first.isalnum()))
        and (_is_gap(after) or after in ".,:;!?)\"'”’—/-")
    )


def _is_gap(character: str) -> bool:
    return not character.strip() or east_asian_width(character) in "WF"


@cache
def _parser(*, quotations: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(AS_TYPED)
    if not quotations:
        parser.disable("blockquote")
    for name, rule in {"text": _text, "list_item_open": _list_item, "fence": _code}.items():
        parser.add_render_rule(name, rule)
    for name, tag in FIXED_TAGS.items():
        parser.add_render_rule(name, lambda *_, tag=tag: tag)
    parser.core.ruler.push("keep_operators", _keep_operators)
    return parser
