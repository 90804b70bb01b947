import random
import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from annotation.web import markdown
from annotation.web.markdown import render_text
from tests.support.public_data import PANDALM, read_jsonl

HARMLESS = {"p", "br", "em", "strong", "code", "pre", "ul", "ol", "li", "blockquote", "hr", "div"}
HARMLESS |= {"span", "table", "thead", "tbody", "tr", "th", "td"}
PIECES = [*"ab12 *_`#>-|[]()<\\&;:.!\n", "\n\n", "```", "1. ", "    ", "<b>", "|-|-|\n", "&lt;"]


def page(text):
    return BeautifulSoup(render_text(text), "html.parser")


def assert_nothing_lost(text):
    shown = page(text)
    letters = lambda source: re.sub(r"[\W_]", "", source)  # noqa: E731
    assert letters(shown.get_text()) == letters(text)
    assert {tag.name for tag in shown.find_all()} <= HARMLESS


def test_markdown_is_rendered():
    shown = page("# Title\n\n**bold**\n\n- one\n\n```python\nx = 1\n```\n\n| a | b |\n|---|--:|\n| 1 | 2 |")
    assert [tag.get_text(strip=True) for tag in shown.select("strong, li p, pre, td")] == [
        *("Title", "bold", "one", "x = 1", "1", "2")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Dear <your name>,",
        "<script>alert(1)</script>",
        "<!-- aside -->",
        "![picture](http://127.0.0.1/a.png)",
        "[NAME](or not) and [link](javascript:x)",
        "[NAME]: hello",
        "&lt;b&gt; and C:\\*.txt",
        "2*3*4",
        "(a+b)*(c+d)*(e+f)",
        "SELECT COUNT(*), COUNT(*)",
        "def __init__(self)",
        r"$\hat{x}_{1} + \hat{y}_{2}$",
        "1250000.",
        ">= 5",
        ">>> print(1)",
        "SELECT *, a.* FROM t",
        "***",
        "-",
    ],
)
def test_what_markdown_would_hide_stays_as_typed(text):
    assert page(text).get_text().strip() == text


def test_ordinary_emphasis_is_still_rendered():
    shown = page(
        "**Note:** (*really*), ***both***, **well**-known, **Pros**/**Cons**, _under_ and **`code`**. 这是**粗体**字"
    )
    assert not set("*_") & set(shown.get_text())


def test_a_surplus_table_cell_is_not_dropped():
    assert "✅" in page("| a |\n|---|\n| b | ✅ |").get_text()


def test_single_line_breaks_and_indentation_are_kept():
    assert render_text("def f():\n  return 1").strip() == "<p>def f():<br>  return 1</p>"


def test_a_list_keeps_its_own_markers():
    assert [one.get_text() for one in page("3. c\n3. d\n7. e\n+ in\n- out").select(".marker")] == [
        "3.",
        "3.",
        "7.",
        "+",
        "–",
    ]


@pytest.mark.parametrize("text", ["| a |\n|---|\n| b | surplus |", "> " * 200 + "deep", "``` some words\nx\n```"])
def test_awkward_structures_lose_no_word(text):
    assert_nothing_lost(text)


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_no_text_loses_a_word_or_gains_a_tag(text):
    assert_nothing_lost(text)


def test_no_real_response_loses_a_word():
    for item in read_jsonl(PANDALM):
        assert_nothing_lost(item["response_a"])


IN_PROSE = [
    "a",
    "é",
    "7",
    " ",
    "\n",
    "\n\n",
    "\nb",
    " **b**",
    "**c d**",
    "**",
    "#",
    "-",
    "1.",
    ">",
    "<b>",
    "&amp;",
    "\\",
]
IN_PROSE += ["[x](y)", "~~~", ":", ".", "\t", "=", "\x0c", "\xa0", "\u2028", "'", "漢"]


def test_prose_comes_out_as_the_parser_would_have_it():
    rng = random.Random(0)
    texts = ("".join([rng.choice(["a", "**a**"]), *rng.choices(IN_PROSE, k=rng.randrange(8))]) for _ in range(4000))
    prose = [text for text in texts if markdown._is_prose(text)]
    assert min(sum(part in text for text in prose) for part in ("**", "\n\n")) > 50
    assert [render_text(text) for text in prose] == [markdown._parsed(text) for text in prose]
