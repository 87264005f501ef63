"""The array idioms against NumPy's plain ways of doing the same."""

import numpy as np
import pytest

from striver.core.arrays import distinct, numbered, runs
from striver.core.top import best


@pytest.mark.parametrize("size", [0, 1, 100, 101, 6_400, 6_401, 50_000])
@pytest.mark.parametrize("levels", [1, 7, 10**6])
@pytest.mark.parametrize("share_below_floor", [0, 0.5, 0.999])
def test_the_best_are_the_start_of_a_stable_sort(size, levels, share_below_floor):
    values = np.random.default_rng(size).integers(levels, size=size).astype(float)
    floor = levels * share_below_floor - 1
    for arranged in (values, np.sort(values), np.where(np.arange(size) % 16, values, -1)):
        order = np.argsort(-arranged, kind="stable")
        expected = order[arranged[order] > floor][:100]
        assert best(arranged, 100, floor).tolist() == expected.tolist()


@pytest.mark.parametrize("size", [0, 1, 2, 500])
def test_distinct_values_agree_with_unique(size):
    values = np.random.default_rng(size).integers(40, size=size)
    unique, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    np.testing.assert_equal(numbered(values), (unique, places))
    np.testing.assert_equal(runs(np.sort(values)), (unique, counts))
    np.testing.assert_equal(distinct(values), unique)


@pytest.mark.parametrize("odd", [np.inf, 1e300, -1e308, 5e-324, np.nan, -np.inf])
@pytest.mark.parametrize("scale", [0, 1e-310, 1, 1e307])
def test_the_best_are_in_order_beside_extreme_values(odd, scale):
    values = np.append(np.random.default_rng(0).normal(size=200) * scale, odd)
    order = np.argsort(-values, kind="stable")
    assert best(values, len(values)).tolist() == order[values[order] > -np.inf].tolist()
