"""Nothing of the user's is lost, whatever goes wrong."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import BOTH, TREEGEN, build, refused, report, run, snapshot, treegen
from tests.support.tables import machines, write

POSIX = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture
def outdated():
    """A build, and then other rows."""
    write(machines(200))
    build()
    write(machines(200, noise=1))


@pytest.mark.parametrize("name", ["t.h", "t.py", "t.png", "t.dot", "t.tree.json"])
def test_a_users_own_file_is_replaced_only_by_force(name):
    write(machines(50))
    write("mine\n", name)
    assert name in refused("build", "t.csv", *BOTH)
    assert name in treegen("build", "t.csv", *BOTH, "--force", "--quiet").stderr
    assert Path(name).read_bytes() != b"mine\n"


@pytest.mark.parametrize("name", ["t.h", "t.py"])
def test_edited_code_is_protected(outdated, name):
    write(Path(name).read_text().replace("hot", "warm"), name)
    assert f"{name} was edited" in refused("build", "t.csv")
    assert f"{name} was edited" in refused("emit", "t.tree.json")


def test_an_edited_svg_is_protected_like_code():
    write(machines(50))
    treegen("build", "t.csv", "--picture", "svg")
    drawn = Path("t.svg").read_bytes()
    assert report("build", "t.csv", "--picture", "svg")["wrote"] == []
    Path("t.svg").write_bytes(drawn.replace(b"</svg>", b"<text>ours</text></svg>"))
    assert "t.svg was edited" in refused("build", "t.csv")
    treegen("emit", "t.tree.json", "--force")
    assert Path("t.svg").read_bytes() == drawn


def test_an_input_is_never_an_output():
    write(machines(50), "t.dot")
    assert "is an input" in refused("build", "t.dot", "--force")


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_disk_that_fails_midway_leaves_the_old_files(outdated, monkeypatch, code):
    outcomes = [OSError(code, os.strerror(code)), None]

    def fsync(_):
        if failure := outcomes.pop():
            raise failure

    monkeypatch.setattr(os, "fsync", fsync)
    assert f"t.h: {os.strerror(code)}" in refused("build", "t.csv", "--no-pictures")


def in_python(before, *words, status):
    script = f"import os, resource, signal\n{before}\nfrom treegen.cli import main\nmain()"
    return run(sys.executable, "-c", script, *words, status=status)


@POSIX
def test_a_real_limit_on_writing(outdated):
    before, limit = snapshot(), "resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))"
    assert "File too large" in in_python(limit, "build", "t.csv", "--no-pictures", status=2).stderr
    assert snapshot() == before


@POSIX
def test_ctrl_c_leaves_the_old_files(outdated):
    before, stop = snapshot(), "os.fsync = lambda _: signal.raise_signal(signal.SIGINT)"
    assert "Traceback" not in in_python(stop, "build", "t.csv", "--no-pictures", status=130).stderr
    assert snapshot() == before


@POSIX
@pytest.mark.parametrize("swapped", [0, 1, 2])
def test_the_next_build_recovers_from_a_kill(outdated, swapped):
    kill = (
        f"steps = [os.replace] * {swapped} + [lambda *_: signal.raise_signal(signal.SIGKILL)]\n"
        "os.replace = lambda *paths: steps.pop(0)(*paths)"
    )
    in_python(kill, "build", "t.csv", "--no-pictures", status=-signal.SIGKILL)
    assert build()["wrote"]
    treegen("build", "t.csv", "--check")


def test_two_builds_at_once(outdated):
    write(machines(300), "other.csv")
    command = [*TREEGEN, "build", "--name", "t", "--no-pictures", "--quiet"]
    builds = [subprocess.Popen([*command, data]) for data in ("t.csv", "other.csv")]
    assert [each.wait() for each in builds] == [0, 0]
    build()
    treegen("build", "t.csv", "--check")
    assert sorted(snapshot()) == ["other.csv", "t.csv", "t.h", "t.py", "t.tree.json"]


@POSIX
@pytest.mark.parametrize("command", [["predict", "mushrooms.csv"], ["show"]])
def test_a_closed_pipe_ends_quietly(mushrooms, command):
    words = [*TREEGEN, command[0], "mushrooms.tree.json", *command[1:]]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@POSIX
def test_oversized_input_is_refused_under_a_cap_on_memory_and_time():
    import gzip

    for name in ("huge.csv", "huge.tree.json"):
        with Path(name).open("wb") as file:
            file.truncate(5_000_000_000)  # sparse
    Path("bomb.csv.gz").write_bytes(gzip.compress(b"0" * 50_000_000) * 90)
    cap = (
        "resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))\n"
        "resource.setrlimit(resource.RLIMIT_CPU, (60, 60))"
    )
    for words in (["build", "huge.csv"], ["show", "huge.tree.json"], ["build", "bomb.csv.gz"]):
        assert "over the limit" in in_python(cap, *words, status=2).stderr
