import numpy as np
import pytest

from striver.core.sorted_lists import in_order


@pytest.mark.parametrize("seed", range(40))
def test_keys_come_in_order_however_they_are_spread(seed):
    rng = np.random.default_rng(seed)
    spread, count = 2 ** rng.integers(1, 56), rng.integers(0, 200)
    keys = np.append(rng.integers(0, spread, count), rng.integers(0, 9, rng.integers(0, 30)))
    assert in_order(keys.copy()).tolist() == sorted(keys.tolist())
