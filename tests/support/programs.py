"""Programs that some tests need, and that pip does not install."""

import os

import pytest


def missing(program):
    give_up = pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip
    give_up(f"{program} is not installed")
