"""The audits' charts. Markdown and LaTeX leave them out, so give each a table as well."""

from annotation.reports.pages.drawings.boxes import box_plot
from annotation.reports.pages.drawings.points import scatter
from annotation.reports.pages.drawings.profiles import radar
from annotation.reports.pages.drawings.tiles import Tile, heat_map

__all__ = ["Tile", "box_plot", "heat_map", "radar", "scatter"]
