"""Imports run one way, as docs/architecture.md draws them."""

import ast
import tomllib

import pytest

from tests.support.commands import ROOT

BASICS = {
    "messages",
    "arrays",
    "errors",
    "hashing",
    "limits",
    "parallel",
    "recursion",
    "templating",
    "text",
}
MAY_IMPORT = {
    "model": set(),
    "data": {"model"},
    "windows": {"model", "data"},
    "codegen": {"model", "windows"},
    "learn": {"model", "data", "windows", "codegen"},
    "review": {"model", "data", "windows"},
    "draw": {"model", "codegen", "review"},
}
MAY_IMPORT["pipeline"] = set(MAY_IMPORT)
MAY_IMPORT["library"] = MAY_IMPORT["cli"] = set(MAY_IMPORT)


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_those_below_it(package):
    names = [name for path in ROOT.glob(f"treegen/{package}/**/*.py") for name in imported(path)]
    own = {name.split(".")[1] for name in names if name.startswith("treegen.")}
    assert own
    assert own <= {package, *BASICS, *MAY_IMPORT[package]}
    assert not any(name.startswith("sklearn") for name in names)


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {
        ".".join(p.parent.relative_to(ROOT).parts) for p in ROOT.glob("treegen/**/__init__.py")
    }
    assert set(listed) == found | {"treegen.templates"}
