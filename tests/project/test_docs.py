"""The commands and examples in the docs run as written, and print what is shown."""

import os
import re
import sys
from pathlib import Path

import pytest

from tests.support.commands import ROOT, git, need, run, treegen
from tests.support.generated import STRICT
from tests.support.tables import write
from treegen import limits

PAGES = [
    "README.md",
    "examples/README.md",
    *(f"docs/{p.name}" for p in sorted(ROOT.glob("docs/*.md"))),
]
TOOLS = {
    "cmake": ["cmake", "make", "arm-none-eabi-gcc", "qemu-system-arm"],
    "arm-none-eabi-gcc": ["arm-none-eabi-gcc"],
    "qemu-system-arm": ["qemu-system-arm"],
    "atmega": ["avr-gcc"],
    "gcc": ["gcc"],
    "verify": ["gcc"],
}


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.MULTILINE | re.DOTALL)


@pytest.fixture
def clone(examples):
    git("init")
    git("config", "user.name", "test")
    git("config", "user.email", "test@example.invalid")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")])
def test_commands(page, clone):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "GIT_CONFIG_GLOBAL": os.devnull}
    for step in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        for tool in (tool for word in TOOLS if word in command for tool in TOOLS[word]):
            need(tool)
        done = run("bash", "-c", command, env=environment)
        assert set(shown) - {"..."} <= set((done.stdout + done.stderr).splitlines()), command


def test_the_library_page(clone):
    examples = blocks("docs/library.md", "python")
    assert examples
    exec("\n".join(examples), {})


def test_quoted_code_is_the_real_code(mushrooms):
    assert blocks("README.md", "c")[0] in text("examples/mushrooms.h")
    for line in blocks("docs/model-format.md", "json")[0].splitlines():
        assert line in text("examples/pump/pump.tree.json")
    write(blocks("docs/firmware.md", "c")[0], "use.c")
    run("gcc", *STRICT, "-c", "use.c")


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text(page)):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(path), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_limits_are_those_in_the_code():
    stated = re.findall(r"\| ([\d,]+) \|$", text("docs/limits.md"), re.MULTILINE)
    assert sorted(stated) == sorted(f"{n:,}" for name, n in vars(limits).items() if name.isupper())


def test_every_option_of_build_is_listed():
    options = set(re.findall(r"--[a-z-]+", treegen("build", "--help").stdout)) - {"--help"}
    assert len(options) > 30
    assert options <= set(re.findall(r"--[a-z-]+", text("docs/commands.md")))
