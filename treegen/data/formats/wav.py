"""Reads a WAV file as a table with a column for each channel."""

import io
import wave

import numpy as np

from treegen.data.cells import Cells
from treegen.data.table import Table, check_shape
from treegen.errors import InputError
from treegen.text import printable

_UNKNOWN_SIZE = 0xFFFF_FFFF  # what a program that writes to a pipe puts for the size of the samples
_TAGS = (b"ID3", b"id3 ", b"TAG", b"LIST")  # what programs append without correcting the size


def read_wav(raw: bytes, origin: str) -> Table:
    try:
        with wave.open(io.BytesIO(raw), "rb") as file:
            channels, width, rate, promised, *_ = file.getparams()
            is_float = file.getformat() == wave.WAVE_FORMAT_IEEE_FLOAT
            frames = file.readframes(promised)
    except (wave.Error, EOFError, RuntimeError) as error:
        cause = printable(error) or "its header is cut short"
        raise InputError(
            f"{origin} is a damaged or compressed WAV file ({cause}). Save it as PCM WAV."
        ) from None
    if not rate or width not in ((4, 8) if is_float else (1, 2, 3, 4)):
        raise InputError(
            f"{origin} is a damaged WAV file: its header gives {8 * width} bits at {rate} Hz."
        )
    rows = len(frames) // (channels * width)
    if rows < promised != _UNKNOWN_SIZE // (channels * width):
        raise InputError(
            f"{origin} is a damaged WAV file: it ends after sample {rows:,}, and its header "
            f"promises {promised:,}. Copy or export it again."
        )
    beyond = raw[8 + int.from_bytes(raw[4:8], "little") :]
    if beyond.strip(b"\0") and not beyond.lstrip(b"\0").startswith(_TAGS):
        raise InputError(
            f"{origin} is a damaged WAV file: it has {len(beyond):,} bytes after the {rows:,} "
            "samples that its header gives, as when a logger loses power. Repair the header."
        )
    check_shape(rows, channels, origin)
    cells = np.frombuffer(frames, np.uint8, rows * channels * width).reshape(-1, width)
    samples = (cells.view(f"=f{width}") if is_float else _signed(cells)).reshape(rows, channels)
    columns = {f"channel{at}": Cells.of_numbers(own) for at, own in enumerate(samples.T, 1)}
    unit = "float samples" if is_float else f"{8 * width}-bit samples"
    return Table.of_samples(columns, dict.fromkeys(columns, unit), rate, origin)


def _signed(cells: np.typing.NDArray[np.uint8]) -> np.typing.NDArray[np.int32]:
    """The samples with silence at 0. Those of one byte are unsigned, with silence at 128."""
    width = cells.shape[1]
    if width == 1:
        return cells.astype(np.int32) - 128
    # NumPy has no type of three bytes, so each sample fills the high bytes of an int32.
    padded = np.zeros((len(cells), 4), np.uint8)
    padded[:, 4 - width :] = cells
    return np.asarray(padded.view("<i4") >> (32 - 8 * width))
