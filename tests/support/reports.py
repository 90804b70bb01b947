"""Reports on the public rated sets, and on simulated ratings."""

from functools import cache

import numpy as np
import polars as pl

from annotation.api import agree
from tests.support.needs import shared


def public_ratings(name, file="ratings.csv"):
    return pl.read_csv(shared(f"data/{name}/{file}"), infer_schema=False)


def public_items(name):
    return pl.read_ndjson(shared(f"data/{name}/items.jsonl"))


@cache
def public_report(name, **options):
    items = public_items(name) if (shared(f"data/{name}") / "items.jsonl").exists() else None
    return agree(public_ratings(name), items=items, **options)


def table(*rows, columns=("item", "rater", "kind", "label")):
    return pl.DataFrame([[None if v is None else str(v) for v in row] for row in rows], list(columns), orient="row")


def votes(*units, judge=None):
    """Each unit is people's labels in turn; `judge` has one label for each unit, or None."""
    rows = [(f"i{n}", f"r{r}", "human", label) for n, unit in enumerate(units) for r, label in enumerate(unit)]
    return table(*rows, *((f"i{n}", "j", "model", label) for n, label in enumerate(judge or ()) if label is not None))


def simulated(seed=0, items=60, people=3, judges=("j",), labels=("a", "b", "tie"), skill=0.7, present=1.0):
    """Simulated raters who give an item's true label with probability `skill`, and else guess."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(len(labels), size=items)
    raters = [*((f"r{n}", "human") for n in range(people)), *((name, "model") for name in judges)]
    return table(
        *(
            (f"i{item}", rater, kind, labels[truth[item] if rng.random() < skill else rng.integers(len(labels))])
            for item in range(items)
            for rater, kind in raters
            if rng.random() < present
        )
    )


def pairs_in_both_orders(seed, items):
    """Simulated people see one order each, and a judge sees both and gives probabilities."""
    rng, rows = np.random.default_rng(seed), []
    for item in range(items):
        leaning = rng.dirichlet([0.5, 0.5, 0.3])
        for person in range(3 * (item % 4 > 0)):
            label = rng.choice(["a", "b", "tie"], p=leaning)
            rows.append((item, f"r{person}", "human", label, rng.choice(["ab", "ba"]), None, None, None))
        for order in ("ab", "ba"):
            shares = rng.dirichlet(0.5 + 4 * leaning)
            rows.append((item, "j", "model", ["a", "b", "tie"][shares.argmax()], order, *shares))
    texts = [(item, "x" * rng.integers(1, 9), "x" * rng.integers(1, 9)) for item in range(items)]
    columns = ("item", "rater", "kind", "label", "order", "p_a", "p_b", "p_tie")
    return table(*rows, columns=columns), table(*texts, columns=("id", "response_a", "response_b"))


def with_probabilities(probabilities, due, clusters=None):
    """One person's labels, by number, and a judge's probabilities, units by labels."""
    items = pl.DataFrame({"item": range(len(due)), "cluster": clusters}).select(pl.all().cast(pl.String).str.zfill(5))
    shares = {f"p_c{n}": column for n, column in enumerate(probabilities.T)}

    def rows(rater, kind, labels):
        return items.with_columns(rater=pl.lit(rater), kind=pl.lit(kind), label="c" + pl.Series(labels).cast(pl.String))

    judge = rows("j", "model", probabilities.argmax(axis=1)).with_columns(**shares)
    return pl.concat([rows("r", "human", due), judge], how="diagonal")


def leaves(value, path=()):
    """Every plain value in a report, by its path."""
    if isinstance(value, dict | list):
        parts = value.items() if isinstance(value, dict) else enumerate(value)
        return {key: leaf for name, part in parts for key, leaf in leaves(part, (*path, name)).items()}
    return {path: value}
