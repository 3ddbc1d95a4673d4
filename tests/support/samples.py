"""Files from outside the project, for tests that skip where they are absent."""

import os
from pathlib import Path

import pytest

_FOLDER = Path(os.environ.get("SAMPLES", Path(__file__).parents[3] / "shared" / "samples"))


def samples(kind, pattern):
    """Values for `parametrize`."""
    absent = pytest.param(None, marks=pytest.mark.skip(f"SAMPLES has no {kind} folder"))
    return sorted((_FOLDER / kind).glob(pattern)) or [absent]
