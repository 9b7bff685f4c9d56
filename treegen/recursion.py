"""Recursion that a deep tree cannot overflow."""

from collections.abc import Generator
from typing import Any

type Recursive[T] = Generator[Any, Any, T]


def unwind[T](call: Recursive[T]) -> T:
    """Run a generator that writes each of its recursive calls as `result = yield f(...)`."""
    stack: list[Recursive[Any]] = [call]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as done:
            stack.pop()
            result = done.value
    answer: T = result
    return answer
