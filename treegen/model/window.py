"""How raw samples become the features that the trees read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from treegen.model.schema import Column, Schema


@dataclass(frozen=True)
class Window:
    length: int
    samples: tuple[Column, ...]  # the log's own columns


def window_entry(window: Window) -> dict[str, Any]:
    return {"length": window.length}


def read_window(entry: dict[str, Any], samples: tuple[Column, ...], schema: Schema) -> Window:
    return Window(entry["length"], samples)
