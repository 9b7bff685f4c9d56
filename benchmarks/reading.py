"""The time to read a logger's prefixed lines, beside that for the same table as clean CSV."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.report import print_table
from benchmarks.run import Run
from benchmarks.timing import medians
from treegen.data.dataset import build_dataset
from treegen.data.matching import read_for_training
from treegen.model.options import Options

# For each logger, its line and the clean line that holds the same columns.
_LINES = {
    "RTT": ("00> {row}", "{row}"),
    "PlatformIO": ("{time} > {row}", "{time},{row}"),
    "Zephyr": ("[{time},000] <inf> imu: {row}", "{time},{row}"),
    "ESP-IDF": ("I ({millis}) imu: {row}", "{millis},{row}"),
    "ESP-IDF, in colour": ("\x1b[0;32mI ({millis}) imu: {row}\x1b[0m", "{millis},{row}"),
}


def compare(run: Run) -> None:
    readings = np.random.default_rng(0).normal(0, 50, (run.rows, 3)).astype(int).tolist()
    fields = [
        {"time": _time(10 * at), "millis": 10 * at, "row": ",".join(map(str, row))}
        for at, row in enumerate(readings)
    ]
    paths = [run.scratch / "prefixed.log", run.scratch / "clean.csv"]

    def timed(logger: str) -> list[str]:
        for path, line in zip(paths, _LINES[logger], strict=True):
            path.write_text("".join(line.format_map(each) + "\n" for each in fields))
        prefixed, clean = medians([partial(_read, path) for path in paths], run)
        return [logger, f"{prefixed:.2f}", f"{clean:.2f}", f"{prefixed / clean:.2f}"]

    heads = ["logger", "prefixed", "clean", "ratio"]
    print_table(f"Seconds to read {run.rows:,} lines", heads, map(timed, _LINES))


def _time(millis: int) -> str:
    return f"{millis // 3_600_000:02}:{millis // 60_000 % 60:02}:{millis % 60_000 / 1000:06.3f}"


def _read(path: Path) -> None:
    """All that a build does before it learns: it parses the cells, and finds the recordings."""
    options = Options(label_from_filename=True)
    build_dataset(read_for_training([path], options, None), options, None)
