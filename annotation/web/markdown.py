"""Users' text as HTML. A rater must see every word and line that a judge is given.

Raw HTML, links and images stay as typed: they could hide words, or call a third party.
"""

import re
from collections.abc import Sequence
from html import unescape
from typing import Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.token import Token

WORD = re.compile(r"[^\W_]+")
BLOCK_TAG = re.compile(r"</?(?:p|h\d|li|ol|ul|td|th|pre|div|br|blockquote)\b[^>]*>")
# Whatever the parser would swallow: link targets, backslashes, entities and a line's indentation.
AS_TYPED = ["link", "image", "reference", "autolink", "entity", "escape", "newline", "lheading"]
FIXED_TAGS = {
    "paragraph_open": "<p>",
    "paragraph_close": "</p>",
    "table_open": '<div class="wide" tabindex="0"><table>',
    "table_close": "</table></div>",
    "th_open": "<th>",  # without the inline style, which the pages' security policy forbids
    "td_open": "<td>",
    "heading_open": '<p class="heading"><strong>',  # a response's headings are not the page's
    "heading_close": "</strong></p>",
}


def render_text(text: str) -> SafeString:
    """As Markdown or, if that would lose or join any word (as in `2*3*4`), as it was typed."""
    html = _MARKDOWN.render(text)
    numbered = re.sub(r'<li value="(\d+)">', r" \1 ", html)
    shown = unescape(re.sub(r"<[^>]*>", "", BLOCK_TAG.sub(" ", numbered)))
    if (words := WORD.findall(text)) and words == WORD.findall(shown):
        return SafeString(html)
    return format_html("<p>{}</p>", _with_breaks(text))


def _with_breaks(text: str) -> SafeString:
    return SafeString(re.sub(r"\r\n?|\n", "<br>", escape(text)))


def _text(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return _with_breaks(tokens[index].content)


def _list_item(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """With the number that was written; a browser would count for itself."""
    number = tokens[index].info
    return format_html('<li value="{}">', number) if number else "<li>"


def _code(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    token = tokens[index]
    caption = format_html('<p class="language">{}</p>', token.info) if token.info else ""
    return caption + format_html("<pre><code>{}</code></pre>", token.content)


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(AS_TYPED)
    for name, rule in {"text": _text, "list_item_open": _list_item, "fence": _code}.items():
        parser.add_render_rule(name, rule)
    for name, tag in FIXED_TAGS.items():
        parser.add_render_rule(name, lambda *_, tag=tag: tag)
    return parser


_MARKDOWN = _parser()
