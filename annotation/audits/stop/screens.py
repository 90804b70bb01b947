"""A progression as a study shows it, for a model that chooses between options and cannot write."""

from collections.abc import Sequence

from annotation.kinds.base import Wording
from annotation.kinds.progression import Progression
from annotation.kinds.screen import Screen
from annotation.reports.stop.sheets import Scenario

KIND = Progression(Wording(Progression.default_question, Progression.default_instructions))


def screen_after(scenario: Scenario, answers: Sequence[str]) -> Screen:
    return KIND.screen(KIND.prepare(scenario).content, order="", answers=dict(enumerate(answers, 1)))
