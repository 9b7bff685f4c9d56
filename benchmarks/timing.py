"""Jobs timed in turns, so that a busy spell slows both sides."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

from benchmarks.run import Run

Job = Callable[[], object]
TREEGEN = (sys.executable, "-m", "treegen")
HEADS = ["job", "against", "treegen", "peer", "ratio"]
_ROUNDS, _ENOUGH = 5, 8  # or seconds, after which no further round starts


def process(*words: object) -> Job:
    """Each run is in an empty folder, with bytecode cached as on a user's machine."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}

    def job() -> None:
        with tempfile.TemporaryDirectory() as folder:
            command = list(map(str, words))
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
            if done.returncode:
                raise RuntimeError(f"{command} failed: {done.stderr.decode(errors='replace')}")

    return job


def race(job: str, against: str, ours: Job, theirs: Job, run: Run) -> list[str]:
    mine, peers = medians([ours, theirs], run)
    return [job, against, f"{mine:.2f}", f"{peers:.2f}", f"{mine / peers:.2f}"]


def medians(jobs: list[Job], run: Run) -> list[float]:
    rounds: list[list[float]] = []
    while len(rounds) < (1 if run.smoke else _ROUNDS) and sum(map(sum, rounds)) < _ENOUGH:
        rounds.append([])
        for job in jobs:
            start = time.perf_counter()
            job()
            rounds[-1].append(time.perf_counter() - start)
    return [statistics.median(times) for times in zip(*rounds, strict=True)]
