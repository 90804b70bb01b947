"""What a judge is sent, for a researcher to read."""

from dataclasses import dataclass
from typing import Any

from annotation.models import ItemPart, Judge
from judges.registry import provider_for
from judges.token_guess import prompt_texts

TEXTS = ("system", "prompt", "messages", "texts")


@dataclass(frozen=True)
class Sent:
    position: int  # of the item
    text: str
    parameters: dict[str, Any]


def first_prompt(judge: Judge) -> Sent:
    """For a first step, as adapted to the model so far. Whoever reads it may be tuning, so it is no held-out item's."""
    study, provider = judge.rater.study, provider_for(judge.model, judge.base_url, judge.setup)
    item = study.items.filter(part__name=ItemPart.Name.TUNING).order_by("position").first()
    item = item or study.items.get(position=1)
    screen = study.task.screen(item.content, order=study.task.orders[0], answers={})
    request = provider.request(provider.adapt(screen))
    parameters = {key: value for key, value in request.items() if key not in TEXTS}
    return Sent(item.position, "\n\n".join(prompt_texts(request)), parameters)
