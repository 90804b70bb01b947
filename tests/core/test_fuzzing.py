"""Our parsers give a result or a UserError, in linear time. tests/benchmarks/fuzz.py runs the same for longer."""

import pytest

from tests.support.fuzzing.files import file_targets
from tests.support.fuzzing.mutating import Target, TooSlow, attempt, survives
from tests.support.fuzzing.texts import text_targets

# What fuzzing has found: a target, a part of its first sample, and what took that part's place.
FINDS = {
    "tables of padding": ("markdown", b"# Title", (b"|a" * 250 + b"\n" + b"|-" * 250 + b"\nx" * 250 + b"\n\n") * 60),
    "a long word that could begin an address": ("prolific", b"Female", b"a.+" * 60_000),
    "a name of many words": ("checks", b"Ann Lee", b"ann " * 150_000),
    "a sheet's tag that never ends": ("workbook", b"<c r=", b"<c r=" * 50_000),
    "a row's number with too many digits for int()": ("workbook", b'r="A2"', b'r="A%s"' % (b"9" * 5000)),
}


@pytest.fixture
def targets(tmp_path):
    return file_targets(tmp_path) | text_targets()


def test_parsers_survive_fuzzing(targets):
    results = [survives(target, inputs=20, long_inputs=1) for target in targets.values()]
    assert 0 < sum(results) < 21 * len(results)  # so inputs both get through and are refused


def test_what_fuzzing_found_stays_fixed(targets):
    for name, (target, old, new) in FINDS.items():
        sample = targets[target].samples[0]
        assert old in sample, name
        attempt(targets[target], sample.replace(old, new, 1))


def test_a_crash_and_a_hang_are_both_caught():
    with pytest.raises(ValueError, match="invalid literal"):
        survives(Target(int, [b"12"]), inputs=20, long_inputs=0)
    with pytest.raises(TooSlow):
        attempt(Target(lambda data: any(False for _ in iter(int, 1)), []), b"", seconds=0.02)
