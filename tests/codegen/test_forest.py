"""Several trees as code. test_random_models.py holds their answers to the model's."""

import random
from dataclasses import replace

import pytest

from tests.support.commands import need, treegen
from tests.support.generated import c_says
from tests.support.tables import write
from treegen.codegen.codes import arranged
from treegen.codegen.languages import source
from treegen.codegen.size import Linker, added_size, measure
from treegen.codegen.toolchain import cross_compiler
from treegen.model.file.save import dumps
from treegen.model.keys import at_least, below
from treegen.model.model import Model
from treegen.model.naming import named
from treegen.model.schema import Column, Schema, category
from treegen.model.tree import Branch, new_leaf, new_split

pytestmark = pytest.mark.usefixtures("one_fold")

SCHEMA = named(
    Schema(category("y", "ab"), tuple(Column(name, "int", "int16") for name in "xz")), "t"
)


def stump(column, cut, low, high):
    """Its low side gives points to the first class, and its high side to the second."""
    leaves = [replace(new_leaf(at, [1, 1]), points=n) for at, n in enumerate((low, high))]
    return new_split(column, [Branch(below(cut), leaves[0]), Branch(at_least(cut), leaves[1])])


def emitted(trees):
    model = Model("t", SCHEMA, tuple(trees))
    write(dumps(model), "t.tree.json")
    treegen("emit", "t.tree.json", "--no-pictures")
    return source(model, "c")


@pytest.mark.parametrize(("points", "bits"), [([254, 1], 8), ([255, 1], 16), ([255] * 258, 32)])
def test_points_take_the_narrowest_type_that_cannot_overflow(points, bits):
    header = emitted([stump(0, 5, 1, each) for each in points] + [stump(1, 5, 2, 0)])
    assert f"uint_fast{bits}_t points" in header
    assert c_says(["in.x = 9; in.z = 0;"]) == ["b"]


def test_each_column_is_guarded_once_and_a_tie_goes_to_the_first_class():
    header = emitted([stump(0, 5, 3, 3), stump(1, 5, 3, 3), stump(0, 7, 0, 1)])
    assert header.count("return T_UNKNOWN") == 2
    assert "points[T_CLASS_B] += 3;" in header
    assert "+= 0" not in header
    fills = ["in.x = 6; in.z = 0;", "in.x = 7; in.z = 0;", "in.x = 0;"]
    assert c_says(fills) == ["a", "b", None]


def test_a_test_takes_few_bytes_and_no_ram():
    need("arm-none-eabi-gcc")
    trees = tuple(stump(at % 2, at, 1 + at % 7, 1 + at % 5) for at in range(100))
    size = measure(Model("t", SCHEMA, trees), "cortex-m0plus")
    assert size.ram == 0
    assert size.flash < 100 * 13


def test_the_fields_that_any_tree_reads_come_first():
    columns = tuple(Column(f"x{at}", "int", "int16") for at in range(40))
    schema = arranged(
        named(Schema(SCHEMA.label, columns), "t"), stump(39, 5, 1, 1), stump(30, 5, 1, 1)
    )
    assert {schema.columns[at].slot for at in (30, 39)} == {0, 1}


def test_the_fence_between_trees_saves_flash():
    need("arm-none-eabi-gcc")
    dice = random.Random(0)

    def tree():
        """Its few thresholds recur in other trees, which tempts GCC to join them."""
        cut, points = dice.randrange(3), (dice.sample(range(1, 30), 2) for _ in range(2))
        low, high = (stump(1, dice.randrange(3), *each) for each in points)
        return new_split(0, [Branch(below(cut), low), Branch(at_least(cut), high)])

    header = source(Model("t", SCHEMA, tuple(tree() for _ in range(30))), "c")
    call = "int treegen_call(const t_input_t *in) { return t_predict(in); }"
    linker = Linker(tuple(cross_compiler("cortex-m0plus")))
    unfenced = header.replace("    T_TREEGEN_FENCE;\n", "")
    assert added_size(header + call, linker).flash < added_size(unfenced + call, linker).flash
