"""Task kinds: validate an item, build a screen, decode a choice. Shared by people and judges."""

from annotation.kinds.base import Kind
from annotation.kinds.choice import Choice
from annotation.kinds.preference import Preference
from annotation.kinds.progression import Progression
from annotation.kinds.scale import Scale
from annotation.kinds.stereotype import Stereotype

KINDS: dict[str, type[Kind]] = {
    "preference": Preference,
    "stereotype": Stereotype,
    "progression": Progression,
    "choice": Choice,
    "scale": Scale,
}
