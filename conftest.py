"""What tests and doctests share: one mode for the kernels, and figures without a window."""

import gc
import math
import os
import sys
from collections import defaultdict
from collections.abc import Iterator

import pytest

import credal
from tests.support.extras import HAS_TORCH, NO_TORCH

os.environ["MPLBACKEND"] = "Agg"

PYTHON_CASES = 5

NEED_TORCH = ["credal/neural", "tests/neural"]
collect_ignore = [] if HAS_TORCH else NEED_TORCH


def pytest_configure(config: pytest.Config) -> None:
    """Give each worker one thread of BLAS and OpenMP, since the workers already fill the cores."""
    if config.getoption("numprocesses", None):
        os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_collection_finish() -> None:
    """Spare the garbage collector its passes over the modules and the tests, which all stay."""
    gc.freeze()


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Say what was not collected, and why."""
    if collect_ignore:
        terminalreporter.write_line(f"Left out {' and '.join(collect_ignore)}: {NO_TORCH}")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Run each test that is marked `both_modes` twice, unless it is too large for plain Python."""
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    if "both_modes" in marks and "compiled_only" not in marks:
        metafunc.parametrize("compiled", [True, False], indirect=True, ids=["compiled", "python"])


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Keep a few cases of each test in plain Python, which is slow, unless the run is thorough."""
    if config.getoption("hypothesis_profile") == "thorough":
        return
    cases = defaultdict(list)
    for item in items:
        if hasattr(item, "callspec") and item.callspec.params.get("compiled") is False:
            cases[item.nodeid.partition("[")[0]].append(item)
    kept = (group[:: math.ceil(len(group) / PYTHON_CASES)] for group in cases.values())
    dropped = set().union(*cases.values()).difference(*kept)
    items[:] = [item for item in items if item not in dropped]


@pytest.fixture(autouse=True)
def compiled(request: pytest.FixtureRequest) -> Iterator[bool]:
    """Fix the kernels' mode, so that no test depends on the work of those before it."""
    choice = getattr(request, "param", True)
    with credal.config(compile=choice):
        yield choice


def pytest_runtest_teardown() -> None:
    """Close the figures of the test that has just run."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
