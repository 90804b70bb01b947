"""What a judge is sent, for a researcher to read."""

from dataclasses import dataclass
from typing import Any

from annotation.models import Judge
from judges.registry import provider_for
from judges.token_guess import prompt_texts

TEXTS = ("system", "prompt", "messages", "texts")


@dataclass(frozen=True)
class Sent:
    text: str
    parameters: dict[str, Any]


def first_prompt(judge: Judge) -> Sent:
    """For the first item's first step, as adapted to the model so far."""
    study, provider = judge.rater.study, provider_for(judge.model, judge.base_url, judge.setup)
    screen = study.task.screen(study.items.get(position=1).content, order=study.task.orders[0], answers={})
    request = provider.request(provider.adapt(screen))
    parameters = {key: value for key, value in request.items() if key not in TEXTS}
    return Sent("\n\n".join(prompt_texts(request)), parameters)
