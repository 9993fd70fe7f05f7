"""Fusion of possibility distributions, and the extension principle."""

import itertools
import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from credal import _solvers
from credal._core.arrays import frozen
from credal._core.class_labels import factorize
from credal._core.errors import InputError, IntractableError, TotalConflictError
from credal._core.outcomes import Outcomes
from credal._core.results import Value
from credal._core.threads import map_blocks
from credal._core.tolerances import summing_noise
from credal._core.types import Floats
from credal._core.validation import as_option
from credal._sets.possibility import Possibility

# Calls of the caller's function in `extend`: some seconds.
MAX_COMBINATIONS = 10_000_000


def conjoin(*possibilities: Possibility, t_norm: str = "min") -> Possibility:
    """Fuse sources that are all reliable: a t-norm of their degrees, divided by `consistency`.

    Parameters
    ----------
    *possibilities : Possibility
        One or more, on the same outcomes. Batches broadcast.
    t_norm : {"min", "product", "lukasiewicz"}, default "min"
        The minimum counts a repeated source once. The product suits independent sources.
        Łukasiewicz's ``max(0, a + b - 1)`` rules out what the sources together doubt enough.

    Returns
    -------
    Possibility

    Raises
    ------
    TotalConflictError
        If the t-norm leaves no outcome possible.

    Examples
    --------
    >>> import credal as cr
    >>> a, b = cr.Possibility([1, 0.5, 0.25]), cr.Possibility([0.25, 1, 1])
    >>> cr.evidence.conjoin(a, b)
    Possibility(degrees=[0.5, 1, 0.5], outcomes=(0, 1, 2))
    """
    shape, levels = _read(possibilities, same_outcomes=True)
    fuse = _T_NORMS[as_option(t_norm, "t_norm", _T_NORMS)]

    def block(sources: list[Floats]) -> tuple[Floats, Any]:
        degrees, _ = fuse(sources)
        return degrees, degrees.any(axis=1)

    degrees, possible = _map(block, levels)
    if not possible.all():
        where = f" in set {np.argmin(possible)}" if shape else ""
        raise TotalConflictError(
            f"the sources are in total conflict{where}: the t-norm {t_norm!r} leaves no outcome "
            "possible. Call disjoin if only some of them are reliable"
        )
    return Possibility._adopt(degrees if shape else degrees[0], possibilities[0]._space)


def consistency(*possibilities: Possibility, t_norm: str = "min") -> Value:
    """Return how far sources agree: the largest value of the t-norm of their degrees.

    It is 1 if they all hold some outcome fully possible, and 0 in total conflict.

    Parameters
    ----------
    *possibilities : Possibility
        One or more, on the same outcomes. Batches broadcast.
    t_norm : {"min", "product", "lukasiewicz"}, default "min"
        As for `conjoin`.

    Returns
    -------
    float or ndarray of shape (N,)

    Examples
    --------
    >>> import credal as cr
    >>> cr.evidence.consistency(cr.Possibility([1, 0.5, 0.25]), cr.Possibility([0.25, 1, 1]))
    0.5
    """
    shape, levels = _read(possibilities, same_outcomes=True)
    fuse = _T_NORMS[as_option(t_norm, "t_norm", _T_NORMS)]

    def block(sources: list[Floats]) -> Floats:
        degrees, exponents = fuse(sources)
        with np.errstate(under="ignore"):
            return np.ldexp(_heights(degrees), exponents)[:, 0]

    heights = _map(block, levels)
    return heights if shape else heights.item()


def disjoin(*possibilities: Possibility) -> Possibility:
    """Fuse sources of which at least one is reliable: the largest of their degrees.

    Parameters
    ----------
    *possibilities : Possibility
        One or more, on the same outcomes. Batches broadcast.

    Returns
    -------
    Possibility
        The tightest that holds every member of every source.

    Examples
    --------
    >>> import credal as cr
    >>> cr.evidence.disjoin(cr.Possibility([1, 0, 0.25]), cr.Possibility([0, 1, 0.5]))
    Possibility(degrees=[1, 1, 0.5], outcomes=(0, 1, 2))
    """
    shape, levels = _read(possibilities, same_outcomes=True)
    degrees = _map(lambda sources: reduce(np.maximum, sources, np.zeros(1)), levels)
    return Possibility._adopt(degrees if shape else degrees[0], possibilities[0]._space)


def extend(function: Callable[..., Any], *possibilities: Possibility) -> Possibility:
    """Return the possibility of a function's value, by Zadeh's extension principle.

    A combination of arguments is as possible as the least possible of them, and a value as the most
    possible combination that gives it.

    Parameters
    ----------
    function : callable
        Takes one outcome of each possibility, and returns a hashable label. It is called once for
        each combination, whatever the degrees.
    *possibilities : Possibility
        One for each argument. Their outcomes may differ, and batches broadcast.

    Returns
    -------
    Possibility
        Its outcomes are the distinct values, in order of appearance as the last argument runs
        fastest.

    Raises
    ------
    IntractableError
        If there are more than ten million combinations.

    Examples
    --------
    >>> import credal as cr
    >>> a, b = cr.Possibility({1: 1, 2: 0.5}), cr.Possibility({10: 0.25, 11: 1})
    >>> cr.evidence.extend(lambda x, y: x + y, a, b)
    Possibility(degrees=[0.25, 1, 0.5], outcomes=(11, 12, 13))
    """
    if not callable(function):
        raise InputError(f"function must be callable, but has type {type(function).__name__}")
    shape, levels = _read(possibilities, same_outcomes=False)
    count = math.prod(source._k for source in possibilities)
    if count > MAX_COMBINATIONS:
        raise IntractableError(
            f"extend visits each combination of outcomes, and there are more than the limit of "
            f"{MAX_COMBINATIONS:,}. Coarsen the arguments, or extend two at a time"
        )
    combinations = itertools.product(*(source.outcomes for source in possibilities))
    values = list(itertools.starmap(function, combinations))
    try:
        labels, groups = factorize(values)
    except TypeError as error:
        raise InputError(f"the values of function must be hashable: {error}") from None
    space = Outcomes(labels, "the values of function")

    def block(sources: list[Floats]) -> Floats:
        joint = sources[0]
        for source in sources[1:]:
            joint = np.minimum(joint[:, :, None], source[:, None])
            joint = joint.reshape(len(joint), joint.shape[1] * joint.shape[2])
        return _solvers.possibilities.group_maxima(frozen(joint), frozen(groups), len(space))

    degrees = _map(block, levels, width=count)
    return Possibility._adopt(degrees if shape else degrees[0], space)


def _read(
    possibilities: tuple[Any, ...], *, same_outcomes: bool
) -> tuple[tuple[int, ...], list[Floats]]:
    """Return the shape of the result, and each source's degrees with a row for each of its sets."""
    if not possibilities:
        raise InputError("possibilities must hold at least one Possibility")
    shape: tuple[int, ...] = ()
    for place, source in enumerate(possibilities):
        name = f"possibilities[{place}]"
        if not isinstance(source, Possibility):
            hint = ". To pass several, unpack them with *" * isinstance(source, list | tuple)
            raise InputError(
                f"{name} must be a Possibility, but has type {type(source).__name__}{hint}"
            )
        if same_outcomes:
            possibilities[0]._space.require_same(source._space, name)
        try:
            shape = np.broadcast_shapes(shape, source.shape)
        except ValueError:
            raise InputError(
                f"{name} has {source._n} sets, which does not match a batch of {shape[0]}"
            ) from None
    n = math.prod(shape)
    return shape, [np.broadcast_to(source._levels, (n, source._k)) for source in possibilities]


def _map(function: Callable[[list[Floats]], Any], levels: list[Floats], width: int = 0) -> Any:
    """Run a function on blocks of the sources' rows. `width` is any larger array's row length."""
    cost = 4 * (width + sum(source.shape[1] for source in levels))
    return map_blocks(
        lambda rows: function([source[rows] for source in levels]), len(levels[0]), cost=cost
    )


def _heights(degrees: Floats) -> Floats:
    """Return each row's largest degree, as a column."""
    one_group = frozen(np.zeros(degrees.shape[1], np.intp))
    return _solvers.possibilities.group_maxima(frozen(degrees), one_group, 1)


# Each t-norm gives a new array of degrees, and the power of two (n, 1) that scales each row back.
# Those that round restore ties at the top, on which a lower probability of zero hangs.


def _minimum(sources: list[Floats]) -> tuple[Floats, Any]:
    return reduce(np.minimum, sources, np.ones(1)), 0


def _product(sources: list[Floats]) -> tuple[Floats, Any]:
    # Exponents are kept apart, since an outcome far below the others can still end up on top.
    mantissas, exponents = np.ones(sources[0].shape), np.zeros(sources[0].shape, np.int64)
    for source in sources:
        factors, powers = np.frexp(source)
        mantissas, carries = np.frexp(mantissas * factors)
        exponents += powers + carries
    floor = exponents.min(initial=0)
    top = np.where(mantissas > 0, exponents, floor).max(axis=1, keepdims=True)
    with np.errstate(under="ignore"):
        degrees = np.ldexp(mantissas, exponents - top)
    heights = _heights(degrees)
    tied = degrees >= heights * (1 - 2 * summing_noise(len(sources)))
    return np.where(tied, heights, degrees), top


def _lukasiewicz(sources: list[Floats]) -> tuple[Floats, Any]:
    # The least degree less the doubts of the others, so that a tiny degree met by ones is exact.
    least, doubt = sources[0], np.zeros(1)
    for source in sources[1:]:
        doubt = doubt + (1 - np.maximum(least, source))
        least = np.minimum(least, source)
    noise = summing_noise(len(sources)) * (doubt > 0)
    degrees = np.where(least - doubt > noise, least - doubt, 0.0)
    heights = _heights(degrees)
    tied = (degrees > 0) & (degrees + noise >= _heights(np.maximum(degrees - noise, 0.0)))
    return np.where(tied, heights, degrees), 0


_T_NORMS = {"min": _minimum, "product": _product, "lukasiewicz": _lukasiewicz}
