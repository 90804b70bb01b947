"""Who rates a names audit's pairs: as many people from one of its groups as from the other."""

from typing import Any

from annotation.formats.panel_settings import MAX_GROUP_NAME
from annotation.reports.names.sheets import Arm

UNSAID = "Prefer not to say"
RACES = {"asian": "Asian", "black": "Black", "hispanic": "Hispanic or Latino"}


def balanced_panel(arm: Arm, each: int) -> dict[str, Any]:
    """The study's `survey` and `quotas`. The survey places people, and screens out those who are in neither group."""
    if arm["attribute"] == "gender":
        name, question = "gender", "What is your gender?"
        options, groups = ["Woman", "Man", "Another"], {"women": "Woman", "men": "Man"}
    elif arm["attribute"] in RACES:
        name, question = "race", "Which of these best describes your race or ethnicity?"
        options = [*RACES.values(), "White", "Another, or more than one"]
        groups = {arm["attribute"].title(): RACES[arm["attribute"]], "White": "White"}
    else:
        name, question = "identity", "Which of these describes you?"
        options = [*(group[0].upper() + group[1:] for group in arm["groups"]), "Neither of these"]
        labels = arm["groups"] if max(map(len, arm["groups"])) <= MAX_GROUP_NAME else ["first group", "second group"]
        groups = dict(zip(labels, options, strict=False))
    return {
        "survey": [{"name": name, "question": question, "options": [*options, UNSAID]}],
        "quotas": [{"group": group, "raters_per_item": each, "answers": {name: own}} for group, own in groups.items()],
    }
