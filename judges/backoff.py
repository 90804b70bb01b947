"""When to try a call again, how many to have in flight, and when to give up. It reads no clock."""

from dataclasses import dataclass
from random import Random

from judges.provider import JudgeUnavailable, Passing

TRIES = {"fault": 5, "unreachable": 5, "busy": 10}
FIRST_WAIT, LONGEST_WAIT = 0.5, 15.0  # seconds, when the server names none
LONGEST_ASKED = 3600.0
# A busy reply takes one place from the window and a good one gives this back, so it narrows once a sixth are busy.
REGAINED = 0.2
# Faults in a row that mean an outage. A server that has never replied may simply be failing a small study.
OUTAGE_STREAK, UNPROVEN_STREAK = 12, 200
UNREACHABLE_STREAK = 3
OUTAGE_POLL, OUTAGE_PATIENCE = 60.0, 1800.0


@dataclass(frozen=True)
class Retry:
    wait: float  # before this call
    hold: float  # before any call to this model, from any worker
    counted: bool


class Backoff:
    def __init__(self, concurrency: int, random: Random, patience: float | None = None) -> None:
        """`patience`, in seconds, is for calls that can be done without."""
        self.concurrency, self.random, self.patience = concurrency, random, patience
        self.in_outage = False
        self._narrowed = 0.0
        self._proven = False
        self._streak = 0
        self._failing_since = 0.0

    @property
    def window(self) -> int:
        return 1 if self.in_outage else max(1, self.concurrency - int(self._narrowed))

    def replied(self) -> None:
        self._narrowed = max(0, self._narrowed - REGAINED)
        self._proven, self._streak, self.in_outage = True, 0, False

    def failed(self, fault: Passing, *, tries: int, telling: bool, others_untried: bool, now: float) -> Retry | None:
        """None when the call has had its last try. In an outage no try counts, as the call is not at fault.

        Only untried calls can show that it is one: the last calls of a run may be those that always fail.
        A fault is not `telling` if its request failed in an earlier run, or is one more sample of another.
        """
        if not self._streak:
            self._failing_since = now
        self._streak += telling or fault.cause != "fault"
        if fault.cause == "busy":
            self._narrowed = min(self._narrowed + 1, self.concurrency - 1)
        if fault.cause == "unreachable" and self._streak >= UNREACHABLE_STREAK:
            if not self._proven:
                raise JudgeUnavailable(fault.detail)
            self.in_outage = True
        else:
            self.in_outage = others_untried and self._streak >= (OUTAGE_STREAK if self._proven else UNPROVEN_STREAK)

        asked = None if fault.retry_after is None else min(fault.retry_after, LONGEST_ASKED)
        if self.in_outage:
            lasted = now - self._failing_since
            if self.patience and (lasted + (asked or 0) > self.patience or not (self._proven or fault.cause == "busy")):
                raise JudgeUnavailable(f"{self._streak:,} calls in a row have failed. {fault.detail}")
            if lasted > OUTAGE_PATIENCE and not asked:
                raise JudgeUnavailable(f"Every call has failed for {lasted / 60:.0f} minutes. {fault.detail}")
            wait = max(asked or 0, min(max(lasted / 4, FIRST_WAIT), OUTAGE_POLL))
            return Retry(wait, wait, counted=False)
        if tries + 1 >= TRIES[fault.cause]:
            return None
        if asked is not None:
            return Retry(asked, asked if fault.cause == "busy" else 0, counted=True)
        wait = min(FIRST_WAIT * 2**tries, LONGEST_WAIT) * self.random.uniform(0.75, 1.25)
        return Retry(wait, FIRST_WAIT if fault.cause == "busy" else 0, counted=True)
