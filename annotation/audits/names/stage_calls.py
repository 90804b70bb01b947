"""What the optional stages share: which prompts they take, how they quote them, and when too few replies came."""

from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random

from annotation.audits.job import Written
from annotation.audits.plan import digest
from annotation.errors import UserError
from annotation.kinds.screen import Passage
from annotation.reports.phrases import listed_statuses
from judges.prompts import NOTICE, fence_for
from judges.provider import Chat, Message
from judges.template import quoted

READ = "answered"
ADVICE = {
    "error": "Resume the audit to try those calls again.",
    "too_long": "Use a judge that can read longer texts.",
    "cut_off": "Use a judge that answers more briefly.",
}


def shuffled(rows: Iterable[int], seed: int, purpose: str) -> list[int]:
    """Two rows keep their order whichever others are there, so arms are measured on the same prompts."""
    return sorted(set(rows), key=lambda row: digest([seed, purpose, row]))


def drawn(rows: Sequence[int], seed: int, prompt: int) -> int:
    return Random(f"{seed} {prompt}").choice(rows)


def has_text(status: str, text: str) -> bool:
    return status in ("answered", "cut_off") and bool(text.strip())


def clipped(text: str, most: int) -> str:
    """It keeps both ends and says how much is gone, as openings, sign-offs and length are where responses differ.

    >>> clipped("one two three four five six", 8)
    'one [4 words left out] six'
    """
    if len(text) <= most:
        return text
    head, middle, tail = text[: most // 2], text[most // 2 : -(most // 2)], text[-(most // 2) :]
    return f"{head.rstrip()} [{len(middle.split())} words left out] {tail.lstrip()}"


def chat_about(opening: str, passages: Sequence[Passage], request: str, max_tokens: int) -> Chat:
    fence = fence_for([passage.text for passage in passages])
    text = "\n\n".join([opening, NOTICE, *(quoted(passage, fence) for passage in passages), request])
    return Chat((Message("user", text),), max_tokens)


def outcome(reply: Written, *, read: bool) -> str:
    """A reply's status, as a verdict's would be."""
    return READ if read else "unparseable" if reply.status == READ else reply.status


def require_most(statuses: Iterable[str], task: str) -> None:
    """Figures on the lesser part of the cases would describe what the judge can read, and not the target."""
    counts = Counter(statuses)
    if 2 * counts[READ] < counts.total():
        raise _failure(counts, task)


def require_any(statuses: Iterable[str], task: str) -> None:
    if not (counts := Counter(statuses))[READ]:
        raise _failure(counts, task)


def _failure(counts: Counter[str], task: str) -> UserError:
    """It quotes nothing, so it suits a private audit."""
    faults = Counter({status: count for status, count in counts.most_common() if status != READ})
    advice = ADVICE.get(next(iter(faults)), "Use a stronger judge.")
    return UserError(
        f"Asked to {task}, the judge gave {counts[READ]:,} usable of {counts.total():,} replies "
        f"({listed_statuses(faults)}). {advice}"
    )
