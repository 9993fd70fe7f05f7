"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

F = TypeVar("F", bound=Callable[..., Any])


def _compiler(**options: Any) -> Callable[[F], F]:
    options.update(nogil=True, error_model="numpy")

    def decorate(function: F) -> F:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # numba found no folder that it can write to
            return numba.njit(**options)(function)

    return decorate


# Division by zero gives inf or NaN, as in NumPy.
kernel = _compiler()

# For small helpers in a hot loop: a real call would count references to each array that it passes.
inlined = _compiler(inline="always")

# For long sums, which use vector instructions only if they may be reordered.
summing = _compiler(fastmath={"reassoc", "nsz"})
