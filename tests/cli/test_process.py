"""What only shows in a process of its own: its imports, and the encoding of its output."""

import os
import sys
from pathlib import Path

import pytest

from tests.support.commands import TREEGEN, build, rules, run
from tests.support.tables import write

LARGE = {"matplotlib", "numpy", "pandas", "pyarrow", "elftools", "chardet"}
DOORS = "größe,tür\n" + "groß,geöffnet\nklein,关\n" * 5


@pytest.mark.parametrize(
    ("words", "needed"),
    [
        ("--help", set()),
        ("show mushrooms.tree.json", set()),
        ("diff mushrooms.tree.json mushrooms.tree.json", set()),
        ("emit mushrooms.tree.json --no-pictures", set()),
        ("build mushrooms.csv --fresh --no-pictures", {"numpy", "pyarrow"}),
    ],
)
def test_a_command_loads_only_the_large_libraries_that_it_needs(mushrooms, words, needed):
    log = run(sys.executable, "-X", "importtime", "-m", "treegen", *words.split()).stderr
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert loaded & LARGE == needed


def shown(**environment):
    """The bytes that `show` prints."""
    write(DOORS)
    build()
    shell = f"{' '.join(TREEGEN)} show t.tree.json --bare > shown"
    plain = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    run("sh", "-c", shell, env=plain | environment)
    return Path("shown").read_bytes()


def test_output_is_utf8_in_any_locale():
    assert shown(LC_ALL="C").decode().splitlines() == rules()


def test_a_console_in_another_encoding_gets_escapes_for_what_it_lacks():
    output = shown(PYTHONIOENCODING="latin-1")
    assert "geöffnet".encode("latin-1") in output
    assert rb"\u5173" in output


def test_a_legacy_file_reads_as_its_utf8_twin():
    text = "größe,tür\n" + "groß,geöffnet\nklein,geschlossen\n" * 5
    write(text)
    build()
    expected = rules()
    Path("t.csv").write_bytes(text.encode("cp1252"))
    run(*TREEGEN, "build", "t.csv", "--reset", "--no-pictures")
    assert rules() == expected
