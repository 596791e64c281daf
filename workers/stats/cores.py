"""How a fit uses the machine's cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

SHARED_FROM = 250_000
"""Answers. With fewer, threads cost more CPU time than they save in waiting."""

_MOST_THREADS = 4
"""More would only queue for the interpreter."""

_libraries = cache(ThreadpoolController)


@contextmanager
def serial_blas() -> Iterator[None]:
    """A fit makes thousands of small products. Threads that meet after each one stall on a busy machine."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


def each(work: Callable[[Item], Result], items: Sequence[Item], *, shared: bool) -> list[Result]:
    """The results in order. Work that is `shared` among threads must not write where another item's does."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not shared or cores == 1:
        return list(map(work, items))
    with ThreadPoolExecutor(min(cores, _MOST_THREADS)) as pool:
        return list(pool.map(work, items))


def shares(rows: int, shared: bool) -> list[slice]:
    """The rows in a few equal runs, or in one. Their number is fixed, so that sums over them are too."""
    count = _MOST_THREADS if shared else 1
    return [slice(rows * i // count, rows * (i + 1) // count) for i in range(count)]


def in_runs(work: Callable[[slice], np.ndarray], rows: int, step: int) -> np.ndarray:
    """`work` on a few rows at a time, so that its intermediate arrays stay in the processor's cache."""
    if rows <= step:
        return work(slice(0, rows))
    first = work(slice(0, step))
    result = np.empty((rows, *first.shape[1:]), first.dtype)
    result[:step] = first

    def fill(start: int) -> None:
        result[start : start + step] = work(slice(start, start + step))

    each(fill, range(step, rows, step), shared=rows >= 8 * step)
    return result
