"""Counting what each of many callers has done lately, in bounded memory."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from time import monotonic

MAX_CALLERS = 50_000  # of one allowance; the one not heard from for longest is forgotten


class Allowance:
    """A token bucket for each caller: so many turns at once, which come back at a steady rate."""

    def __init__(self, at_once: float, a_minute: float) -> None:
        self._gap = 60 / a_minute
        self._span = max(at_once, 1) * self._gap
        # When each caller's turns will all be back. Only a hash is kept, as a caller may be a long secret.
        self._whole_at: OrderedDict[int, float] = OrderedDict()
        self._lock = threading.Lock()

    def take(self, caller: Hashable) -> float:
        """0, having taken a turn; else the seconds until there is one. A refusal costs the caller nothing."""
        key, now = hash(caller), monotonic()
        with self._lock:
            owed = max(self._whole_at.pop(key, now) - now, 0)
            wait = round(max(owed + self._gap - self._span, 0), 6)
            self._whole_at[key] = now + owed + (0 if wait else self._gap)
            if len(self._whole_at) > MAX_CALLERS:
                self._whole_at.popitem(last=False)
        return wait

    def give_back(self, caller: Hashable) -> None:
        with self._lock:
            if (key := hash(caller)) in self._whole_at:
                self._whole_at[key] -= self._gap


class Places:
    """So many things under way at a time, for each caller. One more waits for a place, for `patience` seconds."""

    def __init__(self, most: float, patience: float) -> None:
        self._most, self._patience = max(most, 1), patience
        self._taken: dict[Hashable, int] = {}
        self._freed = threading.Condition()

    def take(self, caller: Hashable) -> float:
        """As for an allowance, but the wait is a guess."""
        with self._freed:
            if not self._freed.wait_for(lambda: self._taken.get(caller, 0) < self._most, self._patience):
                return 2
            self._taken[caller] = self._taken.get(caller, 0) + 1
        return 0

    def give_back(self, caller: Hashable) -> None:
        with self._freed:
            if left := self._taken.pop(caller) - 1:
                self._taken[caller] = left
            self._freed.notify_all()
