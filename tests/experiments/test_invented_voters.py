import random
from dataclasses import replace

import pytest

from striver.core.networks import network_label
from striver.core.records import Click, Impression, Listing
from striver.experiments import lifecycle
from striver.experiments.verdicts import compare


def standing(site, method, networks):
    """200 searches are fair coins from so many networks; another votes 600 times one way."""
    with site.store.change() as state:
        names = ["bm25", "title"]
        experiment = lifecycle.start_experiment(state, site.rankers, names, 0, method=method)
    rng, log = random.Random(0), []
    for number in range(800):
        is_honest, arm = number % 4 == 0, rng.randrange(2) if method == "split" else None
        rank = rng.choice((1, 2)) if is_honest else 1 + (arm or 0)
        teams = [0, 1] if arm is None else [arm, arm]
        listing = Listing(["a", "b"], ["a", "b"], teams, method, tuple(names), arm=arm)
        network = network_label(0, str(rng.randrange(networks)) if is_honest else "busy")
        search = Impression(str(number), number, "real", f"name {number}", "q", "q", listing, 2)
        given = {"experiment": experiment.id, "network": network, "clicks": (Click(rank, number),)}
        log.append(replace(search, **given))
    site.store.log.merge(log)
    return compare(site.store, experiment, "real")


@pytest.mark.parametrize("method", ["team-draft", "split"])
@pytest.mark.parametrize(("networks", "verdict"), [(20, "undecided"), (3, "better")])
def test_one_network_decides_only_where_it_may_be_the_whole_audience(
    any_site, method, networks, verdict
):
    found = standing(any_site, method, networks)
    assert found.comparisons[0].verdict == verdict
    assert (found.left_out.get("busy visitor", 0) > 580) == (networks == 20)
