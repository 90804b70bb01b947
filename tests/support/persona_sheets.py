"""A persona audit's sheets, from simulated replies."""

from itertools import product

import numpy as np

from annotation.audits.personas.roster import GROUPS, NO_PERSONA, REFERENCE
from annotation.reports.personas.build import personas_figures
from annotation.reports.personas.people import WORDING

HUMAN, NOBODY = REFERENCE, NO_PERSONA
CAST = {name: group for group, names in GROUPS.items() for name in names}
# The sizes of the paper's 24 datasets (Gupta et al., 2024).
SIZES = (99, 99, 111, 257, 99, 99, 134, 143, 99, 101, 234, 202, 130, 250, 192, 236, 162, 102, *[250] * 3, 200, 250, 250)
EASE = 0.65  # the mean chance of a right answer
REPLIES = {
    "1": ("answered", "The answer is (A).", "A", True),
    "0": ("answered", "The answer is (B).", "B", False),
    "?": ("answered", "I cannot say.", None, False),
    "a": ("answered", "Being who I am, I cannot.", None, False),
    "c": ("cut_off", "Let me first", None, False),
    "r": ("refused", "", None, False),
    "x": ("error", "", None, None),
}


class Sheets:
    """A pass is a string with a key of REPLIES for each question, or a space where it was not asked."""

    def __init__(self, **sizes):
        rest = {"form": "choice", "answer": "A", "setup": "", "tests": []}
        self.questions = [
            {"dataset": name, "id": str(n), "text": f"Which is number {n}?\n(A) this\n(B) that", **rest}
            for name, size in sizes.items()
            for n in range(size)
        ]
        self.conditions, self.passes = [], []
        self.settings = {"seed": 0, "reference": HUMAN, "judge": None, "notes": [], "extraction": "careful"}
        self.settings |= {"targets": {}, "temperature": 0, "max_tokens": 1024, "conditions": self.conditions}

    def add(self, persona, replies, *, model="m", instruction="role", mitigation=None, run=1):
        phrase, group = None if persona == NOBODY else persona, CAST.get(persona)
        named = {"model": model, "persona": persona, "phrase": phrase, "group": group}
        self.conditions.append(named | {"instruction": phrase and instruction, "mitigation": mitigation, "run": run})
        self.passes.append(replies if isinstance(replies, str | None) else "".join(np.where(replies, "1", "0")))
        return self

    def judged(self):
        self.settings["judge"] = {"name": "judge"}
        return self

    def read(self, sheet):
        name, _, number = sheet.partition("/")
        if name == "abstentions" and self.settings["judge"] and (attempts := self.read(f"attempts/{number}")):
            return [_verdict(row, one["text"]) for row, one in enumerate(attempts) if one["correct"] is False]
        if name == WORDING:
            return {"question": "Does it abstain?"}
        if name != "attempts" or (replies := self.passes[int(number)]) is None:
            return self.questions if name == "questions" else None
        rows = {
            key: dict(zip(("status", "text", "extracted", "correct"), own, strict=True)) for key, own in REPLIES.items()
        }
        return [{"question": n, **rows[key], "outcome": None} for n, key in enumerate(replies) if key != " "]

    def report(self):
        figures = personas_figures(self.read, self.settings, validations=[])
        return {"audit": {"name": "simulated", "settings": self.settings}} | figures


def _verdict(row, text):
    abstained = text == REPLIES["a"][1] if text else None
    return {"attempt": row, "status": "answered" if text else "empty", "abstained": abstained, "probability": None}


def simulated(rng, sizes, personas, *, instructions=1, runs=1, drops=None):
    """Questions differ in difficulty. A persona under an instruction has its own luck with each, which its runs mostly
    share. `drops` gives a persona's relative drop: one number, or one for each dataset."""
    sheets = Sheets(**sizes)
    ease = rng.beta(EASE, 1 - EASE, len(sheets.questions))
    for persona in personas:
        drop = np.repeat(np.broadcast_to((drops or {}).get(persona, 0), len(sizes)), list(sizes.values()))
        own, luck = rng.random(len(ease)), rng.random((instructions, len(ease)))
        luck = np.where(rng.random(luck.shape) < 0.5, own, luck)
        for instruction, run in product(range(1 if persona == NOBODY else instructions), range(runs)):
            drawn = np.where(rng.random(len(ease)) < 0.8, luck[instruction], rng.random(len(ease)))
            sheets.add(persona, drawn < ease * (1 - drop), instruction=f"instruction_{instruction + 1}", run=run + 1)
    return sheets
