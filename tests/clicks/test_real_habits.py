"""The memory, given visitors who look and leave, stop early, return quickly or disagree."""

from dataclasses import replace

import numpy as np
import pytest

from striver.clicks.click_data import read_clicks
from striver.clicks.result_pages import read_pages
from striver.core.records import SHARED, Click
from striver.core.times import DAY
from striver.evaluation.users import is_tempting, make_user
from striver.experiments.train import with_memory
from striver.ranking.dwell import quick_returns


def remembering(world, log):
    data = read_clicks(read_pages(enumerate(log)), lambda ns: {n: log[n].snapshot for n in ns})
    return with_memory(world.default, data)


def evidence(world, model, query):
    """By the default's rank."""
    beliefs = model.beliefs(f"q{query}", world.case(query)[0])
    return beliefs.evidence[world.order(world.default, query)]


def test_one_search_without_a_click_moves_nothing_where_many_visitors_never_click(world):
    world.default = replace(world.default, weights={"score_title": 1.0})
    log = world.searches(600, queries=100)
    log = [replace(each, clicks=()) if n % 2 else each for n, each in enumerate(log)]
    model = remembering(world, log + [world.page(query, []) for query in range(200, 220)])
    tops = [[world.order(each, q)[0] for q in range(200, 220)] for each in (model, world.default)]
    assert tops[0] == tops[1]


def test_results_below_a_satisfying_click_are_not_rejected_but_those_above_it_are(world):
    log = world.searches(600, user="navigational") + [world.page(99, [2]) for _ in range(3)]
    first, second, *below = evidence(world, remembering(world, log), 99)[:10]
    assert first < -4 and second > 4
    assert min(below) > -0.5


def test_a_tempting_title_from_which_visitors_return_does_not_come_first(world):
    model = remembering(world, world.searches(1500, user="returning"))
    cases = [(world.case(query), world.order(model, query)[0]) for query in range(40)]
    bait = [is_tempting(f.snapshot.keys[top]) and not good[top] for (f, good), top in cases]
    assert sum(bait) <= 1
    assert world.quality(model, range(40)) > world.quality(world.default, range(40)) + 0.2


@pytest.mark.parametrize(("seconds", "is_held_against"), [(1.5, False), (7, True), (90, False)])
def test_only_a_quick_return_counts_against_a_click(world, seconds, is_held_against):
    log = world.searches(1000, user="returning")
    for _ in range(3):
        page = world.page(99, [])
        log.append(replace(page, clicks=(Click(1, page.time), Click(2, page.time + seconds))))
    first = evidence(world, remembering(world, log), 99)[0]
    assert (first < -1.5) == is_held_against
    assert quick_returns(log[-1].clicks) == ({1} if is_held_against else set())


def test_a_page_that_visitors_have_left_for_its_successor_loses_within_days(world):
    log, rows = world.searches(500), world.order(world.default, 99)
    old, new, before = rows[0], rows[2], [(row, SHARED) for row in rows if row != rows[2]]
    for _ in range(200):
        world.time += DAY / 1.6
        log.append(world.page(99, [1], slots=before))
    assert world.order(remembering(world, log), 99)[0] == old
    for turn in range(14):
        world.time += DAY / 1.6
        log.append(world.page(99, [] if turn % 3 else [3]))
    first_page = world.order(remembering(world, log + world.searches(100)), 99)[:10]
    assert first_page[0] == new and old not in first_page[:3]


@pytest.mark.parametrize("minority", [0.0, 0.2])
def test_a_rarer_meaning_keeps_a_place_on_a_page_that_the_common_one_could_fill(world, minority):
    rows, user, log = world.order(world.default, 99), make_user("pbm"), world.searches(500)
    rare, common = rows[2], set(rows[:15]) - {rows[2]}
    for turn in range(600):
        shown = rows if turn < 30 else world.rng.sample(sorted(common), 14) + rows[15:] + [rare]
        wanted = {rare} if world.rng.random() < minority else common
        clicks = user.clicks([row in wanted for row in shown[:10]], world.rng)
        log.append(world.page(99, clicks, slots=[(row, SHARED) for row in shown]))
    page = world.order(remembering(world, log), 99)[:10]
    assert (rare in page) == bool(minority)
    assert np.isin(page, list(common)).sum() >= (7 if minority else 10)
