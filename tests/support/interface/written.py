"""The parts of the interface that show only in what a command writes."""

import csv
import io
import json
import re

from tests.support.commands import attempt, run

ESTIMATE = {"value", "low", "high", "n"}
OCCASIONAL = {"reason", "undefined_draws", "clusters"}  # of an estimate's keys, those that come and go with the data
NUMBERED = re.compile(r"(rater-|r)?\d+")


def keys(title, *words):
    return _keys(f"{title} ", json.loads(run(*words, "--format", "json")), "")


def _keys(title, value, path):
    if isinstance(value, list):
        for one in value:
            yield from _keys(title, one, f"{path}[]")
    elif isinstance(value, dict):
        if estimate := value.keys() >= ESTIMATE:
            yield f"{title}{path} is an estimate"
        for key, inner in value.items():
            if not (estimate and key in ESTIMATE | OCCASIONAL):
                yield title + (deeper := f"{path}.{'*' if NUMBERED.fullmatch(key) else key}")
                yield from _keys(title, inner, deeper)


def columns(title, *words):
    """Those of its CSV, which its JSONL must have too."""
    names = next(csv.reader(io.StringIO(run(*words, "--format", "csv"))))
    assert {key for line in run(*words, "--format", "jsonl").splitlines() for key in json.loads(line)} == set(names)
    return [f"{title} column {name}" for name in names]


def choices(title, flag, *words):
    """From the refusal of a wrong one."""
    refusal = attempt(*words, flag, "wrong", catching=True).exception
    listed = re.search(r"Choose one of (\w+(?:, \w+)*)", str(refusal))
    assert listed, refusal
    return [f"{title} {flag} may be {choice}" for choice in listed[1].split(", ")]
