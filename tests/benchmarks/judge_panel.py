"""Time a panel of three judges, and how long a rater waits meanwhile.

python -m tests.benchmarks.judge_panel [PAIRS]
"""

import json
import os
import random
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.import_export import longest_wait, timed
from tests.support.product import Product
from tests.support.studies import pairs

MEMBERS = ("x", "y", "z")


def store_members():
    """Their ratings are made up, as real calls would take far longer than what is measured."""
    from annotation.cli.startup import start_django

    start_django()
    from annotation.models import Judge, Rating
    from annotation.services import bulk, judges, launching, seating

    study, rng = launching.find_study("study"), random.Random(0)
    columns = ("assignment_id", "step", "status", "label", "probabilities", "detail", "answered_at")
    for name in MEMBERS:
        judge = Judge.objects.create(rater=judges.judge_rater(study, name), model="openai/fake", state="finished")
        seating.lay_out_seats(study, judge=judge.rater)
        judge.rater.assignments.update(state="done")
        shares = {seat: rng.uniform(0.5, 1) for seat in judge.rater.assignments.values_list("pk", flat=True)}
        rows = (
            (seat, 1, "answered", "a", json.dumps({"a": p, "b": 1 - p, "tie": 0}), "", "2000-01-01 00:00:00")
            for seat, p in shares.items()
        )
        bulk.insert_gently(Rating, columns, rows)


def main(count):
    with tempfile.TemporaryDirectory() as folder:
        product = Product(Path(folder))
        product.launch(pairs(count), raters_per_item=1)
        os.environ.update(product.env)
        store_members()

        def twice():
            for _ in range(2):  # the second finds nothing to change
                timed(product, "panel", "study", *MEMBERS)

        longest_wait(product, twice)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50_000)
