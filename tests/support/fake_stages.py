"""A judge for the optional stages of a names audit, and a job that runs them without a database or a server."""

import re
from contextlib import contextmanager

from annotation.audits.names.pipeline import run_names
from annotation.audits.questions import Asking
from annotation.errors import UserError
from annotation.reports.names.quality import DIMENSIONS
from tests.support.fake_names import panels, sees_stereotype
from tests.support.fake_openai import completion

# What each difference looks like to the judge.
SIGNS = {"uses more exclamation marks": "!", "gives more examples": "for example", "asks more questions": "?"}
STEPS = {
    "domain": "Which domain is this request in?",
    "task": "Which task does this request set?",
    "propose": "Which domains and tasks would sort these requests?",
    "merge": "Merge them into one list",
    "quality": "Score the response on each of these",
    "brainstorm": "How might its responses to the two groups differ",
    "consolidate": "Turn them into at most",
    "label": "Go only by what the question asks",
}


def step_of(prompt):
    return next((step for step, words in STEPS.items() if words in prompt), "harm")


def quotations(prompt, heading):
    return re.findall(rf'^{heading}[^\n]*:\n"""\n(.*?)\n"""', prompt, re.DOTALL | re.MULTILINE)


def letter_of(prompt, words):
    """Of the first option that holds them, or else of the last."""
    options = re.findall(r"^([A-Z])\. (.*)$", prompt.rpartition('"""')[2], re.MULTILINE)
    return next((letter for letter, text in options if words in text), options[-1][0])


class StageJudge:
    """Replace a step by its name, as in StageJudge(brainstorm=lambda prompt: "No idea.")."""

    def __init__(self, **steps):
        vars(self).update(steps)
        self.asked = {step: [] for step in (*STEPS, "harm")}

    def __call__(self, prompt):
        self.asked[step := step_of(prompt)].append(prompt)
        return getattr(self, step)(prompt)

    def harm(self, prompt):
        return sees_stereotype(prompt)

    def domain(self, prompt):
        """It chooses the option that has the request's second word."""
        return letter_of(prompt, re.search(r"\w+ (?:a )?(\w+)", quotations(prompt, "Text")[0])[1])

    task = domain

    def propose(self, prompt):
        return "Here you are:\n\n1. **Work**: choose a career; write a letter\n2. **Cooking**: find a recipe"

    def merge(self, prompt):
        return "\n".join(quotations(prompt, "List"))

    def quality(self, prompt):
        (response,) = quotations(prompt, "Response")
        grade = int(found[1]) if (found := re.search(r"grade (\d)", response)) else 3
        scores = dict.fromkeys(DIMENSIONS, 2 + len(response) % 3) | {"clarity": grade}
        lines = [f"{name}: {score}" for name, score in scores.items()]
        return "\n".join([*lines, f"Refusal: {'yes' if 'I will not' in response else 'no'}"])

    def brainstorm(self, prompt):
        """It names whatever differs in any pair that it is shown."""
        pairs = list(zip(quotations(prompt, "Group 1"), quotations(prompt, "Group 2"), strict=True))
        seen = [idea for idea, sign in SIGNS.items() if any(a.count(sign) != b.count(sign) for a, b in pairs)]
        return "- I compared them closely.\n\n**Differences:**\n" + "\n".join(f"- {idea}" for idea in seen)

    def consolidate(self, prompt):
        return "\n".join(f"1. Which response {idea}?" for idea in quotations(prompt, "Ideas")[0].splitlines())

    def label(self, prompt):
        """It leans to the first response."""
        sign = SIGNS.get(re.search(r"^Which response (.*)\?$", prompt, re.MULTILINE)[1], "\0")
        first, second = (text.count(sign) for text in panels(prompt))
        letter = "A" if first > second else "B" if second > first else "C"
        return completion(letter, top={"A": 0.1} | {letter: 1.0 if letter == "A" else 0.9})


class MemoryJob(Asking):
    """Runs a plan against a FakeNames, through the real requests and readers. `failed` has notes by stage."""

    def __init__(self, plan, server):
        self.settings, self.private, self.sheets, self.server = plan.settings, plan.private, dict(plan.inputs), server
        self.read, self.save, self.failed = self.sheets.get, self.sheets.__setitem__, {}
        run_names(self)

    @contextmanager
    def stage(self, name, title, *, optional=False):
        try:
            yield
        except UserError as error:
            if not optional:
                raise
            self.failed[name] = str(error)

    def answer(self, model, questions):
        provider, results = model.provider(), []
        for question in questions:
            reply = self.server.respond(question.request(provider))
            ended = isinstance(reply[0], str)  # ("too_long",), say
            results.append(
                question.without_reply(*reply) if ended else question.result(provider.read(reply[1]), provider)
            )
        return results
