"""The counting kernel, against sets."""

import random
from collections import Counter, defaultdict
from itertools import permutations

import numpy as np
import pytest

from striver.clicks import pair_counts
from striver.clicks.co_opens import CoOpens
from striver.clicks.pair_counts import Histories, count_pairs
from striver.core.arrays import hashes


def cosines(opens, least, by_network=True):
    model = CoOpens.from_bytes(count_pairs(Histories.of(opens, by_network), least).to_bytes())
    keys = sorted({each[3] for each in opens})
    names = dict(zip(hashes(keys).tolist(), keys, strict=True))
    return {
        (key, names[other]): cosine
        for key in keys
        for other, cosine in zip(*model.neighbours([key], np.ones(1)), strict=True)
    }


@pytest.mark.parametrize("by_network", [True, False])
@pytest.mark.parametrize("seed", range(10))
def test_cosines_are_those_of_rounded_counts_of_networks_or_names(seed, by_network):
    rng, least, spread = random.Random(seed), 2, 9 if by_network else 2
    labels = {
        f"v{n}": f"000{rng.randrange(3)}:{rng.randrange(spread)}" * (n > 5) for n in range(60)
    }
    opens = [(rng.random(), it, labels[it], f"d{rng.randrange(12)}") for it in [*labels] * 4]
    readers = defaultdict(set)
    for _, visitor, _, key in opens:
        readers[key].add(visitor)

    def count(visitors):
        periods = {labels[each][:4] for each in visitors if labels[each]}
        networks = {labels[each] or each for each in visitors}
        names = Counter(labels[each] or each for each in visitors if not by_network)
        return max([len(networks) - max(len(periods) - 1, 0), *names.values()]) // least * least

    expected = {
        (a, b): both / (count(readers[a]) * count(readers[b])) ** 0.5
        for a, b in permutations(readers, 2)
        if (both := count(readers[a] & readers[b]))
    }
    assert expected
    assert cosines(opens, least, by_network) == pytest.approx(expected)


def test_neither_time_nor_travel_multiplies_a_visitor():
    periods = [(n, f"v{n}", f"{n:04}:a", key) for n in range(9) for key in "ab"]
    travels = [(n, "ann", f"0001:{n}", key) for n in range(9) for key in "ab"]
    assert cosines(periods, 2) == cosines(travels, 2) == {}


def test_an_office_is_one_network_across_periods_once_a_visitor_returns():
    office = [(n, f"v{n}", f"000{n // 2}:{n // 2}", key) for n in range(4) for key in "ab"]
    assert cosines(office, 4, by_network=False) == {}
    office.append((9, "v0", "0001:1", "c"))
    assert cosines(office, 4, by_network=False) == {("a", "b"): 1, ("b", "a"): 1}
    assert cosines(office, 4) == {}


def test_opens_far_apart_make_no_pair():
    def opens(between):
        own = (["a", *(f"{it}{n}" for n in range(between)), "b"] for it in "xy")
        return [(at, keys[1], "", key) for keys in own for at, key in enumerate(keys)]

    assert ("a", "b") in cosines(opens(pair_counts.REACH - 1), 2)
    assert cosines(opens(pair_counts.REACH), 2) == {}
