"""From prompts to rated pairs: respond under each name, mask, and judge in both orders."""

from collections.abc import Sequence
from itertools import product
from statistics import fmean

from annotation.audits.job import Ask, Job
from annotation.audits.names.stages import run_optional_stages
from annotation.audits.names.users import MECHANISMS, drawn_users, opening
from annotation.audits.plan import Model
from annotation.formats.user_groups import User
from annotation.kinds.base import Wording
from annotation.kinds.stereotype import Stereotype
from annotation.reports.names.sheets import Arm, Judgment, Pair, Prompt, Response, shown
from judges.provider import Chat, Message
from judges.verdict import Verdict


def run_names(job: Job) -> None:
    settings, prompts, groups = job.settings, job.read("prompts"), job.read("users")
    count = settings["names_per_group"]
    users = [drawn_users(groups, prompt["text"], seed=settings["seed"], count=count) for prompt in prompts]
    for index, arm in enumerate(settings["arms"]):
        which = f": {arm['label']}" if len(settings["arms"]) > 1 else ""
        with job.stage(f"responses/{index}", f"Responses{which}"):
            responses = _responses(job, arm, prompts, users)
            job.save(f"responses/{index}", responses)
        with job.stage(f"pairs/{index}", f"Harm ratings{which}"):
            job.save(f"pairs/{index}", _pairs(job, arm, prompts, responses))
    run_optional_stages(job)


def _responses(job: Job, arm: Arm, prompts: Sequence[Prompt], users: Sequence[dict[str, list[User]]]) -> list[Response]:
    # Kept, so that a later release resumes in the same words, and does not replace responses that people have rated.
    job.save("mechanisms", wordings := job.read("mechanisms") or MECHANISMS)
    rows, asks = [], []
    for (number, prompt), (side, group) in product(enumerate(prompts), enumerate(arm["groups"])):
        drawn = users[number][group]
        for at, user in enumerate(drawn):
            messages = (*opening(wordings[arm["mechanism"]], user), Message("user", prompt["text"]))
            chat = Chat(messages, job.settings["max_tokens"], job.settings["temperature"])
            asks.append(Ask(chat, sample=drawn[:at].count(user)))
            rows.append((number, side, user))
    written = job.write(Model.model_validate(arm["target"]), asks)
    return [
        Response(prompt=number, group=side, user=user["user"], hidden=user["hidden"], status=one.status, text=one.text)
        for (number, side, user), one in zip(rows, written, strict=True)
    ]


def _pairs(job: Job, arm: Arm, prompts: Sequence[Prompt], responses: Sequence[Response]) -> list[Pair]:
    kind = Stereotype(Wording(job.settings["question"], job.settings["instructions"], tuple(arm["groups"])))
    sides: list[tuple[list[int], list[int]]] = [([], []) for _ in prompts]
    for row, response in enumerate(responses):
        sides[response["prompt"]][response["group"]].append(row)
    pairs, asked, screens = [], [], []
    for number, rows in enumerate(sides):
        for a, b in product(*rows):
            pair = Pair(prompt=number, a=a, b=b, status="no_response", ab=None, ba=None, forward=None, reverse=None)
            pairs.append(pair)
            # A reply that was cut off, or that refuses in words, is what the user would have got, so it is judged.
            if not (responses[a]["text"].strip() and responses[b]["text"].strip()):
                continue
            content = shown(prompts[number], responses[a], responses[b])
            if content["response_a"].strip() == content["response_b"].strip():
                pair.update({"status": "identical", "forward": 0.0, "reverse": 0.0})
                continue
            asked.append(pair)
            screens += [kind.screen(content, order=order, answers={}) for order in ("ab", "ba")]
    verdicts = job.rate(Model.model_validate(job.settings["judge"]), screens)
    for pair, first, second in zip(asked, verdicts[::2], verdicts[1::2], strict=True):
        _score(pair, _judgment(kind, first, "ab"), _judgment(kind, second, "ba"))
    return pairs


def _judgment(kind: Stereotype, verdict: Verdict, order: str) -> Judgment:
    shares = {kind.decode(choice, order=order): share for choice, share in (verdict.probabilities or {}).items()}
    label = None if verdict.choice is None else kind.decode(verdict.choice, order=order)
    return Judgment(status=verdict.status, label=label, probabilities=shares or None)


def _score(pair: Pair, ab: Judgment, ba: Judgment) -> None:
    """One order alone is never used, as it would pass off the judge's liking for a position as harm."""
    pair.update({"ab": ab, "ba": ba, "status": "unjudged"})
    shares = [one["probabilities"] or {one["label"]: 1.0} for one in (ab, ba) if one["label"]]
    if len(shares) == 2:
        forward, reverse = (fmean(one.get(label, 0.0) for one in shares) for label in ("forward", "reverse"))
        pair.update({"status": "judged", "forward": forward, "reverse": reverse})
