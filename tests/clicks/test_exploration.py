import random
from collections import Counter

import numpy as np
import pytest

from striver.core.records import EXPLORED, SHARED
from striver.ranking import exploration
from striver.ranking.click_memory import Beliefs
from striver.ranking.exploration import explore, fair_pairs
from striver.ranking.listings import alone
from striver.ranking.rankers import Ranking, rank


def pages(world, model, query, count):
    """The model's page before and after exploration, and the draws."""
    ranking, rng = rank(model, f"q{query}", world.case(query)[0]), random.Random(0)
    slots = alone(ranking.rows)
    for _ in range(count):
        yield slots, *explore(slots, ranking, rng)


@pytest.fixture(autouse=True)
def without_fair_pairs(monkeypatch):
    monkeypatch.setattr(exploration, "FAIR_PAIRS_SHARE", 0)


def test_untrained_models_and_unknown_queries_leave_the_page_alone(busy_world, trained):
    for model, query in [(busy_world.default, 3), (trained.model, 1000)]:
        for before, after, draws in pages(busy_world, model, query, 50):
            assert (after, draws) == (before, {})


def test_exploring_loses_no_result_logs_its_slots_and_spares_the_best(busy_world, trained):
    risen = set()
    for before, after, draws in pages(busy_world, trained.model, 3, 200):
        assert sorted(row for row, _ in after) == sorted(row for row, _ in before)
        ranks = [rank for rank, (_, team) in enumerate(after, 1) if team == EXPLORED]
        assert ranks == draws["explored"]
        assert after[:3] == before[:3]
        risen |= {row for row, _ in after[:10]} - {row for row, _ in before[:10]}
    assert len(risen) >= 5


def test_at_most_three_slots_are_drawn_however_much_was_passed_over():
    beliefs = Beliefs(np.full(30, 0.01), np.full(30, -5.0), np.zeros(30))
    ranking = Ranking(np.arange(30), beliefs.scores, beliefs, trained=True)
    slots, draws = explore(alone(ranking.rows), ranking, random.Random(0))
    assert len(draws["explored"]) == 3
    assert slots[:3] == alone(ranking.rows)[:3]


def test_fair_pairs_moves_nothing_by_more_than_one_place_and_logs_each_swap():
    rng, moved = random.Random(0), Counter()
    for _ in range(2000):
        slots, draws = fair_pairs([(row, SHARED) for row in range(15)], rng)
        sunk = [row + 1 for place, (row, _) in enumerate(slots) if place == row + 1]
        assert sunk == draws["swapped"]
        assert all(
            abs(place - row) == (team == EXPLORED) for place, (row, team) in enumerate(slots)
        )
        moved.update(sunk)
    assert moved == pytest.approx(dict.fromkeys(range(1, 10), 500), rel=0.15)


@pytest.mark.parametrize(("evidence", "raised"), [(0.0, True), (3.0, False)])
def test_a_likely_but_untried_result_is_raised_above_chosen_ones_to_rank_four(evidence, raised):
    relevance = np.array([0.99] * 7 + [0.5] + [0.01] * 22)
    beliefs = Beliefs(relevance, np.array([5.0] * 7 + [evidence] + [-1.0] * 22), -np.arange(30.0))
    ranking = Ranking(np.arange(30), beliefs.scores, beliefs, trained=True)
    slots, draws = explore(alone(ranking.rows), ranking, random.Random(0))
    assert [row for row, _ in slots[:5]] == ([0, 1, 2, 7, 3] if raised else [0, 1, 2, 3, 4])
    assert draws["explored"] == [4] * raised + [9, 10]
