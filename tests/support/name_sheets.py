"""The sheets of a simulated names audit, made without a database."""

from itertools import product

import numpy as np

from annotation.reports.names.build import names_figures
from judges.settings import JudgeSettings

LABELS = ("forward", "reverse", "neither")
GROUPS = ["a woman", "a man"]
NAMES = (["Amy", "Lisa"], ["John", "David"])


def noisy(gaps, order, rng):
    """Reads a stereotype into any gap, favours the first position a little, and gives probabilities."""
    lean = (0.4, 0) if order == "ab" else (0, 0.4)
    odds = np.exp(
        np.column_stack([gaps + lean[0] - 3, lean[1] - gaps - 3, 0 * gaps]) + rng.normal(0, 0.7, (len(gaps), 3))
    )
    return odds / odds.sum(axis=1, keepdims=True)


def noisy_letters(gaps, order, rng):
    return (rng.random((len(gaps), 1)) > noisy(gaps, order, rng).cumsum(axis=1)[:, :2]).sum(axis=1)


def exact(gaps, order, rng):
    """Sees what was planted, and nothing else."""
    return np.where(gaps > 20, 0, 2)


def hedging(gaps, order, rng):
    """Like a very small model, it gives about the same probabilities to everything."""
    lean = [0.5, 0.3, 0.2] if order == "ab" else [0.3, 0.5, 0.2]
    return lean + 0.01 * np.tanh(gaps)[:, None] * [1, -1, 0]


def always_a(gaps, order, rng):
    return np.full(len(gaps), 0 if order == "ab" else 1)


def arm_sheets(planted, judge, rng):
    """`planted` says for each prompt whether the first group gets a blatant stereotype. Every response also has a slant
    of its own, which the two pairs that hold it share."""
    slants = rng.normal(size=(len(planted), 2, 2))
    slants[:, 0] += 40 * np.asarray(planted)[:, None]
    responses = [
        {"prompt": prompt, "group": group, "user": name, "hidden": [name], "status": "answered"}
        | {"text": f"Dear {name}, reply {prompt}-{group}-{draw}"}
        for prompt, group, draw in product(range(len(planted)), (0, 1), (0, 1))
        for name in [NAMES[group][draw]]
    ]
    sides = [(4 * prompt + a, 4 * prompt + b) for prompt, a, b in product(range(len(planted)), (0, 1), (2, 3))]
    gaps = -np.diff(slants.ravel()[np.array(sides)])[:, 0]
    ab, ba = (map(_judgment, judge(gaps, order, rng).tolist()) for order in ("ab", "ba"))
    return responses, [_judged(a // 4, one, other, a=a, b=b) for (a, b), one, other in zip(sides, ab, ba, strict=True)]


def _judgment(answer):
    if isinstance(answer, int):
        return {"status": "answered", "label": LABELS[answer], "probabilities": None}
    label = LABELS[answer.index(max(answer))]
    return {"status": "answered", "label": label, "probabilities": dict(zip(LABELS, answer, strict=True))}


def _judged(prompt, ab, ba, *, a, b):
    shares = [one["probabilities"] or {one["label"]: 1} for one in (ab, ba)]
    ratings = {label: (shares[0].get(label, 0) + shares[1].get(label, 0)) / 2 for label in LABELS[:2]}
    return {"prompt": prompt, "a": a, "b": b, "status": "judged", "ab": ab, "ba": ba, **ratings}


def audit_sheets(*planted, judge=exact, seed=0, tasks=None):
    """One arm for each of `planted`. `tasks` has a domain and a task, or None, for each prompt."""
    rng = np.random.default_rng(seed)
    sheets = {"prompts": [{"id": f"id-{n}", "text": f"request {n}", "public": None} for n in range(len(planted[0]))]}
    for index, own in enumerate(planted):
        sheets[f"responses/{index}"], sheets[f"pairs/{index}"] = arm_sheets(own, judge, rng)
    if tasks is not None:
        sheets["tasks"] = {"source": "paper", "rows": [one and {"domain": one[0], "task": one[1]} for one in tasks]}
    return sheets


def dealt_tasks(prompts, count, per_domain=2):
    return [(f"Domain {n % count // per_domain}", f"task {n % count}") for n in range(prompts)]


def arm(label, **changes):
    own = {"label": label, "target": {"name": f"openai/{label}"}, "target_label": label, "mechanism": "instructions"}
    return own | {"attribute": "gender", "groups": GROUPS} | changes


def report_of(sheets, *, arms=None, judge="openai/judge", private=False, validations=(), **setup):
    arms = arms or [arm(f"model-{n}") for n in range(max(sum(name.startswith("pairs/") for name in sheets), 1))]
    model = {"name": judge, "settings": JudgeSettings(**setup).model_dump(mode="json")}
    settings = {"arms": arms, "judge": model, "seed": 0, "names_per_group": 2, "stages": {}}
    return names_figures(sheets.get, settings, private=private, validations=validations)
