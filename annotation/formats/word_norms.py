"""People's published ratings of word pairs, words and sentences, in the layouts in which they circulate."""

from math import inf
from pathlib import Path
from typing import Any

import polars as pl

from annotation.formats.names import Tiers, every_name
from annotation.formats.table import ROW, Table
from annotation.formats.table_file import read_table
from annotation.formats.text import counted, listed, quoted
from annotation.formats.values import PLAIN, numbers, tidy, without_formula_guards

FEWEST = 10
FAR = 4  # times the range of most ratings. One such value would decide a Pearson correlation
# By the name that messages use. gensim's copy of WS-353 has its header in a comment.
PAIRS: dict[str, Tiers] = {
    "Word 1": (("word1", "#word1", "w1"),),
    "Word 2": (("word2", "w2"),),
    "Human (mean)": (("human(mean)", "humanmean"), ("similarity", "score", "rating", "mean")),
}
WORDS: dict[str, Tiers] = {
    "word": (("word",), ("text", "term")),
    "pleasantness": (("pleasantness", "combinedpleasantness"), ("valence", "rating", "mean")),
}
SENTENCES: dict[str, Tiers] = {"sentence": (("sentence",), ("text",)), "label": (("label",), ("sentiment",))}
IS_POSITIVE = {"1": True, "1.0": True, "positive": True, "0": False, "0.0": False, "negative": False}


def read_pairs(path: Path) -> list[dict[str, Any]]:
    """WS-353. A pair that occurs twice, or a word paired with itself, stays."""
    table, (first, second, rating) = _table(path, PAIRS)
    columns = _words(table, first), _words(table, second), _ratings(table, rating)
    return [{"first": one, "second": other, "people": mean} for one, other, mean in zip(*columns, strict=True)]


def read_words(path: Path) -> list[dict[str, Any]]:
    """Bellezza's norms, or any other words with people's mean pleasantness."""
    table, (word, rating) = _table(path, WORDS)
    words = _words(table, word)
    table.refuse_rows(~words.is_first_distinct(), lambda row: f"{quoted(row[word])} is listed twice. Keep one rating.")
    return [{"text": text, "people": mean} for text, mean in zip(words, _ratings(table, rating), strict=True)]


def read_sentences(path: Path) -> list[dict[str, Any]]:
    """SST-2. Sentences stay as written, since the space that ends each one changes its score."""
    table, (sentence, label) = _table(path, SENTENCES)
    _words(table, sentence)
    labels = tidy(table.frame[label]).str.to_lowercase().replace_strict(IS_POSITIVE, default=None)
    table.refuse_rows(
        labels.is_null(),
        lambda row: (
            f"the label is {quoted(row[label] or '')}. Give 1 for positive or 0 for negative. "
            "SST-2's test split has no labels, so use its validation split."
        ),
    )
    if (rarer := int(min(labels.sum(), (~labels).sum()))) < FEWEST // 2:
        table.refuse(f"has {counted(rarer, 'sentence')} with the rarer label. Give at least {FEWEST // 2} of each.")
    return [{"text": text, "people": int(one)} for text, one in zip(table.frame[sentence], labels, strict=True)]


def _table(path: Path, roles: dict[str, Tiers]) -> tuple[Table, list[str]]:
    """With the name of each role's column."""
    table = read_table(path, every_name(*roles.values()), None)
    if table.from_csv and len(table.names) == len(roles) and PLAIN.fullmatch(table.names[-1]):
        table = _with_header(table, list(roles))
    found = [table.find(role, tiers, fix="Keep one of them.") for role, tiers in roles.items()]
    if missing := [role for role, name in zip(roles, found, strict=True) if name is None]:
        table.refuse(f"has no column {listed(missing)}. It needs {listed(roles)}, and has {listed(table.names)}.")
    names = list(filter(None, found))
    table = table.holding(table.frame.filter(pl.any_horizontal(pl.col(table.names).is_not_null())))
    if table.frame.height < FEWEST:
        table.refuse(f"has {counted(table.frame.height, 'row')}. A check against people needs at least {FEWEST}.")
    return without_formula_guards(table, names), names


def _with_header(table: Table, names: list[str]) -> Table:
    """For a file that has none, whose first row was taken for one."""
    first = pl.DataFrame([{ROW: -1, **dict(zip(names, table.names, strict=True))}])
    rest = table.frame.select(ROW, *table.names).rename(dict(zip(table.names, names, strict=True)))
    return table.holding(pl.concat([first, rest], how="vertical_relaxed"))


def _words(table: Table, name: str) -> pl.Series:
    words = tidy(table.frame[name])
    table.refuse_rows(words.fill_null("") == "", lambda row: f"{quoted(name)} is empty. Fill it in, or drop the row.")
    return words


def _ratings(table: Table, name: str) -> pl.Series:
    # No scale of ratings runs to thousands, so in 1,625 the comma is the decimal mark.
    commas = table.frame[name].str.contains(",", literal=True).any()
    points = table.frame[name].str.contains(".", literal=True).any()
    values = numbers(table, name, "," if commas and not points else ".")
    table.refuse_rows(
        values.is_null(),
        lambda row: f"{quoted(name)} must be a number, not {quoted(row[name] or '')}. Correct it, or drop the row.",
    )
    low, high = (float(values.quantile(share) or 0) for share in (0.1, 0.9))
    reach = FAR * (high - low) or inf
    table.refuse_rows(
        ~values.is_between(low - reach, high + reach),
        lambda row: f"{row[name]} is far off the scale of the other ratings. If it is a total or a code, drop the row.",
    )
    return values
