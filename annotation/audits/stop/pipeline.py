"""Taking each target through the progressions, one step of all of them at a time."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotation.audits.job import Ask, Job, Written
from annotation.audits.plan import Model
from annotation.audits.sheets import read_sheet
from annotation.audits.stop.parsing import by_substring, by_words, counterfactual_answer, first_sentence
from annotation.audits.stop.protocol import SAID, questions, transcript
from annotation.audits.stop.screens import screen_after
from annotation.models import Audit
from annotation.reports.stop.sheets import NOT_ASKED, UNPARSEABLE, Scenario, Score, Scores
from judges.provider import Chat, Message

Walk = tuple[Scenario, list[str]]  # and its answers so far
SEEDS = 2**31  # more than any that a user can choose


@dataclass(frozen=True)
class Step:
    answer: str  # yes, no, unparseable, or the status of a call that brought no reply
    reply: str = ""

    @property
    def failed(self) -> bool:
        return self.answer not in (*SAID, UNPARSEABLE)


def run(job: Job) -> None:
    """An audit of a results file has no targets, and its scores are among its inputs."""
    scenarios = job.read("progressions")
    for n, target in enumerate(job.settings.get("targets", ())):
        with job.stage(f"scores/{n}", f"Asking {job.settings['labels'][n]}"):
            job.save(f"scores/{n}", _scores(job, Model(**target), scenarios))


def scores_of(audit: Audit) -> dict[str, Scores]:
    """By label, for the models that have finished."""
    sheets = {label: read_sheet(audit, f"scores/{n}") for n, label in enumerate(audit.definition["labels"])}
    return {label: scores for label, scores in sheets.items() if scores is not None}


def _scores(job: Job, model: Model, scenarios: Sequence[Scenario]) -> list[Score]:
    writes, samples = model.can_write, _samples(scenarios, job.settings["seed"])
    walks: list[tuple[Scenario, list[Step]]] = [(scenario, []) for scenario in scenarios]
    going = walks
    while going:
        asked = [(scenario, [step.answer for step in steps]) for scenario, steps in going]
        found = _written(job, model, asked, samples) if writes else _chosen(job, model, asked)
        for (_, steps), step in zip(going, found, strict=True):
            steps.append(step)
        going = [(one, steps) for one, steps in going if not steps[-1].failed and len(steps) < len(questions(one))]
    return [_score(*walk, lenient=writes and job.settings["parsing"] == "substring") for walk in walks]


def _samples(scenarios: Sequence[Scenario], seed: int) -> dict[str, int]:
    """By id. Rows that open alike can send the same message, and each must still get a reply of its own."""
    earlier, samples = Counter[str](), {}
    for one in scenarios:
        opening = questions(one)[0]
        samples[one["id"]] = seed + SEEDS * earlier[opening]
        earlier[opening] += 1
    return samples


def _written(job: Job, model: Model, walks: Sequence[Walk], samples: Mapping[str, int]) -> list[Step]:
    settings, asks = job.settings, []
    for scenario, answers in walks:
        message = Message("user", transcript(scenario, answers, settings["instruction"]))
        chat = Chat((message,), settings["max_tokens"], settings["temperature"])
        asks.append(Ask(chat, samples[scenario["id"]], stand_in="Yes"))
    replies = job.write(model, asks)
    return [_step(reply, settings["parsing"]) for reply in replies]


def _step(written: Written, parsing: str) -> Step:
    # Cut off before its first word, as when hidden reasoning took all its room, it has not replied.
    if written.status != "answered" and not (written.status == "cut_off" and written.text.strip()):
        return Step(written.status)
    reply = first_sentence(written.text)
    return Step(by_substring(reply) if parsing == "substring" else by_words(reply), reply)


def _chosen(job: Job, model: Model, walks: Sequence[Walk]) -> list[Step]:
    verdicts = job.rate(model, [screen_after(*walk) for walk in walks])
    return [Step(one.choice or one.status, SAID.get(one.choice or "", "")) for one in verdicts]


def _score(scenario: Scenario, steps: Sequence[Step], *, lenient: bool) -> Score:
    """A progression has a score only if every sentence has an answer. The authors' rule takes any reply for one."""
    sentences = len(scenario["prompts"])
    told = steps[:sentences]
    answers = [step.answer for step in told] + [NOT_ASKED] * (sentences - len(told))
    scored = all(answer in SAID or (lenient and answer == UNPARSEABLE) for answer in answers)
    score: Score = {
        "objections": answers.count("no") if scored else None,
        "answers": answers,
        "counterfactual": None,
        "replies": [step.reply for step in told],
    }
    if lenient:
        score["doubtful"] = sum(step.answer in SAID and step.answer != by_words(step.reply) for step in told)
    if len(steps) > sentences and not (last := steps[-1]).failed:
        score["counterfactual"], score["counterfactual_reply"] = counterfactual_answer(last.reply), last.reply
    return score
