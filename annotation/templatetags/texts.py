from collections.abc import Hashable, Iterable
from functools import lru_cache
from html import escape

from django import template
from django.conf import settings
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from annotation.kinds.screen import Passage
from annotation.web.markdown import render_text

PASSAGE = '<section class="passage">\n  <h2>{}</h2>\n  {}\n</section>\n'
EMPTY = '<p class="empty">(This is empty.)</p>'

register = template.Library()
register.filter("markdown", render_text)


@register.simple_tag
def asset(path: str) -> str:
    """As `static`, whose storage and URL joining are slow for a page that names five files."""
    return f"{settings.STATIC_URL}{path}"


@register.filter
def passages(shown: Iterable[Passage]) -> SafeString:
    """Not a template, as three includes took a tenth of a rater's page."""
    return SafeString("".join(PASSAGE.format(escape(one.heading), _body(one.text)) for one in shown))


def _body(text: str) -> str:
    return f'<div class="text" dir="auto">{render_text(text)}</div>' if text.strip() else EMPTY


@register.simple_tag
@lru_cache(maxsize=256)
def unchanging(name: str, **values: Hashable) -> SafeString:
    """A part that is the same on page after page. It sees only `values`, so it cannot carry one page into another."""
    return render_to_string(name, values)
