"""Holding torch to one thread, as products this small take longer to share out than to do."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import torch

_lock = Lock()

# The count to restore, once for each open block. A thread that starts inside one would read 1.
_counts: list[int] = []


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Hold torch to one thread, and then put its count back, even if blocks overlap in threads."""
    with _lock:
        own = torch.get_num_threads()  # torch sets a thread up on its first call
        _counts.append(_counts[0] if _counts else own)
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            torch.set_num_threads(_counts.pop())
