import json
import random
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from striver.clicks.browsing import Browsing, Paths
from striver.clicks.click_data import read_clicks
from striver.clicks.result_pages import read_pages
from striver.clicks.showings import lay_out
from striver.core.records import PINNED, SHARED, Click
from striver.ranking.model import Model

RANKS = np.arange(1, 11)


def data_of(impressions):
    pages = read_pages(enumerate(impressions))
    return read_clicks(pages, lambda numbers: {n: impressions[n].snapshot for n in numbers})


def attraction_of(world, impressions):
    data = data_of(impressions)
    return data, data.attraction(data.scores(world.default))


@pytest.mark.parametrize("eta", [0.3, 1.0, 1.7])
def test_propensities_are_those_of_the_users(world, eta):
    found = data_of(world.searches(5000, eta=eta)).click_model.propensities
    assert np.abs(found / RANKS**-eta - 1).mean() < 0.15


def test_users_who_stop_after_a_click_are_told_from_users_who_tire(world):
    stopping = data_of(world.searches(1500, user="navigational")).click_model
    assert stopping.populations.position_bias.examination[4] > 0.8
    assert stopping.browsing.stopping[1] == pytest.approx(0.9, abs=0.07)
    tiring = data_of(world.searches(1500)).click_model
    assert tiring.populations.position_bias.examination[4] < 0.3
    assert tiring.browsing.stopping[1] < 0.1


def test_trust_in_the_top_and_visitors_who_never_click_are_measured(world):
    log = world.searches(3000, user="trusting")
    log = [replace(each, clicks=()) if n % 5 < 2 else each for n, each in enumerate(log)]
    model = data_of(log).click_model
    assert model.browsing.abandoning == pytest.approx(0.4, abs=0.05)
    assert model.populations.position_bias.trust == pytest.approx(0.63, abs=0.12)


def test_examination_is_no_steeper_than_the_clicks_even_if_pages_never_change(world):
    log = [
        world.page(query, [rank for rank in range(1, 11) if world.rng.random() < 0.4 * 0.85**rank])
        for query in range(400)
    ]
    assert data_of(log).click_model.propensities[1] > 0.75


def enumerated(browsing, chances, satisfying, clicks, stay):
    """A page's likelihood, adding up the ways through it one by one."""

    def from_rank(rank):
        if rank > len(chances):
            return 1.0
        done, leaving = all(each < rank for each in clicks), browsing.leaving * (rank > 1)
        after = (1 - chances[rank - 1]) * from_rank(rank + 1)
        if rank in clicks:
            last, after = rank == clicks[-1], 0
            for z, share in enumerate([1 - satisfying, satisfying]):
                share *= chances[rank - 1] * (1 if last else browsing.staying[z, stay])
                stop = browsing.stopping[z]
                after += share * (stop * last + (1 - stop) * from_rank(rank + 1))
        return leaving * done + (1 - leaving) * after

    return browsing.abandoning * (not clicks) + (1 - browsing.abandoning) * from_rank(1)


def test_the_likelihood_of_pages_is_the_sum_over_their_paths_and_has_its_gradient(world):
    rng, patterns = np.random.default_rng(0), [[], [1], [2, 5], [10], [], [1, 2, 3]]
    pages = read_pages(enumerate(world.page(1, clicks) for clicks in patterns))
    shown = lay_out(pages, np.arange(6), np.ones(6))
    chances, satisfying, point = rng.uniform(0.05, 0.6, 60), np.full(7, 0.7), rng.normal(size=12)

    def by_hand(parameters):
        each = zip(chances.reshape(6, 10), patterns, strict=True)
        return sum(np.log(enumerated(Browsing(parameters), c, 0.7, ranks, 1)) for c, ranks in each)

    value, gradient, _ = Paths(Browsing(point), shown, chances, satisfying).log_likelihood()
    assert value == pytest.approx(by_hand(point))
    assert gradient == pytest.approx(approx_fprime(point, by_hand), abs=1e-4)


def test_a_log_read_in_batches_gives_the_counts_of_one_read_whole(world, monkeypatch):
    log = world.searches(300)
    whole = data_of(log).counts
    monkeypatch.setattr("striver.clicks.showings._PAGES_A_BATCH", 50)
    parts = data_of(log).counts
    assert parts.documents.tolist() == whole.documents.tolist()
    assert parts.skips.toarray() == pytest.approx(whole.skips.toarray())


def test_the_users_click_rates_and_the_relevant_documents_are_recovered(world):
    data, attraction = attraction_of(world, world.searches(3000))
    assert attraction.informative
    usual = data.click_model.populations.untried().attraction[0]
    assert usual == pytest.approx((0.05, 0.9), rel=0.2)
    keys = [data.pages.document_keys[document] for document in data.counts.documents]
    places = [map(int, key.removeprefix("docs:").split("-")) for key in keys]
    relevant = np.array([world.case(query)[1][row] for query, row in places])
    assert ((attraction.evidence > 0) == relevant).mean() > 0.97


@pytest.mark.parametrize("eta", [0.0, 1.0, 2.0])
@pytest.mark.parametrize("count", [30, 1500])
def test_random_clicks_carry_no_information_whatever_the_position_bias(world, count, eta):
    assert not attraction_of(world, world.searches(count, user="random", eta=eta))[1].informative


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(25))
def test_any_log_gives_a_model_with_finite_scores(world, seed):
    rng = random.Random(seed)
    rate, log = rng.choice([0.01, 0.2, 1]), [world.page(0, [1])]
    for _ in range(rng.choice([0, 3, 40])):
        seen = rng.choice([0, 1, 10, 30])
        slots = [(row, rng.choice([SHARED] * 9 + [PINNED])) for row in rng.sample(range(30), 30)]
        page = world.page(rng.randrange(4), [], slots=slots, visitor=rng.choice("abcde"), seen=seen)
        delays = {r: rng.choice([-5, 0, 8, 1e9]) for r in range(1, seen + 1) if rng.random() < rate}
        clicks = (Click(rank, page.time + delays[rank]) for rank in sorted(delays, key=delays.get))
        log.append(replace(page, clicks=tuple(clicks)))
    data, attraction = attraction_of(world, log)
    stored = replace(world.default, memory=data.memory(attraction)).to_data()
    model = Model.from_data(json.loads(json.dumps(stored, allow_nan=False)), {})
    assert all(np.isfinite(model.scores(f"q{q}", world.case(q)[0])).all() for q in range(4))
    assert all(0 <= each <= 1 for each in data.click_model.propensities)
