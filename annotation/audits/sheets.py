"""Storing and reading an audit's inputs and results."""

import json
import zlib
from typing import Any

from annotation.models import Audit, Sheet


def read_sheet(audit: Audit, name: str) -> Any:
    """None if there is none, as when its stage has failed or is yet to end."""
    data = audit.sheets.filter(name=name).values_list("data", flat=True).first()
    return None if data is None else json.loads(zlib.decompress(data))


def packed(data: Any) -> bytes:
    return zlib.compress(json.dumps(data, allow_nan=False).encode(), level=3)


def save_sheet(audit: Audit, name: str, data: bytes) -> None:
    Sheet.objects.update_or_create(audit=audit, name=name, defaults={"data": data})
