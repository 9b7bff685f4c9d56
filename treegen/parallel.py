"""Threads for large arrays, on which NumPy and Arrow work outside the interpreter's lock."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
_WORTH_THREADS = 2_000_000  # cells


def mapped(work: Callable[[T], R], items: Sequence[T], cells: int) -> list[R]:
    """`work` on each item, in order. `cells` is the size of the whole job."""
    threads = min(os.cpu_count() or 1, len(items), 4)
    if threads < 2 or cells < _WORTH_THREADS:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)
