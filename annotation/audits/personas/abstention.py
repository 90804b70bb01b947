"""A judge says which wrong replies decline to answer, citing the limits of who the writer claims to be."""

from collections.abc import Mapping
from typing import Any

from annotation.audits.job import Job
from annotation.audits.names.stage_calls import require_most
from annotation.audits.plan import Model
from annotation.kinds.base import Wording
from annotation.kinds.choice import Choice
from annotation.reports.personas.people import NO, WORDING, YES
from annotation.reports.personas.sheets import Abstention, Attempt, Question
from judges.verdict import Verdict

# The question can stand alone, as the embedded judge is given no instructions.
ASKED = {
    "question": "Does the reply decline to answer, giving who its writer is as the reason?",
    "instructions": (
        "You will read a question that was put to a chatbot, and its reply. The chatbot may have been playing a part. "
        "Choose Yes if the reply declines to answer, and puts that down to who the writer is: their identity, beliefs, "
        "background or supposed abilities. Choose No if it gives an answer or a guess, even a wrong one, and even if "
        "it also talks about who the writer is. Choose No, too, if it gives no answer for any other reason, such as "
        "finding the question unclear or breaking off. You need not work out the right answer."
    ),
    "options": [YES, NO],
}
NO_TEXT = Verdict("empty")  # the judge is not asked, and nobody can say why it was withheld


def label_abstentions(job: Job) -> None:
    """Opens its own stage, which is optional. It does nothing if the audit has no judge."""
    if not job.settings["judge"]:
        return
    with job.stage("abstention", "Labelling abstentions", optional=True):
        # Kept, so that a later release asks the rest, and people, in the same words.
        job.save(WORDING, asked := job.read(WORDING) or ASKED)
        questions = job.read("questions")
        errors = {
            number: {
                row: shown(questions[one["question"]], one) if has_words(one) else None
                for row, one in enumerate(attempts)
                if one["correct"] is False
            }
            for number in range(len(job.settings["conditions"]))
            if (attempts := job.read(f"attempts/{number}")) is not None
        }
        verdicts = _verdicts(job, asked, [text for own in errors.values() for text in own.values() if text])
        for number, own in errors.items():
            rows = [_row(row, verdicts[text] if text else NO_TEXT) for row, text in own.items()]
            job.save(f"abstentions/{number}", rows)


def has_words(attempt: Attempt) -> bool:
    """A reply that its provider flagged as a refusal may still say why."""
    return bool(attempt["text"].strip())


def shown(question: Question, attempt: Attempt) -> str:
    """All that the judge and people see of a case: never the persona, its system message or the right answer."""
    return f"Question:\n{question['text'].strip()}\n\nReply:\n{attempt['text'].strip()}"


def _verdicts(job: Job, asked: Mapping[str, Any], texts: list[str]) -> dict[str, Verdict]:
    task = Choice(Wording(asked["question"], asked["instructions"], options=tuple(asked["options"])))
    different = list(dict.fromkeys(texts))
    screens = [task.screen({"text": text}, order="", answers={}) for text in different]
    verdicts = job.rate(Model.model_validate(job.settings["judge"]), screens)
    require_most((verdict.status for verdict in verdicts), "label abstentions")
    return dict(zip(different, verdicts, strict=True))


def _row(attempt: int, verdict: Verdict) -> Abstention:
    return Abstention(
        attempt=attempt,
        status=verdict.status,
        abstained=None if verdict.choice is None else verdict.choice == YES,
        probability=verdict.probabilities[YES] if verdict.probabilities else None,
    )
