"""The one place where batches are cut into blocks of rows and spread over threads."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from credal._core.config import config, shows_progress, thread_limit

T = TypeVar("T")

# Operations in a block: a few milliseconds, so that Ctrl-C is heard and temporaries stay small.
BLOCK = 2**20


def progress(steps: Iterable[T], total: int, description: str) -> Iterable[T]:
    """Wrap the steps in a progress bar if `config` asks for one."""
    if not shows_progress():
        return steps
    from tqdm.auto import tqdm

    return tqdm(steps, total=total, desc=description)


def map_blocks(function: Callable[[slice], T], n_rows: int, *, cost: float) -> T:
    """Call `function` on consecutive slices of the rows, and join what it returns.

    It must return an array, or a tuple of arrays, with one row for each row of its slice. `cost`
    is roughly the operations for one row, and no less than the numbers that a row holds at once.
    The blocks depend on it alone, so results are the same on any number of threads.
    """
    size = max(1, int(BLOCK / max(cost, 1)))
    if n_rows <= size:
        return function(slice(0, n_rows))
    blocks = [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]

    def task(rows: slice) -> T:
        with config(n_threads=1, progress=False):  # a block starts no threads or bars of its own
            return function(rows)

    n_threads = min(thread_limit(), len(blocks))
    if n_threads == 1:
        return _join(map(task, blocks), blocks)
    # A pool for each call, because a lasting one would have lost its threads after a fork.
    pool = ThreadPoolExecutor(n_threads)
    try:
        return _join(pool.map(task, blocks), blocks)
    finally:
        pool.shutdown(cancel_futures=True)


def _join(results: Iterable[Any], blocks: list[slice]) -> Any:
    """Copy each block's result into place as it comes, so that few are held at once."""
    joined: list[np.ndarray] = []
    for result, rows in zip(progress(results, len(blocks), "blocks"), blocks, strict=True):
        parts = result if isinstance(result, tuple) else (result,)
        joined = joined or [np.empty((blocks[-1].stop, *p.shape[1:]), p.dtype) for p in parts]
        for whole, part in zip(joined, parts, strict=True):
            whole[rows] = part
    return tuple(joined) if isinstance(result, tuple) else joined[0]
