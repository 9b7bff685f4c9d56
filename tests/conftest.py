import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.support.commands import ROOT

pytest.register_assert_rewrite("tests.support.generated")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each subprocess compiles treegen anew
os.environ["SCIPY_ARRAY_API"] = "1"  # or scikit-learn skips one of its estimator checks

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def unvalidated(monkeypatch):
    """Skips the folds of the stated accuracy, which are most of a build's time."""
    monkeypatch.setattr("treegen.learn.train.cross_validated", lambda _: None)


@pytest.fixture
def one_fold(monkeypatch):
    """States an accuracy from just one fold, for tests that need a figure but do not judge it."""
    monkeypatch.setattr("treegen.learn.validation.plan._needed", lambda *_: 1)


@pytest.fixture
def examples():
    """A copy of the examples, and of the CMake function that they use."""
    for folder in ("examples", "cmake"):
        shutil.copytree(ROOT / folder, folder)


@pytest.fixture
def mushrooms(tmp_path):
    """The mushroom table, with its committed model and code."""
    for suffix in (".csv", ".tree.json", ".h", ".py"):
        shutil.copy(ROOT / "examples" / f"mushrooms{suffix}", tmp_path)
