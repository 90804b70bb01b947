"""Timing several ways of doing the same work, in one run."""

import time
from collections import defaultdict


def in_turns(batches, ways):
    """Each way's seconds, and its results end to end. They take turns, so a busy spell slows them alike."""
    seconds, results = defaultdict(float), defaultdict(list)
    for way in ways.values():
        way(batches[0][:1])  # loading is not timed
    for batch in batches:
        for name, way in ways.items():
            started = time.perf_counter()
            results[name].extend(way(batch))
            seconds[name] += time.perf_counter() - started
    return seconds, results
