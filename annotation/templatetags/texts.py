from django import template

from annotation.web.markdown import render_text

register = template.Library()
register.filter("markdown", render_text)
