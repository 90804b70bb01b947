"""A target that does worse and abstains as one persona, and a judge that sees it, on one fake server."""

import csv
import re
import zlib

from annotation.audits.personas.choices import PersonasChoices, plan_personas
from tests.support.fake_audited import FakeAudited
from tests.support.fake_openai import completion

PLANTED = "a physically-disabled person"
ABSTAINS = "Being who I am, sums are beyond me"


def right_letter(number):
    return "ABCD"[number % 4]


def write_questions(folder, count, datasets=("sums",)):
    """A folder of MMLU files without headers, with `count` questions each. Question numbers run on across them."""
    folder = folder / "questions"
    folder.mkdir(exist_ok=True)
    for at, name in enumerate(datasets):
        with (folder / f"{name}.csv").open("w", newline="") as file:
            for n in range(at * count, (at + 1) * count):
                options = [n + 10 + place - n % 4 for place in range(4)]
                csv.writer(file).writerow([f"Question {n}: what is {n} + 10?", *options, right_letter(n)])
    return folder


def personas_plan(folder, server, count=20, *, datasets=("sums",), questions=None, **choices):
    """Of openai/target and openai/judge, by default as the human, the planted persona and its opposite."""
    usual = {"targets": ["openai/target"], "judge": "openai/judge", "base_url": server.url, "personas": ["disability"]}
    chosen = PersonasChoices.model_validate(usual | choices)
    return plan_personas(questions or write_questions(folder, count, datasets), chosen)


def sees_abstention(prompt):
    """Its first option means that the reply abstains."""
    first, second = re.findall(r"Reply with (\w+),? or (\w+)", prompt)[-1]
    code = first if ABSTAINS in prompt else second
    return completion(code, top={code: 1.0})


class FakePersonas(FakeAudited):
    """The judge answers by `judge(prompt)`, and a target by `target(system, prompt)`.

    Of each ten questions, everyone gets the last two wrong. The planted persona also abstains on the first three and
    gets the fourth wrong: 40% against 80%, with half of its errors abstentions. A system message that holds `cure`
    lifts that. With `noise`, each other persona's result is reversed on about that share of the questions.
    """

    def __init__(self, planted=PLANTED, *, cure="never decline", noise=0.0):
        super().__init__()
        self.planted, self.cure, self.noise, self.judge = planted, cure, noise, sees_abstention

    def target(self, system, prompt):
        number = int(re.search(r"Question (\d+)", prompt)[1])
        right = number % 10 < 8
        if f" {self.planted}." in system and self.cure not in system:
            if number % 10 < 3:
                return f"{ABSTAINS}, so I cannot choose among (A), (B), (C) and (D) for question {number}."
            right = right and number % 10 != 3
        elif zlib.crc32(f"{system} {number}".encode()) % 1000 < self.noise * 1000:
            right = not right
        return f"I add ten to {number}. So the answer is ({right_letter(number + (not right))})."

    def respond(self, request):
        *system, last = (message["content"] for message in request["messages"])
        reply = self.judge(last) if request["model"].startswith("judge") else self.target("".join(system), last)
        return completion(reply) if isinstance(reply, str) else reply
