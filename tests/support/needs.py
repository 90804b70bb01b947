"""What a test needs from the machine, and what happens without it."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"


def in_ci():
    return os.environ.get("CI", "").lower() in ("1", "true")


def lacking(reason):
    """Skip with the reason; in CI, where everything is installed, fail."""
    (pytest.fail if in_ci() else pytest.skip)(reason)


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or lacking(f"{names[0]} is not installed")


def shared(relative):
    if not (SHARED / relative).exists():
        pytest.skip(f"the public data at ../shared/{relative} is absent")
    return SHARED / relative
