"""Tables and the constraints that hold the invariants."""

from annotation.models.access import ApiToken, Membership, Role, SignInLink, Team
from annotation.models.assignment import Assignment, Rating
from annotation.models.audit import Answer, Audit, AuditStudy, Caller, Sheet
from annotation.models.call import Flight, Line, ModelCall
from annotation.models.check import CheckItem, Trial
from annotation.models.judge import Judge
from annotation.models.payment import Bonus, BonusBatch, PlatformStudy
from annotation.models.rater import Rater
from annotation.models.split import ItemPart, Split
from annotation.models.study import Draft, Event, Item, Study

__all__ = [
    "Answer",
    "ApiToken",
    "Assignment",
    "Audit",
    "AuditStudy",
    "Bonus",
    "BonusBatch",
    "Caller",
    "CheckItem",
    "Draft",
    "Event",
    "Flight",
    "Item",
    "ItemPart",
    "Judge",
    "Line",
    "Membership",
    "ModelCall",
    "PlatformStudy",
    "Rater",
    "Rating",
    "Role",
    "Sheet",
    "SignInLink",
    "Split",
    "Study",
    "Team",
    "Trial",
]
