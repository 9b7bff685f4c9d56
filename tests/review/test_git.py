"""The team's flow, in a real repository."""

import json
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


def test_a_merge_in_which_both_sides_add_a_class_and_an_option():
    """The steps are those of docs/recipes.md."""

    def add(label, start, key):
        lines = Path("t.csv").read_text().splitlines(keepends=True)
        write("".join(lines) + "".join(f"{x},{label}\n" for x in range(start, start + 40, 2)))
        write(key + Path("t.toml").read_text(), "t.toml")
        treegen("build", "t.toml")
        git("commit", "-am", label)

    def codes():
        return dict(re.findall(r"#define T_CLASS_(\w+) +\(?(\d+)", Path("t.h").read_text()))

    treegen("init", "t.csv", "--no-pictures")
    git("add", ".")
    git("commit", "-m", "Add the recipe")
    git("checkout", "-b", "feature")
    add("frozen", -40, 'unknown = "frozen"\n')
    git("checkout", "main")
    add("melted", 100, 'cost = ["melted:high=9"]\n')
    shipped = codes()
    git("checkout", "feature")
    assert codes()["FROZEN"] == shipped["MELTED"]

    git("merge", "main", status=1)
    assert "merge conflict" in refused("build", "t.toml")
    for name in ("t.toml", "t.csv"):
        write(re.sub(r"(?m)^[<=>]{7}.*\n", "", Path(name).read_text()), name)
    git("checkout", "main", "--", "t.tree.json")
    treegen("build", "t.toml", "--force")
    git("commit", "-am", "Merge")

    assert codes() == shipped | {"FROZEN": "3"}
    options = json.loads(Path("t.tree.json").read_text())["options"]
    assert (options["unknown"], options["cost"]) == ("frozen", ["melted:high=9"])
    treegen("build", "t.toml", "--check")


@pytest.mark.parametrize("argument", ["t.csv", "t.toml"])
def test_the_pre_commit_hooks_are_commands_that_work(argument):
    entries = re.findall(r"entry: treegen (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())
    check, rebuild = (shlex.split(entry) for entry in entries)
    treegen("init", "t.csv", "--no-pictures")
    treegen(*check, argument)
    write(Path("t.csv").read_text() + "101,low\n")
    treegen(*check, argument, status=1)
    treegen(*rebuild, argument)
    treegen(*check, argument)
