from collections.abc import Hashable
from functools import lru_cache

from django import template
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.utils.safestring import SafeString

from annotation.web.markdown import render_text

register = template.Library()
register.filter("markdown", render_text)
register.simple_tag(lru_cache(static), name="asset")


@register.simple_tag
@lru_cache(maxsize=256)
def unchanging(name: str, **values: Hashable) -> SafeString:
    """A part that is the same on page after page. It sees only `values`, so it cannot carry one page into another."""
    return render_to_string(name, values)
