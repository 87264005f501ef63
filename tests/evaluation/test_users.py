import random
from collections import Counter
from itertools import pairwise
from statistics import median

import pytest

from striver.core.errors import StriverError
from striver.evaluation.users import Returning, make_user

PAGE = [True, False, True]


@pytest.mark.parametrize(
    ("name", "eta", "rates"),
    [
        ("pbm", 1, [0.9, 0.05 / 2, 0.9 / 3]),
        ("pbm", 2, [0.9, 0.05 / 4, 0.9 / 9]),
        ("random", 1, [0.3, 0.15, 0.1]),
        ("trusting", 1, [0.9, 0.65 / 4, 0.9 / 3]),
        ("perfect", 1, [1, 0, 1]),
        ("navigational", 1, [0.95, 0.145 * 0.05, 0.145 * 0.99 * 0.95]),
        ("informational", 1, [0.9, 0.55 * 0.4, 0.55 * 0.96 * 0.9]),
    ],
)
def test_users_click_at_the_rates_of_their_model(name, eta, rates):
    user, rng = make_user(name, eta), random.Random(0)
    clicks = Counter(rank for _ in range(20_000) for rank in user.clicks(PAGE, rng))
    assert [clicks[rank] / 20_000 for rank in (1, 2, 3)] == pytest.approx(rates, abs=0.01)


def test_an_unknown_user_is_refused_with_the_choices():
    with pytest.raises(StriverError, match="navigational"):
        make_user("lazy")


def stays(user):
    """The seconds between two clicks, by the rank of the first. The second result is bait."""
    rng, seconds = random.Random(0), {1: [], 2: []}
    for _ in range(3000):
        for (rank, start), (_, end) in pairwise(user.timed_clicks(PAGE, [0, 1, 0], rng)):
            seconds[rank].append(end - start)
    return seconds


def test_returning_users_fall_for_a_title_and_come_back_quickly():
    seconds = stays(Returning(tabs=0))
    assert median(seconds[2]) == pytest.approx(7, abs=1)
    assert median(seconds[1]) == pytest.approx(61, abs=8)
    assert len(seconds[2]) > len(seconds[1])


def test_those_who_open_tabs_click_on_at_once_whatever_they_found():
    assert max(stays(Returning(tabs=1))[1]) < 3
