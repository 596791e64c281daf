"""How a fit uses the machine's cores."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)


@contextmanager
def serial_blas() -> Iterator[None]:
    """A fit makes thousands of small products. Threads that meet after each one stall on a busy machine."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield
