"""Tracing a smaller graph for problems that have none of the further keywords."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LEAN = ContextVar("lean", default=False)


@contextmanager
def lean(on: bool) -> Iterator[None]:
    """Within the block or the decorated function, forms lack the further keywords if `on`."""
    token = _LEAN.set(on)
    try:
        yield
    finally:
        _LEAN.reset(token)


def in_use(keywords: Collection[str] | None) -> Collection[str] | None:
    """Return those of a model's keywords that the graph being traced has to read."""
    return () if _LEAN.get() else keywords
