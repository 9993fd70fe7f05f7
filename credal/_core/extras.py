"""The error for a package that only an extra installs."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an optional package, so that its absence names the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error}. This part of credal needs the extra {extra!r}: "
            f'pip install "credal-engine[{extra}]"',
            name=error.name,
        ) from error
