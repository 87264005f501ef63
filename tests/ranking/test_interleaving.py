import random
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from striver.core.records import PINNED, SHARED, Listing
from striver.ranking.interleaving import balanced, credit, plain_team_draft, team_draft
from striver.ranking.listings import with_pins

RANKING = st.lists(st.integers(0, 12), unique=True)


class Coins:
    """Stands in for a random generator, with the tosses chosen."""

    def __init__(self, tosses):
        self.tosses = iter(tosses)

    def randrange(self, _):
        return next(self.tosses)

    def randbytes(self, size):
        return np.resize(np.array(list(self.tosses), np.uint32), size // 4).tobytes()


def listing(slots, rankings, method):
    rows = [row for row, _ in slots]
    ranks = [[each.index(row) + 1 if row in each else 0 for row in rows] for each in rankings]
    names = tuple("abc"[: len(rankings)])
    return Listing(rows, rows, [team for _, team in slots], method, names, ranks)


def test_balanced_gives_the_papers_page_and_winner():
    a = ["km", "light", "refs", "lucent", "rh", "soft", "tut", "jb"]
    b = ["km", "jb", "intro", "arch", "light", "soft", "lagr", "bennett"]
    page = listing(balanced([a, b], 10, Coins([1])), [a, b], "balanced")
    assert " ".join(page.keys) == "km jb light intro refs arch lucent rh soft lagr"
    assert credit(page, [1, 3, 7]) == [3, 1]


def test_balanced_has_its_known_bias():
    rankings = [list("abcd"), list("bcda")]
    winners = Counter()
    for coin, rank in product((0, 1), range(1, 5)):
        a, b = credit(listing(balanced(rankings, 4, Coins([coin])), rankings, "balanced"), [rank])
        winners[a > b, b > a] += 1
    assert winners == {(True, False): 2, (False, True): 6}


@pytest.mark.parametrize("merge", [team_draft, plain_team_draft, balanced])
@given(rankings=st.lists(RANKING, min_size=2, max_size=2), seed=st.integers(0, 99))
def test_a_merge_has_each_result_once_and_longer_lists_extend_shorter_ones(merge, rankings, seed):
    slots = merge(rankings, 100, random.Random(seed))
    assert sorted(row for row, _ in slots) == sorted({*rankings[0], *rankings[1]})
    assert merge(rankings, 4, random.Random(seed)) == slots[:4]


@given(rankings=st.lists(RANKING.filter(lambda each: len(each) > 3), min_size=2, max_size=2))
def test_under_team_draft_each_rank_is_as_likely_to_be_either_teams(rankings):
    owners = Counter()
    for tosses in product((0, 1), repeat=3):
        slots = team_draft(rankings, 3, Coins(tosses))
        owners.update((rank, team) for rank, (_, team) in enumerate(slots))
    assert all(owners[rank, 0] == owners[rank, 1] for rank in range(3))


@given(rankings=st.lists(RANKING, min_size=2, max_size=4), seed=st.integers(0, 99))
def test_each_pick_is_its_rankers_best_remaining_result(rankings, seed):
    taken = []
    for row, team in team_draft(rankings, 100, random.Random(seed)):
        choices = rankings if team == SHARED else [rankings[team]]
        assert row in [next((r for r in each if r not in taken), None) for each in choices]
        taken.append(row)


def test_multileaving_gives_each_ranker_a_pick_a_round_and_credits_its_clicks():
    rankings = [[0, 1, 2], [0, 3, 4], [0, 5, 6]]
    page = listing(team_draft(rankings, 10, random.Random(1)), rankings, "team-draft")
    assert page.teams[0] == SHARED
    assert sorted(page.teams[1:4]) == sorted(page.teams[4:]) == [0, 1, 2]
    assert credit(page, [page.keys.index(row) + 1 for row in (0, 3, 4, 5)]) == [0, 2, 1]


@pytest.mark.parametrize(("merge", "method"), [(team_draft, "team-draft"), (balanced, "balanced")])
def test_a_pin_earns_no_credit(merge, method):
    rankings = [[1, 2], [2, 1]]
    page = listing(with_pins(merge(rankings, 9, random.Random(0)), [(2, 7)]), rankings, method)
    assert (page.keys[1], page.teams[1]) == (7, PINNED)
    assert credit(page, [2]) == [0, 0]


@pytest.mark.parametrize(("merge", "method"), [(team_draft, "team-draft"), (balanced, "balanced")])
def test_a_ranker_that_finds_nothing_loses(merge, method):
    rankings = [[], [1, 2, 3]]
    assert credit(listing(merge(rankings, 9, random.Random(0)), rankings, method), [2]) == [0, 1]


def test_every_order_of_three_teams_is_as_likely():
    rng = random.Random(0)
    drafts = (team_draft([[0], [1], [2]], 3, rng) for _ in range(6000))
    counts = Counter(tuple(team for _, team in slots) for slots in drafts)
    assert len(counts) == 6
    assert chisquare(list(counts.values())).pvalue > 0.01
