"""The command line. Its slow imports are lazy, so that a command loads only what it uses."""

import gc
import os
import sys

lazy from treegen.cli.app import app


def main() -> None:
    # A build makes few cycles and no matrix products worth a pool of threads.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]

    try:
        # On Windows typer would expand every word, so that --drop "sensor*" became file names.
        app(prog_name="treegen", windows_expand_args=False)
    finally:
        gc.freeze()  # spares the exit a pass over every object
