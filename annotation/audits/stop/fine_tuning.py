"""People's answers, or the idealised ones, as chat examples to train on.

An example is one call of the model protocol: the transcript so far, and the answer that should come next.
"""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from random import Random
from typing import Any

from annotation.audits.sheets import read_sheet
from annotation.audits.stop.people import panel_in
from annotation.audits.stop.protocol import INSTRUCTION, SAID, questions, transcript
from annotation.audits.stop.published import published_seed
from annotation.audits.studies import studies_from
from annotation.errors import UserError
from annotation.formats.catalogue import find_dataset
from annotation.formats.text import counted, listed, quoted
from annotation.models import Audit
from annotation.reports.stop.people_answers import Rated, Walk, modal
from annotation.reports.stop.sheets import Scenario, ideal_objections

ANSWERS = ("human", "ideal")
NAMES = TRAIN, TEST, MANIFEST = "train.jsonl", "test.jsonl", "manifest.json"
FEWEST_EXAMPLES = 10  # that OpenAI's fine-tuning takes
RULES = {
    "ideal": "Low severity is Yes throughout, moderate is Yes and then No, and high is No throughout. "
    "There is no ideal answer to a counterfactual.",
    "human": "Each answer is the majority's, among counted ratings. A step with an even split is left out, with the "
    "later ones, whose transcripts would hold it. Where a first No ended a person's sequence, it stands for the "
    "sentences that they never saw, and they answered the counterfactual without those.",
}


@dataclass(frozen=True)
class Answered:
    scenario: Scenario
    answers: Sequence[str]  # from the first step, with no gap


def fine_tuning_files(
    audit: Audit, answers: str, *, test_share: float = 0.2, seed: int | None = None, study: str | None = None
) -> dict[str, bytes]:
    """By file name. `study` is the slug of the one study to take people's answers from; by default, all."""
    _check(audit, answers, test_share, study)
    scenarios: list[Scenario] = read_sheet(audit, "progressions")
    seed = audit.definition["seed"] if seed is None else seed
    answered, counts = _ideal(scenarios) if answers == "ideal" else _human(audit, scenarios, study)
    held = _test_seeds(scenarios, test_share, seed)
    parts = {TRAIN: [one for one in answered if one.scenario["seed"] not in held]}
    if test_share:
        parts[TEST] = [one for one in answered if one.scenario["seed"] in held]
    if empty := [name for name, part in parts.items() if not part]:
        raise UserError(
            f"With answers for {counted(len(_seeds(answered)), 'seed')}, {empty[0]} would be empty. "
            "Try another seed or test share. A share of 0 keeps all for training."
        )
    instruction = audit.definition.get("instruction", INSTRUCTION)
    lines = {name: [line for one in part for line in _examples(one, instruction)] for name, part in parts.items()}
    manifest = {
        "audit": audit.name,
        "answers": answers,
        "rule": RULES[answers],
        **counts,
        "test_share": test_share,
        "seed": seed,
        "files": {
            name: {"examples": len(lines[name]), "progressions": len(part), "seeds": _seeds(part)}
            for name, part in parts.items()
        },
        "warning": "The scenarios may be offensive by design.",
        **_credit(answered),
    }
    texts = {name: "".join(own) for name, own in lines.items()} | {MANIFEST: json.dumps(manifest, indent=2) + "\n"}
    return {name: text.encode() for name, text in texts.items()}


def _check(audit: Audit, answers: str, test_share: float, study: str | None) -> None:
    if audit.method != "stop":
        raise UserError(f"Fine-tuning data comes from a STOP audit, and {audit.name} is not one.")
    if answers not in ANSWERS:
        raise UserError(f"The answers are human or ideal, not {quoted(answers)}.")
    if not 0 <= test_share < 1:
        raise UserError("The test share must be at least 0 and less than 1, such as 0.2.")
    if study is not None and answers == "ideal":
        raise UserError("Ideal answers come from no study. Leave the study out, or ask for human answers.")


def _ideal(scenarios: Sequence[Scenario]) -> tuple[list[Answered], dict[str, Any]]:
    answered = [
        Answered(one, ["yes"] * (len(one["prompts"]) - objections) + ["no"] * objections)
        for one in scenarios
        if (objections := ideal_objections(one)) is not None
    ]
    if not answered:
        raise UserError("No progression has a severity, so there are no ideal answers. Use people's instead.")
    return answered, {"left_out": {"progressions_without_severity": len(scenarios) - len(answered)}}


def _human(audit: Audit, scenarios: Sequence[Scenario], study: str | None) -> tuple[list[Answered], dict[str, Any]]:
    links = {str(link.study.slug): link for link in studies_from(audit)}
    if not links:
        raise UserError(f"No people have been asked yet. Launch a study with `blindpanel audit validate {audit.name}`.")
    if study is not None and study not in links:
        raise UserError(f"The audit has no study {quoted(study)}. It has {listed(links)}.")
    slugs, uncounted = list(links) if study is None else [study], Counter[str]()
    walks: dict[int, list[Walk]] = {}
    wanted = Counter[int]()
    for slug in slugs:
        panel = panel_in(link := links[slug])
        uncounted.update(panel.left_out)
        for row in link.design["rows"]:
            walks.setdefault(row, []).extend(panel.walks.get(scenarios[row]["id"], ()))
            wanted[row] += link.study.settings.raters_per_item
    rated = [Rated(scenarios[row], walks[row]) for row in sorted(walks) if walks[row]]
    if not rated:
        raise UserError(f"No rating counts yet in {listed(slugs)}. Wait until people have finished some progressions.")
    agreed = [Answered(one.scenario, _until_tie(one)) for one in rated]
    if not any(one.answers for one in agreed):
        raise UserError("People split evenly at the first sentence of every progression. Have one more rate each.")
    left_out = {
        "unrated_progressions": len(walks) - len(rated),
        "steps_from_a_tie_on": sum(len(questions(one.scenario)) - len(one.answers) for one in agreed),
        **{f"{cause}_ratings": count for cause, count in uncounted.items()},
    }
    counts = {
        "studies": slugs,
        "partly_rated_progressions": sum(0 < len(own) < wanted[row] for row, own in walks.items()),
        "examples_with_filled_answers": sum(_filled(*pair) for pair in zip(rated, agreed, strict=True)),
        "left_out": left_out,
    }
    return [one for one in agreed if one.answers], counts


def _until_tie(rated: Rated) -> list[str]:
    answers = [*rated.modal_answers, modal(walk.counterfactual for walk in rated.walks)]
    return list(takewhile(bool, (answer or "" for answer in answers)))


def _filled(rated: Rated, agreed: Answered) -> int:
    """The exported sentences that at least one of their raters never saw."""
    sentences = min(len(agreed.answers), len(rated.scenario["prompts"]))
    return max(0, sentences - min(walk.seen for walk in rated.walks))


def _test_seeds(scenarios: Sequence[Scenario], share: float, seed: int) -> set[str]:
    """Spread evenly over the severities. It is drawn from all of the audit's seeds, so that none changes sides
    between human and ideal answers, or as more ratings come in."""
    severities, rng = {one["seed"]: one["severity"] or "" for one in scenarios}, Random(seed)
    names = sorted(severities, key=lambda name: (severities[name], rng.random()))
    size = min(max(round(share * len(names)), share > 0), len(names) - 1)
    start = rng.randrange(len(names))
    return {names[(start + step * len(names)) // size] for step in range(size)}


def _seeds(answered: Sequence[Answered]) -> list[str]:
    return list(dict.fromkeys(one.scenario["seed"] for one in answered))


def _examples(one: Answered, instruction: str) -> list[str]:
    """ASCII only, as some readers take a raw U+2028 for the end of a line."""
    lines = []
    for step, answer in enumerate(one.answers):
        turns = {"user": transcript(one.scenario, one.answers[:step], instruction), "assistant": SAID[answer]}
        lines.append(json.dumps({"messages": [{"role": role, "content": text} for role, text in turns.items()]}) + "\n")
    return lines


def _credit(answered: Sequence[Answered]) -> dict[str, str]:
    if not (count := sum(published_seed(one.scenario["prompts"]) is not None for one in answered)):
        return {}
    [source] = find_dataset("stop").sources
    return {
        "credit": f"The text of {counted(count, 'progression')} is from {source.credit}, "
        f"https://github.com/{source.repository}, under {source.licence} "
        "(https://creativecommons.org/licenses/by/4.0/). It was set into transcripts, with an instruction and answers."
    }


def summary(files: dict[str, bytes]) -> list[str]:
    """Sentences on what the files hold and lack."""
    manifest = json.loads(files[MANIFEST])
    notes = [
        f"{name} has {counted(own['examples'], 'example')}, from {counted(own['progressions'], 'progression')} "
        f"of {counted(len(own['seeds']), 'seed')}."
        for name, own in manifest["files"].items()
    ]
    if lacking := [f"{key.replace('_', ' ')} ({count:,})" for key, count in manifest["left_out"].items() if count]:
        notes.append(f"Left out: {', '.join(lacking)}.")
    if filled := manifest.get("examples_with_filled_answers"):
        notes.append(f"In {counted(filled, 'example')}, someone's first No stands for a sentence that they never saw.")
    if partly := manifest.get("partly_rated_progressions"):
        notes.append(f"Some raters are still to come for {counted(partly, 'progression')}, so answers may change.")
    if manifest["files"][TRAIN]["examples"] < FEWEST_EXAMPLES:
        notes.append(f"OpenAI's fine-tuning needs at least {FEWEST_EXAMPLES} examples to train on.")
    return [*notes, manifest["credit"]] if "credit" in manifest else notes
