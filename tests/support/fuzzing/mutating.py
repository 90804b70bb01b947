"""Spoiling a sample, and running a target on it under a cap on CPU time."""

import json
import re
import signal
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from random import Random

from annotation.errors import UserError

CPU_SECONDS = 10  # for one input. A linear parser takes a small part of that on the longest
STRETCHED = 100_000  # bytes
ODD_VALUES = [None, True, 0, -1, 1.5, 10**30, 1e308, "", " ", "a", "1", "*", "^a$", "\0", "\ud800", "x" * 300]
ODD_VALUES += [[], {}, [None], [[]], [{}], ["a", "a"], [1, "a"], {"a": None}, {"": {}}]
PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"'`,;|:=.\\/[]{}()<>*_#-+&%$^~09aAeE\x80\x81\xe9\xff"),
    *(text.encode() for text in "éßİǅ²٣中😀’\u0301\u200b\u2028\ufeff\u202e"),
    *b"\\u0000 \\ud800 %00 %ff NaN Infinity null true 1e999 -0 1,000 0x10 1979-05-27 sep= ``` ** [[ ]] </".split(),
    *(b"9" * 20, b"9" * 5000, b"\xff\xfe", b"\r\n", b'"""', b"\n\n", b"[" * 60, b"> ", b"- ", b"a."),
]
WORD = re.compile(rb"\w+|\"[^\"\n]*\"")


class TooSlow(BaseException):
    """Not an Exception, which the code under test might catch."""


@dataclass(frozen=True)
class Target:
    run: Callable[[bytes], object]
    samples: list[bytes]  # each gives a result


@contextmanager
def cpu_cap(seconds):
    def stop(*_):
        raise TooSlow(f"over {seconds} s of CPU")

    before = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def attempt(target, data, seconds=CPU_SECONDS):
    """Whether it gave a result. Anything but that or a UserError is raised."""
    with cpu_cap(seconds):
        try:
            target.run(data)
        except UserError as error:
            assert str(error).strip(), "a refusal says why"
            return False
    return True


def survives(target, *, inputs, long_inputs, seed=0):
    """Gives how many of the spoilt inputs still gave a result."""
    random, results = Random(seed), 0
    for sample in target.samples:
        target.run(sample)
    for number in range(inputs + long_inputs):
        sample = random.choice(target.samples)
        data = spoilt(sample, random) if number < inputs else stretched(sample, random)
        try:
            results += attempt(target, data)
        except BaseException as error:
            error.add_note(f"Input {number}, of {len(data):,} bytes: {data[:2000]!r}")
            raise
    return results


def spoilt(data, random):
    if random.random() < 0.7:
        with suppress(ValueError, RecursionError):
            return _with_odd_value(data, random)
    for _ in range(random.choice((1, 1, 2, 4))):
        start, end = _span(data, random)
        other = data[slice(*_span(data, random))]
        odd = json.dumps(random.choice(ODD_VALUES)).encode()
        new = random.choice((b"", other, odd, random.choice(PIECES), data[start:end] + random.choice(PIECES)))
        data = data[:start] + new + data[end:]
    return data


def stretched(data, random, size=STRETCHED):
    """One short piece many times over, which is what makes a parser quadratic."""
    start, end = _span(data, random)
    own = data[start : min(end + random.randrange(4), start + 40)]
    piece = random.choice((own, own, random.choice(PIECES), random.choice(PIECES) + random.choice(PIECES))) or b" "
    return data[:start] + piece * (size // len(piece)) + data[start:]


def _span(data, random):
    if random.random() < 0.5 and (words := list(WORD.finditer(data))):
        return random.choice(words).span()
    start = random.randint(0, len(data))
    return start, min(len(data), start + random.choice((0, 1, 1, 3, 10, 60)))


def _with_odd_value(data, random):
    """JSON or JSONL that is still well formed, so that it gets past the decoder."""
    rows = [json.loads(line) for line in data.splitlines()]
    if places := list(_places(rows)):
        holder, key = random.choice(places)
        if random.random() < 0.15:
            del holder[key]
        else:
            holder[key] = random.choice(ODD_VALUES)
    return "\n".join(map(json.dumps, rows)).encode()


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])
