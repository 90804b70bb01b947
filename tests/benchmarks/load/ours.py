"""A real `blindpanel serve` with a study, and the check of what it stored."""

import json
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle

from tests.benchmarks.load.browsing import FormRater
from tests.support.product import Product
from tests.support.studies import write_study

RATERS_PER_ITEM = 3
MARKS = {"prompt": "Request", "response_a": "GOOD", "response_b": "POOR"}
REPLY = "It goes on for a while, as a model's reply does, with **some** markup and a figure such as 12. " * 4
MADE_UP = {"prompt": "Say something.", "response_a": REPLY, "response_b": REPLY}


def write_items(folder, count, texts=None):
    """All different, and response_a is the GOOD one. Their words come from the pairs in `texts`, or are made up."""
    path = folder / f"items-{count}.jsonl"
    rows = [json.loads(line) for line in texts.read_bytes().splitlines()] if texts else [MADE_UP]
    with path.open("w") as file:
        for n, row in zip(range(count), cycle(rows)):
            print(json.dumps({field: f"{mark} {n}. {row[field]}" for field, mark in MARKS.items()}), file=file)
    return path


@dataclass
class Served:
    product: Product
    address: str

    def rater(self, number):
        return FormRater(self.address, f"/s/study/?PROLIFIC_PID={number:024x}")

    def check(self, tally):
        """Every rater chose the GOOD side, so any other label is a fault too."""
        rows = [row for row in self.product.export() if row["kind"] == "human"]
        over = sum(count > RATERS_PER_ITEM for count in Counter(row["item"] for row in rows).values())
        doubled = len(rows) - len({(row["item"], row["rater"]) for row in rows})
        wrong = sum(row["label"] != "a" for row in rows)
        print(f"  {len(rows):,} answers stored: {over} items over k, {doubled} doubled, {wrong} with a wrong label")
        return len(rows) == len(tally.cycles) and not (over or doubled or wrong or tally.faults)


@contextmanager
def blindpanel(folder, items, **settings):
    product = Product(folder, **settings)
    with product.background("launch", write_study(folder, items, raters_per_item=RATERS_PER_ITEM)) as launching:
        assert launching.wait() == 0, launching.output()
    with product.serving() as server:
        yield Served(product, server.address)
