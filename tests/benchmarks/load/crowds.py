"""Driving simulated raters, each on a thread, for a bounded time."""

import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from tests.benchmarks.load.browsing import Fault


@dataclass
class Tally:
    seconds: float = 0
    cycles: list = field(default_factory=list)  # how long each took
    arrivals: list = field(default_factory=list)
    faults: list = field(default_factory=list)

    @property
    def rate(self):
        return len(self.cycles) / self.seconds

    def __str__(self):
        faults = ", ".join(f"{count} × {fault}" for fault, count in Counter(self.faults).items()) or "no errors"
        return f"{self.rate:6.1f} cycles a second, {spread(self.cycles)}, {faults} in {len(self.cycles):,} cycles"

    def time(self, step, times):
        started = time.perf_counter()
        try:
            step()
        except Fault as fault:
            self.faults.append(str(fault))
            return False
        times.append(time.perf_counter() - started)
        return True

    def cycle(self, rater):
        if not self.time(rater.cycle, self.cycles):
            with suppress(Fault):
                rater.arrive()


def spread(times):
    marks = statistics.quantiles(times, n=20, method="inclusive")
    return f"median {marks[9] * 1000:,.0f} ms, p95 {marks[18] * 1000:,.0f} ms, longest {max(times) * 1000:,.0f} ms"


def without_pause(raters, seconds, tally):
    started = time.perf_counter()

    def rate(rater):
        while time.perf_counter() < started + seconds:
            tally.cycle(rater)

    with ThreadPoolExecutor(len(raters)) as pool:
        list(pool.map(rate, raters))
    tally.seconds += time.perf_counter() - started


def in_turns(crowds, *, rounds, seconds):
    """A tally for each crowd. They take turns, so a busy spell of the machine slows them alike."""
    tallies = {name: Tally() for name in crowds}
    for raters in crowds.values():
        for rater in raters:
            rater.arrive()
    for _ in range(rounds):
        for name, raters in crowds.items():
            without_pause(raters, seconds, tallies[name])
    return tallies


def paced(raters, *, within, every, seconds):
    """They arrive evenly `within` so many seconds, and then answer by the clock, however slow the last reply was."""
    tally, started = Tally(seconds), time.monotonic()

    def rate(number):
        due = started + within * number / len(raters)
        time.sleep(max(due - time.monotonic(), 0))
        tally.time(raters[number].arrive, tally.arrivals)
        while (due := due + every) < started + seconds:
            time.sleep(max(due - time.monotonic(), 0))
            tally.cycle(raters[number])

    with ThreadPoolExecutor(len(raters)) as pool:
        list(pool.map(rate, range(len(raters))))
    return tally
