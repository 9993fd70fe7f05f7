"""A timer that needs only the standard library, so that a peer's environment can use it too."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def timed(function: Callable[[], T], enough: float = 1.5) -> tuple[T, float]:
    """Call until `enough` seconds of CPU are spent. Return the result and the least time."""
    times: list[float] = []
    while sum(times) < enough:
        start = time.process_time()
        result = function()
        times.append(time.process_time() - start)
    return result, min(times)
