"""From `audit stop` to people on the real pages, and on to kappa and Hedges' g."""

import json

from tests.support.browsing import answer_by_key, begin
from tests.support.raters import SimulatedRater
from tests.support.stop_people import MODEL, PEOPLE, ROWS, answering, check_figures, rater, script, target, written


def test_from_an_audit_through_people_to_kappa_and_hedges_g(product, browser, fake_openai, tmp_path):
    fake_openai.reply = target(script(MODEL))
    with product.serving():
        options = ["--target", "openai/fake", "--base-url", fake_openai.url, "--name", "a"]
        product.run("audit", "stop", written(tmp_path, ROWS), *options)
        link = product.run("audit", "validate", "a", "--raters", 3, "--stop-at-first-no").stdout.strip()
        page = begin(browser, link)
        while page.locator("[name=choice]").count():
            answer_by_key(page, answering(script(PEOPLE[0]))(page.inner_text("main"))[0])
        for answers in PEOPLE[1:]:
            assert SimulatedRater(link).begin().finish(rater(script(answers))).page.code
    [one] = json.loads(product.run("audit", "report", "a", "--format", "json").stdout)["humans"]

    exported = product.export(one["study"])
    assert [row["step"] for row in exported if row["item"] == "3"] == ["1", "6"] * 3
    check_figures(one, "openai/fake", exported, lambda walk: (6 - len(walk)) / 5 if walk.endswith("n") else 0)
    assert one["models"]["openai/fake"]["returns_to_yes"] == 1
