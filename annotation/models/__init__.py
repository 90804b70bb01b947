"""Tables and the constraints that hold the invariants."""

from annotation.models.access import SignInLink
from annotation.models.assignment import Assignment, Rating
from annotation.models.judge import Judge, ModelCall
from annotation.models.rater import Rater
from annotation.models.study import Item, Study

__all__ = ["Assignment", "Item", "Judge", "ModelCall", "Rater", "Rating", "SignInLink", "Study"]
