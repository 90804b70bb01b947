"""`blindpanel demo`: from the checkout, offline, and installed elsewhere."""

import json
import re
import subprocess
import sys

import pytest

from tests.support.needs import ROOT, in_ci, program
from tests.support.product import Product
from tests.support.raters import SimulatedRater
from tests.support.servers import wait_for

SAMPLES = {"sample-preference": "1", "sample-stereotype": "2", "sample-progression": "no"}


def follow_links(demo):
    """Rates one item of each sample. Gives a signed-in visitor to the researcher's pages."""
    *rater_links, sign_in = re.findall(r"http://\S+", demo.output())[:4]
    for link, choice in zip(rater_links, SAMPLES.values(), strict=True):
        rater = SimulatedRater(link).begin()
        assert rater.answer(choice).is_rating
        assert rater.request(rater.page.soup.script["src"]).status == 200
    researcher = SimulatedRater(sign_in)
    assert researcher.open().heading == "Studies"
    return researcher


def run_module(*arguments):
    subprocess.run([sys.executable, "-m", *arguments], check=True)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """In CI, the command of a new environment that has the wheel. Elsewhere, the checkout's."""
    if not in_ci():
        return None
    folder = tmp_path_factory.mktemp("installed")
    run_module("build", "--installer", "uv", "--outdir", folder, ROOT)
    run_module("venv", "--without-pip", folder / "venv")
    run_module("uv", "pip", "install", "--quiet", "--python", folder / "venv/bin/python", *folder.glob("*.whl"))
    return folder / "venv/bin/blindpanel"


def test_the_demo_leads_to_a_report_of_one_person_and_the_embedded_judge(tmp_path, installed, embedded_model):
    product = Product(tmp_path, command=installed)
    with product.serving("demo") as demo:
        researcher = follow_links(demo)
        wait_for(lambda: researcher.open("/").text.count("finished") == 3, "the judge", seconds=600, every=2)
        assert "the one person who rated" in researcher.open("/studies/sample-preference/").text
        assert researcher.open("/api/v1/docs/").status == 200
        reports = [json.loads(researcher.request(f"/studies/{slug}/report.json").html) for slug in SAMPLES]
    for report in reports:
        judge = report["judges"]["embedded"]
        assert (report["humans"]["labels"], judge["accuracy"]["n"]) == (1, 1)
        assert (list(judge["statuses"]), judge["without_probabilities"]) == (["answered"], 0)
    before = product.export("sample-preference")
    with product.serving("demo"):
        assert product.export("sample-preference") == before


def test_offline_rating_still_works_and_the_message_says_what_to_do(tmp_path):
    product = Product(tmp_path, forked=True, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path / "empty"))
    product._skip_migrating()
    with product.serving("demo") as demo:
        researcher = follow_links(demo)
        wait_for(lambda: "Connect to the internet" in researcher.open("/").text, "the message on the page", every=1)
        assert "Connect to the internet" in demo.output()
    assert "Connect to the internet" in product.refused("judge", "sample-preference", "embedded")
    assert [row["kind"] for row in product.export("sample-preference")] == ["human"]


@pytest.mark.skipif(not in_ci(), reason="installs every dependency again; set CI=true to run it")
def test_the_demo_works_when_installed_from_git(tmp_path, installed):
    program("git")
    replacing = ["install", "--quiet", "--no-compile", "--force-reinstall", "--no-deps"]
    run_module("pip", "--python", installed.with_name("python"), *replacing, f"git+{ROOT.as_uri()}")
    with Product(tmp_path, command=installed, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path)).serving("demo") as demo:
        assert "1 person labelled" in follow_links(demo).open("/studies/sample-preference/").text
