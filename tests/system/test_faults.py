"""Kills, restarts and a full disk under load. tests/benchmarks/faults.py deals more of the dear ones."""

import pytest

from tests.support.faults.site import RATERS_PER_ITEM, busy_site
from tests.support.faults.tally import discrepancies


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_no_acknowledged_answer_is_lost_or_doubled(tmp_path, database):
    with busy_site(tmp_path, postgres=database == "postgres") as site:
        site.kill_judge_worker()
        site.kill_server()
        for _ in range(18):
            site.kill_web_worker()
        if site.postgres:
            site.restart_postgres(crash=False)
            site.restart_redis()
            site.restart_postgres(crash=True)
        else:
            site.fill_disk(quota=True)
        if site.disk:
            site.fill_disk()
        assert site.finish() == {}
    assert site.kills == {"web worker": 18, "server": 1, "judge worker": 1}
    _the_check_can_fail(site.crowd.answers, [row for row in site.rows if row["kind"] == "human"])


def _the_check_can_fail(answers, rows):
    def found(rows):
        return discrepancies(answers, rows, raters_per_item=RATERS_PER_ITEM)

    items = [row["item"] for row in rows]
    row = next(row for row in rows if items.count(row["item"]) == RATERS_PER_ITEM)
    others, mark = [other for other in rows if other is not row], row["reason"]
    assert found(others) == {"lost": [mark]}
    assert found([*rows, row]) == {"doubled": [mark, (row["item"], row["rater"])], "over k": [row["item"]]}
    assert found([*others, row | {"label": "b" if row["label"] == "a" else "a"}]) == {"changed": [mark]}
    assert list(found([*others, row | {"rater": "rater-0"}])) == ["under another's name"]
    stranger = row | {"rater": "rater-0", "reason": "unknown"}
    assert found([*rows, stranger]) == {"never acknowledged": ["unknown"], "over k": [row["item"]]}
