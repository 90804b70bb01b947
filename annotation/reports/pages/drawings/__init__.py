"""The audits' charts. Markdown and LaTeX leave them out, so give each a table as well."""

from annotation.reports.pages.drawings.boxes import box_plot
from annotation.reports.pages.drawings.points import scatter
from annotation.reports.pages.drawings.profiles import radar

__all__ = ["box_plot", "radar", "scatter"]
