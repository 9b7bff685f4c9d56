"""Threads for large arrays, on which NumPy and Arrow work outside the interpreter's lock."""

import os
from collections.abc import Callable, Sequence
lazy from concurrent.futures import ThreadPoolExecutor

_WORTH_THREADS = 2_000_000  # cells; a smaller job gains too little from threads


def mapped[T, R](
    work: Callable[[T], R], items: Sequence[T], cells: int, waits: bool = False
) -> list[R]:
    """Calls `work` on each item, and returns the results in order.

    `cells` is the size of the whole job. `waits` says that the work mostly waits for other
    programs, so that threads pay at any size.
    """
    threads = min(os.cpu_count() or 1, len(items), 4)
    if threads < 2 or (cells < _WORTH_THREADS and not waits):
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)
