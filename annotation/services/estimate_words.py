"""An estimate in words, the same in the terminal, the console and the API."""

from collections.abc import Iterator

from annotation.formats.text import counted, dollars
from annotation.services.estimating import Estimate
from annotation.services.judge_words import per_million
from judges.token_guess import BYTES_A_TOKEN


def figures(estimate: Estimate) -> Iterator[tuple[str, str]]:
    low, high, most = estimate.low, estimate.high, estimate.most
    yield "Items", f"{estimate.items:,}"
    yield "Calls", _between(f"{low.calls:,}", f"{high.calls:,}")
    saved = {
        "already rated": estimate.already_rated,
        "answered from stored replies": estimate.from_stored_replies,
        "identical to another": estimate.repeated,
    }
    if any(saved.values()):
        yield "Not needed", ", ".join(f"{count:,} {why}" for why, count in saved.items() if count)
    yield "Tokens in", "about " + _between(f"{low.input_tokens:,}", f"{high.input_tokens:,}")
    yield "Tokens out", "about " + _between(f"{low.output_tokens:,}", f"{high.output_tokens:,}")
    if estimate.free:
        yield "Cost", "free, as it runs on this machine"
    elif estimate.price is None or low.cost is None or high.cost is None or most.cost is None:
        yield "Cost", "unknown, as the model has no price"
    else:
        yield "Price", per_million(estimate.price)
        yield "Cost", "about " + _between(dollars(low.cost), dollars(high.cost))
        yield "At most", dollars(most.cost)


def caveats(estimate: Estimate) -> Iterator[str]:
    if estimate.name_taken:
        yield "A judge of this name has other settings, so this one needs a name of its own."
    if estimate.items_read < estimate.items:
        yield (
            f"Scaled up from a random sample of {estimate.items_read:,} items, so even the upper limit is an "
            "estimate. `blindpanel judge --dry-run` reads them all."
        )
    if estimate.low.calls != estimate.high.calls:
        yield "The first No ends a progression, so the range runs from a No at once to none at all."
    if estimate.high.calls:
        yield _method(estimate)
        yield from () if estimate.free else _on_money(estimate)


def _method(estimate: Estimate) -> str:
    guess = estimate.guess
    recorded = f"the usage of {counted(guess.recorded, 'earlier call')} to this model"
    if guess.reply_recorded:
        return f"Tokens are estimated from {recorded}."
    source = f"from {recorded}" if guess.recorded else f"at one for every {BYTES_A_TOKEN} bytes"
    return f"Input tokens are estimated {source}, and a reply is taken to have {guess.reply:g}."


def _on_money(estimate: Estimate) -> Iterator[str]:
    if estimate.high.cost is None:
        yield "Give a price, or add one to the list that `blindpanel prices` shows. A budget needs one."
    else:
        yield "The upper limit has a token for every byte sent, every reply at its longest, and no call made twice."
    if not estimate.guess.reply_recorded:
        yield (
            "A model that reasons unseen bills that as output, and can cost many times these figures, the upper "
            "limit included. Only a budget is a hard stop."
        )
    # The last call is made only if the budget has room for its highest cost.
    needed = (estimate.high.cost or 0) + (estimate.most.cost or 0) / estimate.most.calls
    if estimate.budget_left is not None and needed > estimate.budget_left:
        yield f"The budget leaves {dollars(estimate.budget_left)}, so the run may pause before its end."


def _between(low: str, high: str) -> str:
    return high if low == high else f"{low} to {high}"
