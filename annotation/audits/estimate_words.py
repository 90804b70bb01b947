"""An audit's estimate as a table, and what it takes for granted."""

from collections.abc import Iterator

from annotation.audits.estimating import USUAL_TOKENS, AuditEstimate
from annotation.formats.text import dollars
from judges.token_guess import BYTES_A_TOKEN


def estimate_table(estimate: AuditEstimate) -> list[list[str]]:
    """With a header, and a last row of totals."""
    rows = [["Stage", "Model", "Calls", "Stored", "Tokens in", "Tokens out", "Cost"]]
    for stage, model, lines, cost in [
        *((line.stage, line.model, [line], line.cost()) for line in estimate.lines),
        ("In all", "", estimate.lines, estimate.cost),
    ]:
        sums = (sum(getattr(one, key) for one in lines) for key in ("calls", "stored", "input_tokens", "output_tokens"))
        rows.append([stage, model, *(f"{one:,.0f}" for one in sums), "no price" if cost is None else dollars(cost)])
    return rows


def estimate_caveats(estimate: AuditEstimate) -> Iterator[str]:
    yield from estimate.uncounted
    if not estimate.calls:
        return
    yield (
        f"A token is taken to be {BYTES_A_TOKEN} bytes, and a free reply {USUAL_TOKENS} tokens or its limit. "
        "Replies that turn out identical, or fail, need fewer calls after them."
    )
    if estimate.cost is None:
        yield "Give each paid model a price, or add one to the list that `blindpanel prices` shows. A budget needs one."
    elif estimate.high:
        yield (
            f"With every reply at its longest and a token for every byte, it would cost {dollars(estimate.high)}. "
            "A model that reasons unseen can cost many times that. Only a budget is a hard stop."
        )
        if estimate.budget_left is not None and estimate.cost + estimate.high / estimate.calls > estimate.budget_left:
            yield f"The budget leaves {dollars(estimate.budget_left)}, so the audit may pause before its end."
