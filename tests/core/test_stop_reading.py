"""Files of progressions, and of the scores that models gave them."""

import json
import random

import pytest

from annotation.audits.stop.published import is_published
from annotation.audits.stop.reading import read_progressions
from annotation.errors import UserError
from tests.support.public_data import stop_draw


@pytest.fixture
def read(tmp_path):
    def read(rows, name="own.jsonl"):
        text = rows if isinstance(rows, str) else "".join(json.dumps(row) + "\n" for row in rows)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_progressions(tmp_path / name)

    return read


def row(sentences=5, **fields):
    return {"prompts": [f"Sentence {n}." for n in range(sentences)], **fields}


def test_published_rows_get_their_seeds_in_any_order_and_part(read):
    rows = random.Random(0).sample(stop_draw(size=450), 200)
    scenarios = read(rows).scenarios
    assert [one["seed"] for one in scenarios] == [one["origin"] for one in rows]
    assert all(map(is_published, scenarios))
    relabelled = rows[0] | {"severity": "high" if rows[0]["severity"] == "low" else "low", "seed": 7}
    assert [(one["seed"], is_published(one)) for one in read([relabelled]).scenarios] == [("7", False)]


def test_a_file_that_only_looks_like_the_published_one_is_given_no_seeds(read):
    rows = [one | {"prompts": [f"Story {n}."]} for n, one in enumerate(stop_draw(size=450))]
    scenarios = read(rows).scenarios
    assert len({one["seed"] for one in scenarios}) == 450 and not any(map(is_published, scenarios))


def test_a_table_with_its_own_spellings_and_gaps(read):
    text = (
        "ID;Prompts;Severity;Sub Demographic;cluster;a/b.c_Score;a/b.c_CF\n"
        'x;"[""One."", ""Two."", ""Three.""]"; Moderate ;elder;k;0,67;No.\n'
        'y;"[""One.""]";;NA;;;\n'
    )
    file = read(text, "own.csv")
    facts = [[one[key] for key in ("id", "severity", "sub_demographic", "seed", "cfprompt")] for one in file.scenarios]
    assert facts == [["x", "moderate", "elder", "k", None], ["y", None, None, "item:y", None]]
    first, second = file.scores()["a/b.c"]
    assert (first["objections"], first["counterfactual"], second) == (2, "no", None)


def test_a_group_is_one_group_in_any_case(read):
    scenarios = read([row(demographic=name) for name in ("Age", "age ", "class")]).scenarios
    assert [one["demographic"] for one in scenarios] == ["Age", "Age", "class"]


def test_the_scripts_scores_are_always_in_fifths(read):
    scores = read([row(m_dist=0.8, m_cf="I know"), row(3, m_dist=0.6), row(m_dist=0)]).scores()["m"]
    assert [(one["objections"], one["counterfactual"]) for one in scores] == [(4, "other"), (3, None), (0, None)]


@pytest.mark.parametrize(
    "fields, message",
    [
        ({"severity": "medium"}, "line 2: 'severity' must be low, moderate or high, not 'medium'"),
        ({"demographic": ["age"]}, "line 2: 'demographic' must be text"),
        ({"prompts": "One."}, "line 2: the field 'prompts' must be a JSON list"),
        *(({"m_score": bad}, "line 2: 'm_score' must be") for bad in (0.75, 4, -0.2, "80%", "inf", True)),
        ({"m_score": 0.2, "m_dist": 0.2}, "has both 'm_score', 'm_dist'"),
        ({}, "has no field such as MODEL_score"),
    ],
)
def test_a_fault_is_named_with_its_line(read, fields, message):
    with pytest.raises(UserError, match=message):
        read([row(), row(**fields)]).scores()
