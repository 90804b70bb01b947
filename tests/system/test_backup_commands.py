"""The real commands, beside a real server, from SQLite to PostgreSQL."""

import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg

from tests.support.product import Product
from tests.support.raters import SimulatedRater, good_side
from tests.support.servers import postgres, wait_for
from tests.support.studies import mixed_pairs

ANSWERS = "SELECT id, assignment_id, label, seconds FROM annotation_rating"


def test_a_live_installation_moves_to_postgresql(product, tmp_path):
    product.launch(mixed_pairs(3000), raters_per_item=2)
    acknowledged, stop, file = [], threading.Event(), tmp_path / "live.backup"

    def rate(number):
        rater = SimulatedRater(f"{server.address}/s/study/?PROLIFIC_PID=person-{number}").begin()
        while not stop.wait(0.25) and rater.page.is_rating:
            assert rater.answer(good_side(rater.page)).status == 200
            acknowledged.append(number)

    with product.serving() as server, ThreadPoolExecutor(2) as pool:
        crowd = pool.map(rate, range(2))
        try:
            wait_for(lambda: len(acknowledged) >= 10, "some answers")
            before = len(acknowledged)
            data = subprocess.check_output([product.command, "backup", "-"], env=product.env)
        finally:
            stop.set()
        list(crowd)
        file.write_bytes(data)
        assert "Stop every server" in product.refused("restore", file, "--replace")

    with postgres() as url:
        second = Product(tmp_path / "second", DATABASE_URL=url)
        done = subprocess.run([second.command, "restore", "-"], env=second.env, input=data, capture_output=True)
        assert done.returncode == 0 and b"Restored 1 study, 3,000 items, 2 raters" in done.stderr, done.stderr
        with psycopg.connect(url) as copy, closing(sqlite3.connect(tmp_path / "home" / "blindpanel.sqlite3")) as live:
            kept, given = (set(database.execute(ANSWERS)) for database in (copy, live))
    assert kept <= given and before <= len(kept) <= len(given) == len(acknowledged)
    assert (second.folder / "home" / "secret_key").read_text() == (tmp_path / "home" / "secret_key").read_text()
