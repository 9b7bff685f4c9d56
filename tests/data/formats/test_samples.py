"""WAV files and Edge Impulse's samples, which state their own rate."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest

import treegen as library
from tests.data.support import cells, dataset, notes, types
from tests.support.commands import build, refused, report
from tests.support.generated import model_file
from tests.support.tables import write

BY_NAME = "--label-from-filename"
PCM = bytes.fromhex("0100000000001000800000aa00389b71")  # the GUID of an extensible file


def wav(frames, bits=16, channels=1, rate=8000, form=1, size=None):
    """Laid out byte by byte, with a chunk of odd length that a reader must pass over."""
    align = channels * bits // 8
    fields = struct.pack("<HHIIHH", form, channels, rate, rate * align, align, bits)
    if form == 0xFFFE:
        fields += struct.pack("<HHI", 22, bits, 0) + PCM
    chunks = b"fmt " + struct.pack("<I", len(fields)) + fields + b"LIST\3\0\0\0abc\0"
    chunks += b"data" + struct.pack("<I", size or len(frames)) + frames
    return b"RIFF" + struct.pack("<I", 4 + len(chunks)) + b"WAVE" + chunks


def pcm(numbers, bits=16):
    return b"".join(int(each).to_bytes(bits // 8, "little", signed=True) for each in numbers)


def tone(hertz, seed, rate=8000, samples=1024):
    dice = np.random.default_rng(seed)
    wave = 3000 * np.sin(np.arange(samples) * 2 * np.pi * hertz / rate + dice.uniform(0, 6))
    return (wave + dice.normal(0, 50, samples)).round().astype(int)


def sample(values, names=("accX", "accY"), units="m/s2", **payload):
    sensors = [{"name": name, "units": units} for name in names]
    payload = {"interval_ms": 16, "sensors": sensors, "values": values} | payload
    return json.dumps({"protected": {"ver": "v1"}, "signature": "0", "payload": payload}, indent=1)


@pytest.mark.parametrize("form", [1, 0xFFFE])
@pytest.mark.parametrize("bits", [16, 24, 32])
def test_each_channel_is_a_column_of_signed_numbers(bits, form):
    left, right = [-(2 ** (bits - 1)), -1, 7], [2 ** (bits - 1) - 1, 0, -300]
    frames = pcm(np.ravel([left, right], "F"), bits)
    Path("t.wav").write_bytes(wav(frames, bits, 2, 22050, form))
    data = dataset("t.wav", label_from_filename=True)
    assert (cells(data, "channel1"), cells(data, "channel2")) == (left, right)
    assert data.rates.common() == 22050


@pytest.mark.parametrize(
    ("file", "numbers"),
    [
        (wav(bytes([0, 128, 255]), 8), [-128, 0, 127]),
        (wav(struct.pack("<3f", -1, 0.25, 0.5), 32, form=3), [-1, 0.25, 0.5]),
        (wav(pcm([5, -9, 2]), size=0xFFFF_FFFF), [5, -9, 2]),
        (wav(pcm([5, -9, 2])) + b"TAG a title", [5, -9, 2]),
    ],
    ids=["8 bits", "floats", "from a pipe", "tagged"],
)
def test_other_kinds_of_wav(file, numbers):
    Path("t.wav").write_bytes(file)
    assert cells(dataset("t.wav", label_from_filename=True), "channel1") == numbers


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (wav(pcm(range(100)))[:-50], "ends after sample 75, and its header promises 100"),
        (wav(pcm(range(100)))[:30], "header is cut short"),
        (wav(pcm(range(100)), form=17), "compressed"),
        (wav(pcm(range(100)), rate=0), "0 Hz"),
        (wav(b""), "no rows"),
        (wav(pcm(range(100))) + pcm(range(1, 301)), "600 bytes after the 100 samples"),
    ],
    ids=range(6),
)
def test_a_damaged_wav_file_is_named(file, cause):
    Path("t.wav").write_bytes(file)
    message = refused("build", "t.wav", BY_NAME)
    assert "t.wav" in message and cause in message


def test_sounds_train_and_are_answered_at_their_rate_and_depth():
    Path("logs").mkdir()
    for seed in range(6):
        name, hertz = [("low", 300), ("high", 1500)][seed % 2]
        Path(f"logs/{name}.{seed}.wav").write_bytes(wav(pcm(tone(hertz, seed))))
    build("logs", BY_NAME, "--window", 128)
    assert model_file()["window"]["rate"] == 8000
    assert library.load("t.tree.json").evaluate("logs").accuracy == 1
    Path("high.wav").write_bytes(wav(pcm(tone(1500, 9, 44100, 11290)), rate=44100))
    assert "44100 Hz" in refused("predict", "t.tree.json", "high.wav")
    answers = report("predict", "t.tree.json", "high.wav", "--rate", 8000)["predictions"]
    assert answers == ["high"] * 16
    Path("logs/low.wav").write_bytes(wav(pcm(256 * tone(300, 9), 24), 24))
    assert '"16-bit samples"' in refused("predict", "t.tree.json", "logs/low.wav")
    assert '"24-bit samples" in logs/low.wav' in refused("build", "logs", "--name", "t")


def test_the_spans_of_a_sound_go_by_its_rate():
    Path("t.wav").write_bytes(wav(pcm(tone(300, 0))))
    write("0.010000\t0.020000\tknock\n", "t.txt")
    data = dataset("t.wav", label_spans=".txt", background="quiet", window=32)
    assert np.flatnonzero(data.labels == 0).tolist() == list(range(80, 160))


def test_an_edge_impulse_sample_has_a_column_for_each_sensor():
    write(sample([[1, 0.5], [-2, None], [None, 7]]), "t.json")
    data = dataset("t.json", label_from_filename=True)
    assert types(data) == {"accX": "int16", "accY": "float"}
    assert (cells(data, "accX"), cells(data, "accY")) == ([1, -2, None], [0.5, None, 7])
    assert data.rates.common() == 62.5
    write(sample([4, -5, 9], ["audio"], interval_ms=0.0625), "t.json")
    data = dataset("t.json", label_from_filename=True)
    assert (cells(data, "audio"), data.rates.common()) == ([4, -5, 9], 16000)


def test_an_exported_project_builds_and_its_other_files_are_passed_over():
    for folder in ("training", "testing"):
        Path("export", folder).mkdir(parents=True)
        write('{"version": 1, "files": []}', f"export/{folder}/info.labels")
        for seed in range(4):
            name, hertz = [("idle", 300), ("wave", 1500)][seed % 2]
            values = np.reshape(tone(hertz, [seed, len(folder)]) / 100, (2, -1)).T.tolist()
            units = ["m/s2", "m/s^2"][seed // 2]
            write(sample(values, units=units), f"export/{folder}/{name}.json.2s8h{seed}.json")
    write('{"name": "my project"}', "export/training/settings.json")
    built = build("export/training", BY_NAME, "--window", 32, "--test", "export/testing")
    assert (built["classes"], built["test"]["accuracy"]) == (["idle", "wave"], 1)
    assert "settings.json" in notes(dataset("export/training", label_from_filename=True))[0]
    write(sample([[1, 2]] * 40, units="mg"), "export/training/idle.9.json")
    assert '"mg" in export/training/idle.9.json' in refused("build", "export/training", BY_NAME)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (sample([[1, 2]] * 9)[:-40], "t.json, line 49"),
        (sample([[1, 2], [3]]), "t.json, sample 2"),
        (sample([[1, 2], [3, "x"]]), 'sensor "accY", sample 2'),
        (sample([[1, 2], [3, True]]), 'sensor "accY", sample 2'),
        (sample([[1, 10**30]]), "too large"),
        (sample("Ref-BINARY-i16"), "a list as payload.values"),
        (sample([[1, 2]], interval_ms=0), "interval_ms"),
        (sample([[1, 2]], interval_ms=None), "a number as payload.interval_ms"),
        (sample([[1, 2]], sensors=[{}, {}]), "payload.sensors[0].name"),
        (sample([[1, 2]], names="aa"), "repeated"),
        (sample([]), "no rows"),
        ("// a note\n" + sample([[1, 2]] * 9), "t.json, line 1"),
        ('{"payload": ' + "[" * 200_000, "t.json"),
    ],
    ids=range(13),
)
def test_a_damaged_sample_is_refused_with_its_place(text, cause):
    write(text, "t.json")
    assert cause in refused("build", "t.json", BY_NAME)


def test_a_huge_sample_is_refused_before_it_is_parsed(monkeypatch):
    monkeypatch.setattr("treegen.limits.JSON_BYTES", 100)
    write(sample([[1, 2]] * 9)[:-40], "t.json")
    assert "limit of 100" in refused("build", "t.json", BY_NAME)


@pytest.mark.parametrize("suffix", ["csv", "wav", "json", "parquet"])
def test_a_git_lfs_pointer_is_no_data(suffix):
    Path("logs").mkdir()
    for name in ("on", "off"):
        pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a1' * 32}\nsize 481\n"
        write(pointer, f"logs/{name}.{suffix}")
    assert f"off.{suffix} is a Git LFS pointer" in refused("build", "logs", BY_NAME)
