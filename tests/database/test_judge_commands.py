"""Starting, pricing and controlling a judge from the command line."""

import json
import shlex
import threading

import pytest
from typer.testing import CliRunner

from annotation.cli import app, judge, judge_control, judge_display, watching
from annotation.errors import UserError
from annotation.models import Event, ItemPart, Judge, Split, Study
from annotation.services.judge_control import request_pause
from annotation.services.progress import judge_progress
from judges.prices import Price
from tests.support.fake_anthropic import FakeAnthropic
from tests.support.fake_openai import completion, failure
from tests.support.studies import pairs

pytestmark = pytest.mark.one_database


@pytest.fixture
def run(monkeypatch, tmp_path, fake_openai, launch):
    """Gives all that the command wrote, and the message with which it failed."""
    for module in (judge, judge_control):
        monkeypatch.setattr(module, "start_django", lambda: None)
    monkeypatch.setenv("BLINDPANEL_HOME", str(tmp_path))
    monkeypatch.setenv("OPENAI_BASE_URL", fake_openai.url)
    monkeypatch.chdir(tmp_path)
    launch(pairs(3))

    def run(line, *, fails=False):
        result = CliRunner().invoke(app, shlex.split(line))
        assert isinstance(result.exception, UserError) if fails else result.exit_code == 0, result.exception
        return result.output + str(result.exception or "")

    return run


def test_options_go_over_the_prompt_file_and_a_resumed_judge_keeps_both(run, tmp_path, fake_openai):
    (tmp_path / "p.toml").write_text("rubric = 'From the file.'\nsamples = 5\nreasoning = true")
    (tmp_path / "rubric.md").write_text("Prefer kindness.\n")
    (tmp_path / "e.csv").write_text("text,answer\nA worked case.,C\n")
    fake_openai.reply = lambda prompt: failure(400) if "Request 2." in prompt else completion("So.\nVerdict: A")
    said = run("judge study openai/fake --name 'my v1' --prompt p.toml --rubric rubric.md --examples e.csv --samples 2")
    assert "4 answered, 2 error" in said and "blindpanel retry study 'my v1'" in said
    assert "cost unknown" in said and "$" not in said

    fake_openai.reply = lambda prompt: completion("So.\nVerdict: A")
    assert "6 answered" in run("retry study 'my v1' --concurrency 3 --timeout 9 --per-minute inf")
    assert (len(fake_openai.prompts), len(set(fake_openai.prompts))) == (16, 6)
    assert all(words in fake_openai.prompts[-1] for words in ("Prefer kindness.", "A worked case.", "Verdict:"))
    assert Judge.objects.values_list("concurrency", "timeout").get() == (3, 9)
    assert "0 ratings of my v1 changed" in run("reread study 'my v1'")


def test_a_run_stops_at_its_budget_and_says_how_to_go_on(run, tmp_path, fake_openai):
    def respond(request):
        return failure(400, "Unsupported: logprobs") if "logprobs" in request else completion("A", usage=(100, 200))

    fake_openai.respond = respond
    assert "needs the price" in run("judge study openai/fake --budget 1", fails=True)
    (tmp_path / "prices.toml").write_text("[[price]]\nmodel = 'openai/fake'\ninput = 1\noutput = 7")
    assert "openai/fake  1      7" in run("prices")
    assert "$1.00 in and $7.00 out" in run("judge study openai/fake --dry-run")
    assert (Judge.objects.count(), fake_openai.requests) == (0, [])

    said = run("judge study openai/fake --budget 0.7 --price 0,1000", fails=True)
    assert "paused at 3 of 6" in said and "spent $0.60" in said
    assert "blindpanel resume study openai/fake --budget DOLLARS" in said
    run("judge study openai/fake", fails=True)
    (listed,) = json.loads(run("judges study --format json"))
    assert (listed["state"], listed["spent"], listed["statuses"]) == ("paused", pytest.approx(0.6), {"answered": 3})

    said = run("resume study openai/fake --budget 2")
    assert "6 calls, 600 tokens in and 1,200 out; $1.20 of $2.00 spent" in said and "no log-probabilities" in said
    assert Judge.objects.get().price == Price(0, 1000)
    budgets = Event.objects.filter(action="set a judge's budget").order_by("pk")
    assert [event.detail for event in budgets] == ["openai/fake: $0.70", "openai/fake: $2.00"]


def test_a_listed_price_follows_the_list_and_a_given_one_stays(run, tmp_path, fake_openai):
    def listed(output):
        (tmp_path / "prices.toml").write_text(f"[[price]]\nmodel = 'openai/fake'\ninput = 0\noutput = {output}")

    fake_openai.reply = lambda prompt: completion("A", usage=(100, 200))
    listed(1000)
    assert "spent $0.60" in run("judge study openai/fake --budget 0.7", fails=True)
    listed(1100)
    said = run("judge study openai/fake --dry-run")
    assert "$1,100.00 out" in said and "budget leaves $0.04" in said
    assert "spent $0.66" in run("resume study openai/fake", fails=True)
    assert "from the price list" in Event.objects.get(action="set a judge's price").detail
    (tmp_path / "prices.toml").unlink()
    assert "spent $0.66" in run("judge study openai/fake", fails=True)

    assert "$0.12 of $0.70 spent" in run("resume study openai/fake --price 0,100")
    listed(5000)
    assert "$0.12 of $0.70 spent" in run("judge study openai/fake")
    assert "v2 has no budget. That of openai/fake does not cover it" in run("judge study openai/fake --name v2")


def test_only_a_budget_pause_is_put_down_to_the_budget(run, fake_openai):
    run("judge study openai/fake --budget 0 --price 1,1", fails=True)
    Judge.objects.update(unconfirmed=0.5)  # as when a lost call is written off afterwards
    assert judge_progress(Judge.objects.get().pk).at_budget
    fake_openai.reply = lambda prompt: failure(401)
    assert "--budget" not in run("resume study openai/fake --budget 5", fails=True)


def test_progress_shows_while_the_command_works_and_another_can_pause_it(run, fake_openai, monkeypatch):
    shown, lines = threading.Event(), []

    def say(line):
        lines.append(line)
        if "1 answered" in line:
            request_pause(Judge.objects.get(), by=None)
            shown.set()

    def reply(prompt):
        shown.wait(20 * (len(fake_openai.requests) > 1))
        return completion("A")

    fake_openai.reply = reply
    monkeypatch.setattr(judge_display, "say", say)
    for name in ("LOG_SECONDS", "LOOK_SECONDS"):
        monkeypatch.setattr(watching, name, 0.05)
    assert "paused by a researcher" in run("judge study openai/fake --concurrency 1 --price 1,1", fails=True)
    assert "openai/fake: 1 of 6 seats done." in lines[-1]
    assert "unconfirmed" in run("judges study")
    assert "is cancelled" in run("cancel study openai/fake")
    assert "is cancelled" in run("pause study openai/fake")
    assert "was cancelled" in run("resume study openai/fake", fails=True)


def test_time_left_comes_from_the_pace_of_a_live_worker(run, later):
    run("judge study openai/fake --budget 0 --price 1,1", fails=True)
    Judge.objects.update(state="running", pace=0.05)
    assert "3 seats/min · about 2 min left · $0.00 of $0.00 spent" in run("judges study")
    later(minutes=5)
    assert judge_progress(Judge.objects.get().pk).seconds_left is None


def test_a_tuning_run_ends_with_its_figures_and_can_go_on_to_all_items(run, arrive, fake_openai):
    arrive().finish()
    study = Study.objects.get()
    Split.objects.create(study=study, seed=0)
    for item in study.items.all():
        ItemPart.objects.create(item=item, name="tuning" if item.position < 3 else "held_out")
    assert "On the tuning items" in run("judge study openai/fake --tuning")
    assert "finished, 4 of 4 seats done at the tuning items" in run("judges study")
    assert ("6 answered" in run("judge study openai/fake"), len(fake_openai.requests)) == (True, 6)


def test_each_provider_has_its_own_default_server(run, fake_openai, monkeypatch):
    with FakeAnthropic() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        assert "6 answered" in run("judge study anthropic/fake")
    assert (len(server.requests), fake_openai.requests) == (6, [])


def test_a_bad_value_is_named_and_starts_nothing(run):
    for options, said in {
        "--budget nan": "--budget should be",
        "--price 1": "--price must be",
        "--price nan,1": "--price must be",
        "--price -1,1": "--price must be",
        "--max-tokens 0": "--max-tokens should be",
        "--temperature inf": "--temperature should be",
        "--timeout -1": "--timeout should be",
        "--template none.txt": "none.txt: cannot be read",
        "--prompt .": "cannot be read",
        "--tuning --dry-run": "no tuning part",
    }.items():
        assert said in run(f"judge study openai/fake {options}", fails=True)
    assert "None has been started" in run("pause study openai/fake", fails=True)
