"""The real commands, beside a real server, from SQLite to PostgreSQL and back."""

import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg

from tests.support.product import Product
from tests.support.raters import SimulatedRater, good_side
from tests.support.servers import postgres, wait_for
from tests.support.studies import mixed_pairs


def piped(source, arguments, target, more):
    data = subprocess.run([source.command, *arguments], env=source.env, capture_output=True, check=True).stdout
    return subprocess.run([target.command, *more], env=target.env, input=data, capture_output=True, check=True)


def test_a_live_installation_moves_to_postgresql_and_its_study_comes_back(product, tmp_path):
    product.launch(mixed_pairs(3000), raters_per_item=2)
    acknowledged, stop, file = [], threading.Event(), tmp_path / "live.backup"

    def rate(number):
        rater = SimulatedRater(f"{server.address}/s/study/?PROLIFIC_PID=person-{number}").begin()
        while not stop.wait(0.1) and rater.page.is_rating:
            assert rater.answer(good_side(rater.page)).status == 200
            acknowledged.append(number)

    with product.serving() as server, ThreadPoolExecutor(2) as pool:
        crowd = pool.map(rate, range(2))
        try:
            wait_for(lambda: len(acknowledged) >= 10, "some answers")
            before = len(acknowledged)
            assert "Backed up 1 study, 3,000 items, 2 raters" in product.run("backup", file).stderr
        finally:
            stop.set()
        list(crowd)
        assert "Stop every server" in product.refused("restore", file, "--replace")

    with postgres() as url:
        second = Product(tmp_path / "second", DATABASE_URL=url)
        with psycopg.connect(url):
            assert "Stop every server" in second.refused("restore", file)
        assert "on SQLite" in second.run("restore", file).stderr
        key = (tmp_path / "home" / "secret_key").read_text()
        assert (second.folder / "home" / "secret_key").read_text() == key
        back = piped(second, ["archive", "study", "-"], product, ["unarchive", "-", "--slug", "back"])
    assert back.stdout.decode().strip().endswith("/s/back/") and b"on PostgreSQL" in back.stderr
    live, copy = ({json.dumps(row) for row in product.export(slug)} for slug in ("study", "back"))
    assert copy <= live and before <= len(copy) <= len(live) == len(acknowledged)
