import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from treegen.model.keys import MISSING, Keys, float_key, float_value, short_float
from treegen.model.route import contains

SETS = st.sets(st.integers(-12, 12))
FLOATS = st.floats(width=32, allow_nan=False, allow_infinity=False)


@given(SETS, SETS)
def test_keys_behave_as_sets(first, second):
    a, b = Keys.of(first), Keys.of(second)
    assert (set(a & b), set(a | b), set(a - b)) == (first & second, first | second, first - second)
    assert (a <= b, a == b, a.size) == (first <= second, first == second, len(first))
    cells = np.arange(-14, 15)
    assert set(cells[contains(a, cells)].tolist()) == first == {k for k in range(-14, 15) if k in a}


@given(FLOATS, FLOATS)
def test_float_keys_sort_as_the_numbers_do(first, second):
    assert (float_key(first) < float_key(second)) == (first < second)
    assert float_value(float_key(first)) == first == np.float32(short_float(float_key(first)))


@pytest.mark.parametrize("number", [math.nan, -math.nan, math.inf, -math.inf, 1e39])
def test_what_no_float32_holds_is_missing(number):
    assert float_key(number) == MISSING
