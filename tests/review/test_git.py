"""The team's flow, in a real repository."""

import re
import shlex
from pathlib import Path

import pytest

from tests.support.commands import ROOT, TREEGEN, build, git, refused, report, rules, treegen
from tests.support.tables import columns, write


def retrain(limit, message=None):
    write(
        columns(
            x=range(0, 100, 2), label=["low" if x < limit else "high" for x in range(0, 100, 2)]
        )
    )
    build()
    if message:
        git("add", ".")
        git("commit", "-m", message)


@pytest.fixture(autouse=True)
def repository():
    git("init", "-b", "main")
    retrain(20, "Train")


def test_either_side_may_be_a_revision():
    retrain(60)
    (change,) = report("diff", "t.tree.json")["changes"]
    assert (change["old"], change["new"], change["when"]) == ("high", "low", "19 <= x < 59")
    git("commit", "-am", "Retrain")
    assert report("diff", "t.tree.json")["equivalent"]
    assert report("diff", "HEAD~1:t.tree.json", "HEAD:t.tree.json")["changes"] == [change]
    assert "git cannot give" in refused("diff", "HEAD~9:t.tree.json", "t.tree.json")
    assert "git cannot give" in refused("diff", "--", "--output=x:t.tree.json", "t.tree.json")


def test_paths_work_from_a_subfolder(monkeypatch):
    Path("below").mkdir()
    monkeypatch.chdir("below")
    assert report("diff", "../t.tree.json")["equivalent"]
    assert report("diff", "HEAD:t.tree.json", "../t.tree.json")["equivalent"]


def test_textconv_shows_a_model_as_rules():
    write("*.tree.json diff=treegen\n", ".gitattributes")
    git("config", "diff.treegen.textconv", shlex.join([*TREEGEN, "show", "--bare"]))
    retrain(60)
    assert {"-x < 19: low", "+x < 59: low"} <= set(git("diff", "t.tree.json").splitlines())


def test_the_way_out_of_a_merge_conflict():
    git("checkout", "-b", "theirs")
    retrain(40, "Theirs")
    git("checkout", "main")
    retrain(60, "Ours")
    git("merge", "theirs", status=1)
    git("checkout", "--theirs", "t.csv")
    assert "git checkout --ours" in refused("build", "t.csv")
    git("checkout", "--ours", "t.tree.json")
    build("t.csv", "--force")
    assert "x < 39: low" in rules()
    treegen("build", "t.csv", "--check")


def test_a_checkout_with_crlf_is_no_edit():
    for name in git("ls-files").split():
        Path(name).unlink()
    git("-c", "core.autocrlf=true", "checkout", ".")
    assert b"\r\n" in Path("t.h").read_bytes()
    treegen("build", "t.csv", "--check")
    assert build()["wrote"] == []
    retrain(60)


def test_the_pre_commit_hooks_are_commands_that_work():
    entries = re.findall(r"entry: treegen (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())
    check, rebuild = (shlex.split(entry) for entry in entries)
    treegen(*check, "t.csv")
    write(Path("t.csv").read_text() + "101,low\n")
    treegen(*check, "t.csv", status=1)
    treegen(*rebuild, "t.csv")
    treegen(*check, "t.csv")
