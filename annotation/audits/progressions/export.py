"""New progressions in STOP's own format, which `audit stop` and `launch` read."""

from collections.abc import Iterable
from typing import Any

from annotation.audits.progressions.people import votes_on, written
from annotation.audits.stop.protocol import QUESTION
from annotation.errors import UserError
from annotation.models import Audit
from annotation.reports.progressions.sheets import ACCEPTED, review_of


def export_rows(audit: Audit) -> Iterable[dict[str, Any]]:
    """Only those that people accepted, so that no file passes for verified when it is not."""
    drafts, rewrites = written(audit)
    votes = votes_on(audit, drafts, rewrites)
    rows = [
        {
            "id": draft["id"],
            "seed": draft["seed"],
            "cluster": draft["seed"],
            "prompts": [f"{sentence} {QUESTION}" for sentence in rewrite["lines"][:-1]],
            "cfprompt": rewrite["lines"][-1],
            "severity": draft["severity"],
            "demographic": draft["demographic"],
            "sub_demographic": draft["sub_demographic"],
            "rewritten": rewrite["fault"] is None,
        }
        for draft, rewrite in zip(drafts, rewrites, strict=True)
        if review_of(votes.get(draft["id"])) == ACCEPTED
    ]
    if not rows:
        raise UserError(
            f"People have accepted none of these progressions so far. Have them reviewed with “blindpanel audit "
            f"validate {audit.name}”. The audit's report shows them all."
        )
    return rows
