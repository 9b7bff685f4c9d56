import sys

from tests.support.commands import TREEGEN, run
from tests.support.tables import write


def test_a_build_imports_only_the_back_end_that_it_writes():
    write("x,y\n1,a\n2,b\n")
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    script += f"; import runpy; runpy.run_module({TREEGEN[-1]!r}, run_name='__main__')"
    said = run(sys.executable, "-c", script, "build", "t.csv", "--lang", "c", "--no-pictures")
    back_ends = {f"treegen.codegen.{name}.backend" for name in ("c", "cpp", "rust", "python")}
    unneeded = {
        "treegen.review.diff.edits",
        "treegen.review.search",
        "treegen.codegen.window",
        "treegen.learn.boosting.forest",
    }
    assert (back_ends | unneeded) & set(said.stdout.split()) == {"treegen.codegen.c.backend"}
