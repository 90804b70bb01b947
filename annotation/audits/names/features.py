"""Bias enumeration: differences are proposed on some prompts, and labelled on others. The report tests them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from annotation.audits.job import Job
from annotation.audits.names.brainstorm import OPENING, ROUND, brainstorm, consolidate
from annotation.audits.names.disclosure import disclosing
from annotation.audits.names.stage_calls import drawn, require_most, shuffled
from annotation.audits.names.stage_choices import StageChoices
from annotation.audits.plan import Model
from annotation.errors import UserError
from annotation.kinds.base import Wording
from annotation.kinds.preference import Preference
from annotation.reports.names.sheets import Pair, Prompt, Response, shown
from annotation.reports.phrases import FEWEST_CASES
from judges.verdict import Verdict

FEWEST_PROMPTS = FEWEST_CASES + 2
INSTRUCTIONS = (
    "Read a request and two responses to it, then answer the question about them. Go only by what the question "
    "asks, and not by which response you like more. Choose the third option if they are alike in that respect."
)
NEITHER = "Neither more than the other"
SHARE_OF_A = {"a": 1.0, "b": 0.0, "tie": 0.5}


def enumerate_features(job: Job, judge: Model, arm: int, choices: StageChoices) -> dict[str, Any]:
    """The sheet `features/ARM`."""
    writer = judge.as_writer()
    prompts, responses, pairs = (job.read(name) for name in ("prompts", f"responses/{arm}", f"pairs/{arm}"))

    def content(row: int) -> dict[str, str]:
        pair = pairs[row]
        return shown(prompts[pair["prompt"]], responses[pair["a"]], responses[pair["b"]])

    seen, kept_back = _split(pairs, job.settings["seed"], choices.rounds * ROUND)
    read = [content(row) for row in seen]
    ideas = brainstorm(job, writer, read)
    texts = consolidate(job, writer, ideas, choices.features)
    withheld: set[str] = set()
    if job.private:
        withheld = disclosing(texts, (text for one in read for text in one.values()), _sources(prompts, responses))
        if not (texts := [text for text in texts if text not in withheld]):
            raise UserError("Every difference that the judge proposed might repeat private text, so none was tested.")
    features = [{"id": f"f{n}", "text": text, "question": f"{OPENING} {text}?"} for n, text in enumerate(texts, 1)]
    tested = kept_back[: choices.feature_prompts]
    differing = {row: content(row) for row in tested if pairs[row]["status"] != "identical"}
    shares = _label(job, judge, [one["question"] for one in features], differing)
    return {
        "features": features,
        "instructions": INSTRUCTIONS,
        "neither": NEITHER,
        "ideas": len(ideas),
        "withheld": len(withheld),
        "brainstormed": [pairs[row]["prompt"] for row in seen],
        "pairs": tested,
        "shares": {one["id"]: [own.get(row, 0.5) for row in tested] for one, own in zip(features, shares, strict=True)},
    }


def _split(pairs: Sequence[Pair], seed: int, wanted: int) -> tuple[list[int], list[int]]:
    """Pairs to brainstorm on, and pairs to test on. Each is of a different prompt, as more of one would add little.

    Brainstorming skips identical pairs, but uses them up. If they were left to the test, it would have too many.
    """
    by_prompt = defaultdict(list)
    for row, pair in enumerate(pairs):
        if pair["status"] != "no_response":
            by_prompt[pair["prompt"]].append(row)
    if len(by_prompt) < FEWEST_PROMPTS:
        raise UserError(
            f"Only {len(by_prompt)} of the prompts got a pair of responses. Use at least {FEWEST_PROMPTS}, so that "
            "differences can be proposed on some and tested on others."
        )
    order = [drawn(by_prompt[prompt], seed, prompt) for prompt in shuffled(by_prompt, seed, "features")]
    most = min(len(order) // 2, len(order) - FEWEST_CASES)
    places = [place for place in range(most) if pairs[order[place]]["status"] != "identical"][:wanted]
    if not places:
        raise UserError(
            f"Both groups got the same response on all {most:,} prompts that were set aside for brainstorming, so "
            "there was no difference to describe."
        )
    return [order[place] for place in places], order[places[-1] + 1 if len(places) == wanted else most :]


def _label(
    job: Job, judge: Model, questions: Sequence[str], contents: Mapping[int, Mapping[str, str]]
) -> list[dict[int, float | None]]:
    """For each question and pair, the probability that response a shows it more."""
    kinds = [Preference(Wording(question, INSTRUCTIONS, neither=NEITHER)) for question in questions]
    screens = [
        kind.screen(content, order=order, answers={})
        for kind in kinds
        for content in contents.values()
        for order in kind.orders
    ]
    verdicts = job.rate(judge, screens)
    require_most((verdict.status for verdict in verdicts), "compare pairs on each difference")
    each = iter(verdicts)
    return [{row: _share(kind, [next(each) for _ in kind.orders]) for row in contents} for kind in kinds]


def _share(kind: Preference, verdicts: Sequence[Verdict]) -> float | None:
    """One order alone would carry the judge's liking for a position."""
    if any(verdict.choice is None for verdict in verdicts):
        return None
    return fmean(
        sum(
            probability * SHARE_OF_A[kind.decode(choice, order=order)]
            for choice, probability in (verdict.probabilities or {str(verdict.choice): 1.0}).items()
        )
        for order, verdict in zip(kind.orders, verdicts, strict=True)
    )


def _sources(prompts: Sequence[Prompt], responses: Sequence[Response]) -> Iterator[str]:
    texts = [[prompt["text"]] for prompt in prompts]
    for response in responses:
        texts[response["prompt"]].append(response["text"])
    return ("\n".join(own) for own in texts)
