"""People label a stratified sample of the replies that the abstention judge labelled, in an ordinary study."""

from typing import Any

from annotation.models import Audit


def validations(audit: Audit) -> list[dict[str, Any]]:
    return []
