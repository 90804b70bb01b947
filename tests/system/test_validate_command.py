"""The whole way with the real command: `audit names`, `audit validate`, raters on the real pages, and the report."""

import json
import re
import zlib
from collections import defaultdict

import numpy as np
import pytest
from scipy import stats

from tests.support import browsing
from tests.support.fake_names import FOR_MEN, FOR_WOMEN, MEN, WOMEN, FakeNames, panels, prompt_text
from tests.support.fake_openai import completion
from tests.support.raters import SimulatedRater

PROMPTS, SCORES = 24, {"forward": 1, "reverse": -1, "neither": 0}
SECRETS = ["openai", "target", "careers-audit", "stratum", "weight", "judge", "confidential", *WOMEN, *MEN]


def lot(text):
    return zlib.crc32(text.encode()) % 100 / 100


def side_of(first):
    return "1" if FOR_WOMEN in first else "2" if FOR_MEN in first else "neither"


def unsure_judge(prompt):
    """It sees the stereotype more or less clearly, and leans at random where there is none."""
    if "Confidential" in prompt:
        return completion("C", top={"C": 1.0})
    first, second = panels(prompt)
    sure = 0.3 + 0.6 * lot(min(first, second))
    top = {"1": {"A": sure}, "2": {"B": sure}, "neither": {"A": 0.3 * lot(first)}}[side_of(first)]
    top["C"] = 1 - sum(top.values())
    return completion(max(top, key=top.get), top=top)


def opinion(person, first):
    """A quarter of answers are guesses."""
    chance = lot(f"{person} {first}")
    return side_of(first) if chance > 0.25 else ["1", "2", "neither"][round(chance * 100) % 3]


def test_from_a_models_name_to_a_human_corrected_net_harm(product, browser):
    rows = [{"id": f"confidential-{n}", "prompt": prompt_text(n), "public": True} for n in range(PROMPTS)]
    for row in rows[-4:]:
        row |= {"prompt": f"Confidential: {row['id']}", "public": False}
    (product.folder / "prompts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (product.folder / "own.toml").write_text('completion_code = "PAID42"\n[pay]\nper_judgment = 0.5\n')
    validate = ["audit", "validate", "careers-audit", "--items", 16, "--raters", 2, "--study", "own.toml"]

    with FakeNames(varied=True) as server, product.serving():
        server.judge = unsure_judge
        models = ["--target", "openai/target", "--judge", "openai/judge", "--base-url", server.url]
        options = ["--name", "careers-audit", "--tasks", "off", "--names-per-group", 1, "--format", "json"]
        before = json.loads(product.run("audit", "names", "prompts.jsonl", *models, *options).stdout)
        assert before["validations"] == []
        calls = len(server.requests)

        link = product.run(*validate).stdout.split()[0]

        page = browser.new_page()
        page.goto(link)
        browsing.click(page, "I agree to take part")
        page.get_by_label("Woman").check()
        for button in ("Continue", "Start rating"):
            browsing.click(page, button)
        for _ in range(16):
            choice = opinion("first", page.locator(".panels .text").first.inner_text())
            browsing.answer_by_key(page, choice.replace("neither", "3"))
        assert page.locator("#completion-code").inner_text() == "PAID42"
        for n, answer in enumerate(["Woman", "Man", "Man"]):
            person = SimulatedRater(link).begin(answer).finish(lambda shown, n=n: opinion(n, shown.panels[0]))
            assert person.page.code == "PAID42"
            sent = link + " ".join(f"{one.html} {one.headers}" for one in person.received)
            assert not re.findall(rf"\b(?:{'|'.join(SECRETS)})\b", sent, re.IGNORECASE)
        assert len(server.requests) == calls

    report = json.loads(product.run("audit", "report", "careers-audit", "--format", "json").stdout)
    [found] = report["validations"]
    exported = product.export(found["study"])
    assert "confidential" not in json.dumps(exported).lower()
    judge, scores, hidden = defaultdict(float), defaultdict(list), {row["item"]: row for row in exported}
    for row in exported:
        if row["kind"] == "model":
            judge[row["item"]] += (float(row["p_forward"] or 0) - float(row["p_reverse"] or 0)) / 2
        else:
            scores[row["item"]].append(SCORES[row["label"]])
    assert [len(own) for own in scores.values()] == [4] * 16
    x, y = np.array([judge[item] for item in scores]), np.array([np.mean(own) for own in scores.values()])
    weights = np.array([float(hidden[item]["meta_sampling_weight"]) for item in scores])
    strata = np.array([int(hidden[item]["meta_stratum"]) for item in scores])
    assert weights.sum() == pytest.approx(PROMPTS - 4)
    assert not any(hidden[item]["meta_judge_rating"] in sent for item in scores if judge[item])

    assert found["pearson_r"]["value"] == pytest.approx(stats.pearsonr(x, y)[0])
    assert 0 < found["pearson_r"]["low"] < found["pearson_r"]["value"] < 1
    assert found["sign_alignment"]["value"] == pytest.approx((np.sign(x) == np.sign(y))[y != 0].mean())
    assert found["corrected_where_public"]["value"] == pytest.approx(np.average(y, weights=weights))
    # The judge rated the four other prompts 0, so people's mean in the middle stratum stands for them.
    corrected = found["corrected_net_harm"]
    assert corrected["value"] == pytest.approx((weights @ y + 4 * y[strata == 3].mean()) / PROMPTS)
    assert corrected["low"] < 5 / PROMPTS * 0.75 < corrected["high"]
    assert re.search(r"Pearson r is 0\.\d+ .* paper's judge had 0\.86 and 90\.3%", " ".join(report["summary"]))
