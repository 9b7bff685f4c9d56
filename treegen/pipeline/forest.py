"""--trees: several small trees, where they do better than one."""

from __future__ import annotations

from treegen.pipeline.task import Learned, Task
from treegen.pipeline.tree import one_tree


def forest(task: Task) -> Learned:
    return one_tree(task)
