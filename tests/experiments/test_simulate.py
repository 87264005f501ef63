from collections import Counter

import pytest

from striver.core.errors import StriverError
from striver.evaluation.users import make_user
from striver.experiments.simulate import Audience, Simulation
from tests.support import JUDGED


def run(site, count, audience, user="perfect", judged=JUDGED, **options):
    """The simulation, its judged queries, and their logged impressions."""
    parts = (site.searcher, site.store.log, judged, make_user(user), count)
    simulation = Simulation(*parts, audience=audience, **options)
    queries = [query for query, _ in simulation]
    return simulation, queries, [each for _, each in site.store.log.stream("simulated")]


def test_some_visitors_never_click_and_the_clock_follows_the_traffic(handbook_site):
    _, _, logged = run(handbook_site, 150, Audience(30, never_clicking=0.4), "informational")
    assert sum(not each.clicks for each in logged) / 150 == pytest.approx(0.4, abs=0.1)
    assert logged[30].time - logged[0].time == pytest.approx(86_400)


def test_a_query_with_two_meanings_is_typed_alike_and_judged_apart(handbook_site):
    _, queries, logged = run(handbook_site, 100, Audience(second_meaning=0.2), judged=JUDGED[:2])
    assert len({each.query_key for each in logged}) == 1
    assert min(Counter(query.id for query in queries).values()) == pytest.approx(20, abs=9)
    with pytest.raises(StriverError, match="two judged queries"):
        run(handbook_site, 1, Audience(second_meaning=0.2), judged=JUDGED[:1])


def test_a_cheat_clicks_one_useless_result_under_new_names(handbook_site):
    simulation, queries, logged = run(handbook_site, 20, Audience(cheating=1))
    assert len({each.visitor for each in logged}) == 20
    clicked = [each.listing.ids[click.rank - 1] for each in logged for click in each.clicks]
    assert clicked == [simulation.pushed] * 20
    assert simulation.pushed not in queries[0].grades
