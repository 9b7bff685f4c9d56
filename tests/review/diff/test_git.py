"""The team's flow, in a real repository."""

import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.commands import (
    ROOT,
    TREEGEN,
    build,
    git,
    need,
    refused,
    report,
    rules,
    run,
    treegen,
)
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


def test_textconv_survives_a_merge_conflict():
    write("*.tree.json diff=treegen\n", ".git/info/attributes")
    git("config", "diff.treegen.textconv", shlex.join([*TREEGEN, "show", "--bare"]))
    git("checkout", "-b", "theirs")
    retrain(40, "Theirs")
    git("checkout", "main")
    retrain(60, "Ours")
    git("merge", "theirs", status=1)
    assert "<<<<<<<" in git("diff", "t.tree.json")


# Keeps a pull request's comments in a file, and answers the three calls that the workflow makes.
GH = """#!/bin/bash
body() { jq --rawfile body review.md "$1" comments.json > next.json && mv next.json comments.json; }
case "$*" in
*--jq*) jq -r "${@: -1}" comments.json ;;
*PATCH*) body "map(if .id == ${4##*/} then .body = \\$body else . end)" ;;
*) body '. + [{id: (length + 1), user: {login: "github-actions[bot]"}, body: $body}]' ;;
esac
"""


def test_the_workflow_reviews_a_first_model_and_keeps_one_comment_of_its_own():
    need("jq")
    page = (ROOT / "docs/build-systems.md").read_text(encoding="utf-8")
    steps = re.findall(r"run: (treegen .*\n|\|\n(?: {10}.*\n)+)", page)
    assert len(steps) == 3
    Path("bin").mkdir()
    write(GH, "bin/gh")
    Path("bin/gh").chmod(0o755)
    other = {"id": 1, "user": {"login": "github-actions[bot]"}, "body": "Coverage: 90%"}
    write(json.dumps([other]), "comments.json")
    path = os.pathsep.join(["bin", str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "NUMBER": "7", "GITHUB_STEP_SUMMARY": "summary.md"}
    write('data = ["pump.csv"]\nno-pictures = true\n', "pump.toml")
    for limit in (30, 70):
        retrain(limit)
        shutil.copy("t.csv", "pump.csv")
        treegen("build", "pump.toml")
        git("add", "pump.*")
        git("commit", "-m", "Train")
        for step in steps:
            run("bash", "-ec", step.removeprefix("|"), env=environment)
        comments = json.loads(Path("comments.json").read_text())
        assert [each["body"] for each in comments] == [other["body"], Path("review.md").read_text()]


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
