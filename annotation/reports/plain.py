"""Figures as a report's JSON holds them."""

from typing import Any

from annotation.stats.estimate import Estimate


def as_plain(value: Any) -> Any:
    if isinstance(value, Estimate):
        fields = dict(vars(value))
        if not value.reason:
            del fields["reason"]
        return fields
    if isinstance(value, list):
        return [as_plain(item) for item in value]
    return {key: as_plain(item) for key, item in value.items()} if isinstance(value, dict) else value
