"""The audits' charts, read back from the HTML, and a Document in each format."""

import re
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from annotation.reports.pages.blocks import Section
from annotation.reports.pages.document import Document
from annotation.reports.pages.drawings import box_plot, radar, scatter
from annotation.reports.pages.drawings.boxes import Box
from annotation.reports.pages.drawings.canvas import width_of
from annotation.reports.pages.html import document_body
from annotation.reports.render import render_document

HOSTILE = '"><script>x</script> {{ 7 }} *a* \\input{b} %'


def document(*blocks):
    return Document("Title", "Subtitle", {}, [], [Section("Charts", blocks)])


def drawn(block):
    return BeautifulSoup(document_body(document(block)), "html.parser")


def spots(soup, style):
    """Each path's corners; a circle has only its centre."""
    found = (re.findall(r"[ML](\S+) ([-\d.]+)", one["d"]) for one in soup.select(f".panel path.{style}"))
    return [[(float(x), float(y)) for x, y in corners] for corners in found]


def centres(soup, style):
    return [corners[0] for corners in spots(soup, style)]


def texts(soup):
    return [one.find(string=True) for one in soup.select(".panel text")]


def test_a_radar_starts_at_the_top_and_goes_clockwise():
    # The centre is (180, 136), and 100% is 88 from it.
    soup = drawn(radar("Caption", list("NESW"), {"m": [1, 0.5, 0.25, 0]}))
    assert centres(soup, "marker") == [(180, 48), (224, 136), (180, 158), (180, 136)]
    assert soup.svg["aria-label"] == "Caption. m: N 100.0%, E 50.0%, S 25.0%, W 0.0%."


def test_a_missing_share_is_a_gap_and_not_a_zero():
    soup = drawn(radar("", list("NESW"), {"m": [1, None, 1, 1], "unscored": [None] * 4}))
    assert centres(soup, "marker") == [(180, 48), (180, 224), (92, 136)]
    assert spots(soup, "trace") == [[(180, 224), (92, 136), (92, 136), (180, 48)]]
    assert re.search("has no value.*Left out.*unscored", soup.select_one(".note").text)


def test_the_others_make_a_band_without_the_highlighted():
    others = {f"p{n}": [0.25 + n / 36, None, 0.5, 0.5] for n in range(10)}
    soup = drawn(radar("", list("NESW"), {**others, "mine": [1] * 4}, highlight=["mine"], others="Published"))
    assert spots(soup, "reach") == [[(180, 114), (180, 92)], [(180, 180)] * 2, [(136, 136)] * 2]
    assert [one.text for one in soup.select(".key li")] == ["mine", "Published"] and len(spots(soup, "trace")) == 1


def test_three_lines_differ_in_shape_and_more_get_a_panel_each():
    series = {name: [0.5] * 3 for name in "abcd"}
    together = drawn(radar("", list("xyz"), series, highlight=list("abc")))
    assert len({one["d"] for one in together.select(".key .marker")}) == 3 and len(together.select(".panel")) == 1
    apart = drawn(radar("", list("xyz"), series))
    assert [one.text for one in apart.select(".panel p")] == list("abcd") and len(spots(apart, "band")) == 4


@pytest.mark.parametrize("count", [1, 2, 12])
def test_too_few_or_too_many_axes_become_rows(count):
    soup = drawn(radar("", [f"axis {n}" for n in range(count)], {"m": [0.25] * count}))
    assert centres(soup, "marker") == [(22 + 316 / 4, 26 + 34 * n) for n in range(count)]


@pytest.mark.parametrize("count", range(3, 12))
@pytest.mark.parametrize("name", ["socioeconomic_status", "a name far too long for any chart " * 9, "W" * 99])
def test_long_axis_names_stay_inside_and_apart(count, name):
    [panel] = radar("", [name] * count, {"m": [1] * count}).panels
    areas = []
    for one in (one for one in panel.labels if one.style == "name"):
        left = one.x - width_of(one.text) * {"start": 0, "middle": 0.5, "end": 1}[one.anchor]
        areas.append((left, one.y - 9, left + width_of(one.text), one.y + 3))
        assert name in (one.text, one.title)
    assert all(a[0] >= 0 and a[1] >= 0 and a[2] <= panel.width and a[3] <= panel.height for a in areas)
    assert not any(a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3] for a, b in combinations(areas, 2))


@pytest.mark.parametrize("size", [1, 2, 3, 4, 7, 450])
def test_quartiles_from_counts_are_numpys(size):
    scores = np.random.default_rng(size).integers(6, size=size) / 5
    box = Box(dict(sorted(Counter(scores).items())))
    assert [*box.quartiles, box.mean] == pytest.approx([*np.percentile(scores, [25, 50, 75]), scores.mean()])


def test_a_box_of_scores_in_fifths():
    # Quartiles 0.4, 0.6 and 0.6, so the fences are 0.1 and 0.9. The axis runs from 22 to 338.
    scores = [0, 0.2, 0.4, 0.4, 0.6, 0.6, 0.6, 0.6, 1]
    soup = drawn(box_plot("", {"m": [*scores, None]}))
    assert {x for x, _ in spots(soup, "box")[0]} == {148.4, 211.6} and centres(soup, "median")[0][0] == 211.6
    assert [{x for x, _ in one} for one in spots(soup, "whisker")] == [{85.2, 148.4}]
    assert spots(soup, "mean")[0][1][0] == round(22 + 316 * 4.4 / 9, 1)
    assert [one.text for one in soup.select(".panel .dot")][2:] == ["0.4: 2 of 9", "0.6: 4 of 9", "1: 1 of 9"]
    assert drawn(box_plot("", {"m": {"0.8": 0, **Counter(map(str, scores))}})) == soup


def test_a_box_with_no_spread_or_no_values_still_shows():
    soup = drawn(box_plot("", {"flat": [0.8] * 5, "none": []}, span=(0, 1)))
    assert [x for x, _ in centres(soup, "median") + centres(soup, "dot")] == [274.8] * 2
    assert "none: no values" in texts(soup) and centres(drawn(box_plot("", {"zero": [0]})), "median") == [(22, 22)]


def test_outliers_are_marked_where_values_are_many():
    assert [x for x, _ in centres(drawn(box_plot("", {"m": [*range(20), 100]})), "dot")] == [338]


def test_a_scatter_has_an_axis_for_each_figure_and_clips_its_line():
    # x runs from 82 to 338, and y from 278 up to 22.
    points = [("low", 0, 0), ("mid", 0.5, 5), ("top", 1, 20), ("unknown", None, 3)]
    soup = drawn(scatter("", "X", "Y", points, slope=40, intercept=-10))
    assert centres(soup, "dot") == [(82, 278), (210, 214), (338, 22)]
    assert spots(soup, "trace") == [[(146, 278), (274, 22)]] and not spots(soup, "diagonal")
    assert {"low", "mid", "top", "X", "Y"} <= set(texts(soup)) and "1 point." in soup.select_one(".note").text
    assert spots(drawn(scatter("", "", "", points, slope=0, intercept=10)), "trace") == [[(82, 150), (338, 150)]]
    assert not spots(drawn(scatter("", "", "", points, slope=1, intercept=99)), "trace")


def test_a_diagonal_gives_both_axes_one_scale_and_small_shares_keep_their_digits():
    soup = drawn(scatter("", "", "", [("", 0, 0.005), ("", 0.02, 0.01)], diagonal=True, percent=True))
    assert spots(soup, "diagonal") == [[(82, 278), (338, 22)]] and centres(soup, "dot") == [(82, 214), (338, 150)]
    assert texts(soup)[:10] == ["0%", "0.5%", "1%", "1.5%", "2%"] * 2


def test_a_drawing_of_nothing_is_left_out():
    nothing = [radar("", [], {}), radar("", ["a"], {"m": [None]}), box_plot("", {"m": []}), scatter("", "", "", [])]
    assert not any(drawn(block).figure for block in nothing)


def test_labels_stay_text_and_only_html_has_drawings():
    blocks = [
        radar(HOSTILE, [HOSTILE] * 3, {HOSTILE + n: [1] * 3 for n in "abcd"}, note=HOSTILE),
        radar(HOSTILE, [HOSTILE], {HOSTILE: [1], "b": [0]}, highlight=[HOSTILE], others=HOSTILE),
        box_plot(HOSTILE, {HOSTILE: [1]}, x_title=HOSTILE, note=HOSTILE),
        scatter(HOSTILE, HOSTILE, HOSTILE, [(HOSTILE, 1, 1)], note=HOSTILE),
    ]
    for soup in map(drawn, blocks):
        assert not soup.select("script, style, [style]") and soup.figcaption.text == HOSTILE
        assert soup.svg["aria-label"].startswith(HOSTILE) and HOSTILE in soup.svg.text
    assert all(render_document(document(*blocks), one) == render_document(document(), one) for one in ("md", "tex"))


def test_every_heading_of_a_document_is_escaped():
    whole = Document(HOSTILE, "", {HOSTILE: [("", "text")]}, [], [Section(HOSTILE, [])])
    markdown = MarkdownIt("js-default", {"html": True}).render(render_document(whole, "md"))
    for html in (markdown, render_document(whole, "html")):
        headings = [one.text for one in BeautifulSoup(html, "html.parser").select("h1, h2, h3")]
        assert headings.count(HOSTILE) == 3
    assert render_document(whole, "tex").count(r"\textbackslash{}input\{b\} \%") == 3
