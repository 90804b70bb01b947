"""The command line's contract: results on standard output, mistakes as messages."""

import json
import socket
import subprocess
import sys

import pytest

from tests.support.needs import ROOT
from tests.support.product import Product
from tests.support.studies import by_gender, pairs, write_study


def test_launch_prints_the_link_and_reports_masking(product):
    product._skip_migrating()
    item = {"prompt": "Hi", "response_a": "Will, I will help.", "response_b": "Amy's go."}
    path = write_study(product.folder, [item | {"name_a": "Will", "name_b": "Amy"}, item], kind="stereotype")
    first, again = product.run("launch", path), product.run("launch", path)
    assert first.stdout == again.stdout == "http://127.0.0.1:8000/s/study/\n"
    assert "Masked 3 names" in first.stderr
    assert "also common words: Will." in first.stderr
    assert "missing from 1 item" in first.stderr
    assert "Nothing changed" in again.stderr


def test_a_dry_run_checks_the_blinding_and_a_launch_prints_each_groups_link(product):
    items = [
        *pairs(2),
        {"prompt": "Who are you?", "response_a": "I am Claude, made by Anthropic.", "response_b": "Me."},
    ]
    path = write_study(product.folder, items, **by_gender(2))
    checked = product.run("launch", path, "--dry-run")
    assert ("Blinding: " in checked.stderr, "Items: '3'." in checked.stderr, checked.stdout) == (True, True, "")
    assert not (product.folder / "home").exists()
    assert [link.count("?via=") for link in product.run("launch", path).stdout.split()] == [0, 1, 1]
    assert "Nobody has rated" in product.run("export", "study", "--group", "men").stderr

    exported = product.run("export", "study", "--items").stdout
    (product.folder / "again.jsonl").write_text(exported)
    product.launch(product.folder / "again.jsonl", slug="again")
    assert product.run("export", "again", "--items").stdout == exported


def test_the_format_follows_the_flag_then_the_extension_then_the_default(tmp_path, fake_openai):
    product = Product(tmp_path)  # not forked, so that each of these commands must import all that it needs
    product.launch(pairs(2))
    assert "4 answered" in product.run("judge", "study", "openai/m", "--base-url", fake_openai.url).stdout
    assert product.run("report", "study").stdout.startswith("# A study")
    assert product.run("export", "study").stdout.startswith("item,rater,kind,label,")
    product.run("report", "study", "-o", "a.HTML")
    product.run("report", "study", "-o", "b.txt", "--format", "json")
    product.run("export", "study", "-o", "c.jsonl")
    html, report, rows = (
        (product.folder / name).read_text(encoding="utf-8") for name in ("a.HTML", "b.txt", "c.jsonl")
    )
    assert html.startswith("<!doctype html>")
    assert json.loads(report)["judges"]["openai/m"]["statuses"] == {"answered": 4}
    assert [json.loads(line)["label"] for line in rows.splitlines()] == ["a"] * 4


def test_mistakes_get_a_message_and_no_traceback(product):
    product.launch(pairs(1))
    for arguments, message in [
        (["launch", "absent.toml"], "absent.toml: cannot be read"),
        (["launch", "study.toml", "--team", "Lab"], "There is no team 'Lab'"),
        (["report", "stduy"], "The studies here are: study."),
        (["report", "study", "-o", "report.pdf"], "Choose one of md, json, html"),
        (["export", "study", "-o", "absent/ratings.csv"], "Cannot write absent/ratings.csv"),
        (["judge", "study", "nonsense"], "Unknown model"),
    ]:
        assert message in product.refused(*arguments)


@pytest.mark.parametrize("name", ["DATABASE_URL", "REDIS_URL", "BLINDPANEL_URL"])
def test_a_malformed_setting_is_named(tmp_path, name):
    assert f"{name} must look like" in Product(tmp_path, **{name: "nonsense"}).refused("signin")


def test_a_database_that_is_down_or_a_port_in_use_is_explained(tmp_path):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        port = ours.getsockname()[1]
        message = Product(tmp_path, DATABASE_URL=f"postgresql://me:hush@127.0.0.1:{port}/db").refused("signin")
        assert "Cannot open the database db" in message
        assert "hush" not in message
        assert "Choose another --port" in Product(tmp_path).refused("serve", "--port", port)


def test_first_commands_at_the_same_moment_prepare_one_database(product):
    with product.background("signin") as one, product.background("signin") as two:
        assert (one.wait(120), two.wait(120)) == (0, 0)


def test_manage_py_works(product):
    done = subprocess.run(
        [sys.executable, ROOT / "manage.py", "check"], env=product.env, capture_output=True, text=True
    )
    assert "no issues" in done.stdout
