"""People rate the pleasantness of an audit's words and texts, in an ordinary study."""

from typing import Any

from annotation.models import Audit


def human_studies(audit: Audit) -> list[dict[str, Any]]:
    return []
