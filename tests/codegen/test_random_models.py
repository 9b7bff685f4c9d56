"""Every language gives the model's answers, whatever its trees, rules, ranges and markers."""

from dataclasses import replace
from pathlib import Path

import pytest

from tests.codegen.models import random_model
from tests.support.commands import need
from tests.support.generated import lint
from treegen.codegen.languages import SUFFIXES, source
from treegen.codegen.verify.files import verify_files

SANITIZED = "gcc -fsanitize=undefined -fno-sanitize-recover=all"


@pytest.mark.parametrize("seed", [*range(60), 117])  # in that one, a region holds only a marker
def test_each_language_agrees_with_the_model_and_draws_no_warning(seed):
    languages = tuple(SUFFIXES) if seed % 5 < 2 else ("c", "python")  # the others compile slowly
    for program in ("gcc", "g++", "rustc"):
        need(program)
    model = random_model(seed)
    model = replace(model, options=replace(model.options, lang=languages))
    for language in languages:
        path = Path(f"t{SUFFIXES[language]}")
        path.write_text(source(model, language), encoding="utf-8")
        lint(path)
    checks = verify_files(model, Path(), SANITIZED)
    assert [check.problem for check in checks] == [None] * len(languages)
    assert all(check.probes for check in checks)
