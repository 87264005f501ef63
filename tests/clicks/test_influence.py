from dataclasses import replace

import pytest

from striver.clicks.influence import HALF_LIFE_DAYS, time_decay, visitor_weights
from striver.clicks.result_pages import read_pages
from striver.core.networks import PERIOD, network_label


def pages_of(impressions):
    return read_pages(enumerate(impressions, 1))


def as_from(impressions, name):
    return [replace(each, visitor=name(place)) for place, each in enumerate(impressions)]


def test_500_repeats_count_as_one_search(world):
    honest, repeat = world.searches(100), world.page(0, [9], visitor="pusher")
    shares = visitor_weights(pages_of(honest + [repeat] * 500))
    assert shares[:100].min() == 1
    assert shares[100:].sum() == pytest.approx(1)


def test_one_page_pushed_under_many_queries_counts_twice(world):
    pushed = [world.page(0, [9], visitor="pusher", query_key=f"other {n}") for n in range(25)]
    assert visitor_weights(pages_of(world.searches(100) + pushed))[100:].sum() == pytest.approx(2)


def test_a_relay_for_everybody_is_not_capped_even_beside_a_few_other_visitors(world):
    log = as_from(world.searches(600), lambda place: "relay" if place > 5 else str(place))
    assert visitor_weights(pages_of(log)).min() == 1


def test_ten_heavy_users_keep_nearly_all_their_weight(world):
    log = as_from(world.searches(1000), lambda place: str(place % 10))
    assert visitor_weights(pages_of(log)).mean() > 0.97


def test_pages_fade_with_age_and_a_wrong_date_fades_nothing(world):
    old = world.page(0, [1], time=0.0)
    new = world.page(0, [1], time=HALF_LIFE_DAYS * 86_400.0)
    weights = time_decay(pages_of([old, *[new] * 20, world.page(0, [1], time=1e12)]))
    assert weights.tolist() == [0.5, *[1.0] * 21]


def from_networks(impressions, name, period=0):
    return [
        replace(each, network=network_label(period * PERIOD, str(name(place))))
        for place, each in enumerate(impressions)
    ]


@pytest.fixture
def honest(world):
    return from_networks(world.searches(400), lambda place: place % 20)


def cheats_weight(honest, pages):
    """The weight of these pages under new names from one network, and the honest ones' mean."""
    invented = from_networks(as_from(pages, "invented {}".format), lambda _: "cheat")
    shares = visitor_weights(pages_of(honest + invented))
    return shares[len(honest) :].sum(), shares[: len(honest)].mean()


@pytest.mark.parametrize(
    ("clicks", "query"), [([9], "q0"), ([], "q0"), ([9], "nobody else asks this")]
)
def test_a_flood_from_one_network_counts_for_nothing(world, honest, clicks, query):
    weight, others = cheats_weight(honest, [world.page(0, clicks, query_key=query)] * 2000)
    assert weight < 0.05
    assert others > 0.85


@pytest.mark.parametrize("count", [1, 4, 10, 40])
def test_no_number_of_names_makes_a_network_more_than_one_searcher(world, honest, count):
    assert cheats_weight(honest, [world.page(0, [9], query_key="rare")] * count)[0] <= 1 + 1e-9


@pytest.mark.parametrize(("clicked", "unclicked"), [(3, 0), (2, 2), (4, 0), (40, 0)])
def test_a_few_invented_names_do_not_decide_a_rare_query(world, honest, clicked, unclicked):
    pages = [world.page(0, ranks, query_key="rare") for ranks in [[9]] * clicked + [[]] * unclicked]
    weight, others = cheats_weight(honest, pages)
    assert weight < 0.01
    assert others > 0.85


def test_a_network_that_agrees_with_others_keeps_its_say_on_a_rare_query(world, honest):
    rare = as_from([world.page(0, [9], query_key="rare")] * 4, "colleague {}".format)
    shares = visitor_weights(pages_of(honest + from_networks(rare, lambda _: 0)))
    assert shares[len(honest) :].sum() > 0.5


@pytest.mark.parametrize(("clicks", "most"), [([9], 2), ([], 30)])
def test_spreading_over_queries_gains_a_network_little(world, honest, clicks, most):
    page = world.page(0, clicks)
    pages = [replace(page, query_key=f"rare {number}") for number in range(200)]
    assert cheats_weight(honest, pages)[0] <= most


def test_a_network_is_not_its_own_rival_in_other_periods(world, honest):
    pages = as_from([world.page(0, [9], query_key="rare")] * 100, str)
    steady = [each for n in range(4) for each in from_networks(pages, lambda _: "cheat", n)]
    assert visitor_weights(pages_of(honest + steady))[len(honest) :].sum() < 1


def test_an_office_with_a_few_at_home_counts_in_full_in_every_period(world):
    searches = world.searches(600)
    log = [
        each
        for period in range(20)
        for each in from_networks(searches[period::20], lambda place: max(place, 25), period)
    ]
    assert visitor_weights(pages_of(log)).min() == 1


def test_imported_and_relayed_names_count_in_full_beside_many_networks(world, honest):
    relayed = from_networks(world.searches(300), "relayed {}".format)
    assert visitor_weights(pages_of(honest + relayed + world.searches(300)))[400:].min() == 1
