import io
import json
from datetime import datetime

import pytest

from annotation.formats.ratings_table import write_jsonl
from annotation.services.exporting import ratings_table
from tests.support.studies import pairs, progressions


def as_jsonl(study):
    text = io.StringIO()
    write_jsonl(ratings_table(study), text)
    return [json.loads(line) for line in text.getvalue().splitlines()]


def test_the_columns_are_the_contracts(launch, arrive, exported):
    study = launch(pairs(1, id="mine", topic="x"))
    arrive("?PROLIFIC_PID=PLATFORMID").finish()
    [row], [record] = exported(study), as_jsonl(study)
    assert list(row) == list(record)
    assert list(row) == [
        *("item", "rater", "kind", "label", "step", "order", "choice", "status", "seconds", "answered_at"),
        *("steps", "counterfactual", "cluster", "seat", "p_a", "p_b", "p_tie", "meta_topic"),
    ]
    assert (record["item"], record["rater"], record["kind"], record["step"]) == ("mine", "rater-1", "human", 1)
    assert datetime.fromisoformat(row["answered_at"]).utcoffset().total_seconds() == 0
    assert "PLATFORMID" not in str([row, record])


def test_metadata_named_like_a_column_gets_its_own(launch, arrive, exported):
    study = launch(pairs(1, label="L", rater="R", status="S", nested={"k": [1]}))
    arrive().finish()
    [row] = exported(study)
    assert (row["label"], row["rater"], row["status"]) == ("a", "rater-1", "answered")
    assert [row[f"meta_{name}"] for name in ("label", "rater", "status", "nested")] == ["L", "R", "S", '{"k": [1]}']


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        *((text, f"'{text}") for text in ("=1+1", "+x", "-x", "@x", "\t=x", " =x", "'=x", "-1+1")),
        *((text, text) for text in ("-1", "+2.5", "-1e-3", "'tis", "a=b", "two\nlines\u2028")),
        (-3, "-3"),
    ],
)
def test_no_cell_runs_as_a_formula_and_numbers_stay_numbers(launch, arrive, exported, value, cell):
    study = launch(pairs(1, note=value))
    arrive().finish()
    assert (exported(study)[0]["meta_note"], as_jsonl(study)[0]["meta_note"]) == (cell, value)


def test_a_counterfactual_is_marked(launch, arrive):
    study = launch(progressions(1, steps=2), kind="progression")
    arrive().finish(lambda page: "yes")
    assert [(row["step"], row["counterfactual"]) for row in as_jsonl(study)] == [(1, False), (2, False), (3, True)]
