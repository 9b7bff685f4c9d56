"""Nothing of the user's is lost, whatever goes wrong."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.commands import BOTH, TREEGEN, build, refused, report, run, snapshot, treegen
from tests.support.tables import machines, write
from treegen.pipeline.write.staging import locked

pytestmark = pytest.mark.usefixtures("one_fold")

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
    assert f"t.py: {os.strerror(code)}" in refused("build", "t.csv", "--no-pictures")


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


@pytest.mark.parametrize("blocked", ["t.h", "t.d", "t.tree.json"])
def test_a_file_that_cannot_be_replaced_puts_the_others_back(outdated, monkeypatch, blocked):
    def replace(source, target, real=os.replace):
        if Path(target).name == blocked:
            raise OSError(errno.EPERM, os.strerror(errno.EPERM))
        swapped.append(Path(target).name)
        real(source, target)

    swapped, written = [], Path("t.py").stat().st_mtime_ns
    monkeypatch.setattr(os, "replace", replace)
    words = ("--no-pictures", "--depfile", "t.d", "--held-out", "answers.txt")
    assert f"{blocked}: Operation not permitted" in refused("build", "t.csv", *words)
    assert "t.tree.json" not in swapped  # it comes last
    assert Path("t.py").stat().st_mtime_ns == written


def test_a_depfile_that_cannot_be_written_changes_no_file(outdated):
    Path("folder.d").mkdir()
    for path in ("t.h/t.d", "folder.d"):
        assert path in refused("build", "t.csv", "--no-pictures", "--depfile", path)


@pytest.mark.parametrize("key", ["depfile", "held-out"])
@pytest.mark.parametrize("text", ["mine\n", ""])
def test_a_recipe_replaces_a_foreign_file_only_if_force_is_typed(key, text):
    Path("project").mkdir()
    write(machines(50), "project/t.csv")
    Path("profile").write_text(text)
    recipe = f'data = ["t.csv"]\nno-pictures = true\nforce = true\n{key} = "../profile"\n'
    write(recipe, "project/t.toml")
    assert "type --force" in refused("build", "project/t.toml")
    treegen("build", "project/t.toml", "--force")
    assert Path("profile").read_text() != text
    treegen("build", "project/t.toml")


def test_a_recipes_force_replaces_only_what_treegen_wrote(outdated):
    write('data = ["t.csv"]\nno-pictures = true\nforce = true\n', "t.toml")
    write(Path("t.h").read_text() + "/* edited */\n", "t.h")
    assert "t.h was edited" in treegen("build", "t.toml").stderr
    for name in ("t.h", "t.tree.json"):
        write("mine\n", name)
        assert name in refused("build", "t.toml")


def test_a_build_starts_again_if_another_finished_while_it_trained(outdated, monkeypatch):
    write([*machines(300), *({**row, "mode": "boost"} for row in machines(20))], "other.csv")
    rivals = [("build", "other.csv", "--name", "t", "--no-pictures")]

    def after_the_rival(folder):
        if rivals:
            treegen(*rivals.pop())
        return locked(folder)

    monkeypatch.setattr("treegen.pipeline.build.locked", after_the_rival)
    build()
    assert "T_MODE_BOOST" in Path("t.h").read_text()  # whose code the other build has handed out
    treegen("build", "t.csv", "--check")


@pytest.mark.skipif(sys.platform != "linux", reason="needs the list of locks")
def test_a_build_waits_while_another_writes(outdated):
    before = snapshot()
    with locked(Path()):
        waiting = subprocess.Popen([*TREEGEN, "build", "t.csv", "--no-pictures", "--quiet"])
        while f" {waiting.pid} " not in Path("/proc/locks").read_text():
            assert waiting.poll() is None
            time.sleep(0.02)
        assert snapshot() == before
    assert waiting.wait() == 0
    treegen("build", "t.csv", "--check")
    assert sorted(snapshot()) == sorted(before)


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
