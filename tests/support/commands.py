"""Runs treegen and other programs as a user would."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import typer.testing
from typer.testing import CliRunner

from treegen.cli.app import app

ROOT = Path(__file__).parents[2]
TREEGEN = (sys.executable, "-m", "treegen")
# The runner would build all the commands anew for each call, which adds up to a minute.
typer.testing._get_command = functools.cache(typer.testing._get_command)
BOTH = ("--lang", "c", "--lang", "python")


def treegen(*words, status=0, stdin=None):
    """In this process, which is quicker. `status` is the exit status to expect, or several."""
    result = CliRunner().invoke(app, list(map(str, words)), stdin, catch_exceptions=False)
    assert result.exit_code in (status if isinstance(status, tuple) else [status]), result.output
    return result


def report(*words, status=0):
    return json.loads(treegen(*words, "--json", status=status).stdout)


def build(*words):
    """Builds the model t, in both languages and without pictures."""
    return report("build", *(words or ["t.csv"]), "--name", "t", "--no-pictures", *BOTH)


def refused(*words):
    """The message of a command that must exit 2 and touch nothing."""
    before = snapshot()
    result = treegen(*words, status=2)
    assert snapshot() == before
    assert not result.stdout
    return result.stderr


def rules():
    return treegen("show", "t.tree.json", "--bare").stdout.splitlines()


def snapshot():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@contextlib.contextmanager
def scratch():
    """Another empty folder, as for each example of a property test."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield


def lacking(what):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")


def need(program):
    """Without it the test is skipped, or under CI=true it fails."""
    if not shutil.which(program):
        lacking(program)


def run(*words, status=0, **settings):
    need(words[0])
    done = subprocess.run(
        list(map(str, words)),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=300,
        **({"stdin": subprocess.DEVNULL} | settings),
    )
    assert done.returncode == status, (done.stdout + done.stderr)[-3000:]
    return done


def git(*words, status=0):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    isolated = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return run("git", *identity, *words, status=status, env=isolated).stdout
