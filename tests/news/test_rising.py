"""Rising searches, against SciPy's own Fisher test and through the log."""

import json
import time

import numpy as np
import pytest
from scipy.stats import fisher_exact

from striver.core.networks import network_label
from striver.core.times import DAY
from striver.reporting.rising import FALSE_DISCOVERY_RATE, significant_rises
from striver.serving.request import SearchRequest
from striver.store.query_spread import QuerySpread, Spread


def test_one_query_gets_fishers_p_value():
    (found,) = significant_rises(Spread(100, 400), [QuerySpread("a", Spread(12, 8), True)])
    assert found.expected == 2
    assert found.q_value == pytest.approx(fisher_exact([[12, 88], [8, 392]], "greater").pvalue)


def test_steady_traffic_raises_hardly_any_alarm():
    rng, shares = np.random.default_rng(0), 0.2 / np.arange(1, 301)

    def alarms():
        counts = zip(rng.binomial(1000, shares), rng.binomial(4000, shares), strict=True)
        queries = [QuerySpread("", Spread(*each), True) for each in counts]
        return significant_rises(Spread(1000, 4000), queries)

    assert sum(bool(alarms()) for _ in range(200)) <= 200 * FALSE_DISCOVERY_RATE


@pytest.fixture
def search(site):
    def log(text, days, visitor, network, **more):
        at = time.time() - days * DAY
        label = network_label(at, str(network))
        site.searcher.search(SearchRequest(text, f"v{visitor}", time=at, network=label, **more))

    return log


@pytest.mark.parametrize("settings", ["sqlite", "postgres"], indirect=True)
def test_an_office_raises_a_search_and_a_client_without_cookies_does_not(search, striver):
    for number in range(30):
        search("vpn", 10, number, "office")
    for number in range(10):
        search("outage", 1, number, "office")
        search("casino", 1, 100 + number, "office", first=True)
    (found,) = json.loads(striver("rising", "--json").stdout)["searches"]
    assert (found["query"], found["visitors"]) == ("outage", 10)


@pytest.mark.parametrize("settings", ["sqlite", "postgres"], indirect=True)
def test_many_networks_raise_a_search_and_one_does_not(site, client, striver, search):
    assert "Too few" in striver("rising").stdout
    for number in range(30):
        search("vpn", 10 + number % 5, number, number)
    for number in range(10):
        search("vpn", 1, number, number)
        search("Outage" if number % 2 else "outages", 1, number, number)
        search("casino", number / 2, 100 + number, 99)
    (found,) = json.loads(striver("rising", "--json").stdout)["searches"]
    assert (found["query"], found["visitors"], found["has_results"]) == ("outage", 10, False)
    assert "outage" in striver("rising").stdout
    operator = {"Authorization": f"Bearer {site.secrets.operator}"}
    assert "outage" in client.get("/operator/rising", headers=operator).text
    assert "from 1 to 30" in striver("rising", "--days", 0, succeeds=False).output
