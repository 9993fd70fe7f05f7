"""Tests and doctests draw without a window, and leave no figure open."""

import os
import sys

os.environ["MPLBACKEND"] = "Agg"


def pytest_runtest_teardown() -> None:
    """Close the figures of the test that has just run."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
