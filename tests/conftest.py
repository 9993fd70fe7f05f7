import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support.shared_data import SHARED

# No deadline, because the first example compiles the kernels.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "thorough", settings.get_profile("seeded"), derandomize=False, max_examples=1500
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def hear_ctrl_c():
    """Undo a shell's `&`, under which Ctrl-C is ignored and the tests of it would never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if item.get_closest_marker("reference") and not (SHARED / "reference").is_dir():
        pytest.skip("the public data and expected values in ../shared are absent")
