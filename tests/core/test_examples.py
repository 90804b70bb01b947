import doctest
from importlib import import_module

import pytest


@pytest.mark.parametrize(
    "module",
    ["kinds.masking", "kinds.progression", "stats.estimate", "stats.flags", "stats.one_sample", "reports.phrases"],
)
def test_examples_in_docstrings_are_true(module):
    result = doctest.testmod(import_module(f"annotation.{module}"))
    assert (result.failed, result.attempted > 0) == (0, True)
