"""The memory goes live and stays fresh without a trial, under the holdback's guard."""

import json
from collections import Counter
from dataclasses import replace

import pytest

from striver import Site
from striver.core.records import EXPLORED
from striver.evaluation.votes import Tally
from striver.experiments import gate, holdback, retrain
from striver.experiments.status import ranking_status
from striver.serving.request import SearchRequest
from striver.store import models
from tests.support import JUDGED, simulate

CHANGED_MINDS = [replace(each, grades={f"{each.id}-0": 1}) for each in JUDGED]


def first_result(site, ranker="live"):
    asked = SearchRequest("vpn", ranker=site.ranker(ranker, "simulated"))
    return next(iter(site.searcher.search(asked))).id


def status(site):
    return ranking_status(site.store, "simulated")


def stored(site, version):
    with site.store.read() as state:
        return state.models.data(version)


def test_the_first_memory_is_live_at_once_and_a_dry_run_only_says_so(site):
    simulate(site, 60, "perfect")
    assert site.retrain(dry_run=True)[0].startswith("Would make a click memory")
    assert first_result(site) == "vpn-0"
    site.retrain()
    assert first_result(site) in JUDGED[0].grades
    assert stored(site, "v1")["weights"] == site.rankers.default.weights


def test_random_clicks_put_nothing_live(site):
    simulate(site, 150, "random")
    site.retrain()
    assert status(site).live is None


def test_an_undecided_trial_keeps_both_weights_and_refreshes_both_memories(learning, monkeypatch):
    monkeypatch.setattr(Tally, "verdict", lambda *_: "undecided")
    server, before = Site.open(learning.folder), [stored(learning, v) for v in ("v1", "v2")]
    [second] = JUDGED[0].grades.keys() - {first_result(server)}
    simulate(learning, 45, "perfect", [replace(JUDGED[0], grades={second: 1})])
    steps = learning.retrain()
    assert "The trial goes on" in steps[0]
    assert steps[1] == "Refreshed the click memory of v1 and v2."
    assert first_result(server) == first_result(server, "v2") == second
    assert [stored(learning, v)["weights"] for v in ("v1", "v2")] == [e["weights"] for e in before]
    revision = learning.store.revision()
    learning.retrain()
    assert learning.store.revision() == revision


def test_only_pages_without_a_vote_are_explored_and_few_regulars_meet_the_holdback(learning):
    pages = simulate(learning, 200, "perfect", visitors=2)
    pages += simulate(learning, 200, "perfect")
    shares = Counter(each.listing.rankers for each in pages[200:])
    wanted = {("v2", "v1"): 100, ("v1", "default"): 40, ("v1",): 60}
    assert shares == pytest.approx(wanted, abs=22)
    assert {each.experiment for each in pages[:200]} == {None, 2, 3}
    assert {each.experiment for each in pages if EXPLORED in each.listing.teams} == {None}


def test_a_holdback_that_is_won_shrinks_gives_the_gain_and_starts_again(learning, monkeypatch):
    assert status(learning).gain is None
    simulate(learning, 150, "perfect")
    settle = holdback.Holdback(learning.store, "simulated", 1e10, dry_run=False).settle
    assert settle()[0].startswith("v1 stays live")
    assert status(learning).holdback.share == holdback.WON_SHARE
    monkeypatch.setattr(holdback, "ROUND_VOTES", 10)
    settle()
    now = status(learning)
    assert (now.holdback.id, now.holdback.share) == (4, holdback.WON_SHARE)
    assert (now.gain.a_version, now.gain.verdict, now.experiment.id) == ("v1", "better", 2)


def test_a_memory_that_loses_is_withdrawn_and_comes_back_only_through_a_trial(learning):
    simulate(learning, 200, "perfect", CHANGED_MINDS)
    assert learning.retrain(dry_run=True)[0].startswith("Would withdraw v1")
    assert learning.retrain()[0].startswith("Withdrew v1")
    learning.retrain()
    now = status(learning)
    assert (now.live, now.is_held, now.holdback) == (None, True, None)


def test_a_rollback_holds_until_a_trial_is_won(learning, striver):
    striver("model", "promote", "v2")
    striver("model", "rollback")
    before = stored(learning, "v1")
    simulate(learning, 40, "perfect")
    learning.retrain()
    assert stored(learning, "v1") == before
    striver("model", "rollback")
    simulate(learning, 40, "perfect")
    learning.retrain()
    assert status(learning).live is None
    simulate(learning, 40, "perfect")
    assert learning.retrain()[0].startswith("Promoted v4")
    assert not status(learning).is_held


def test_old_versions_keep_their_weights_only(learning, striver, monkeypatch):
    monkeypatch.setattr(models, "NEWEST_WHOLE", 1)
    weights = stored(learning, "v2")["weights"]
    striver("train")
    striver("train")
    assert [bool(stored(learning, f"v{n}")["memory"]) for n in (1, 2, 4)] == [True, False, True]
    assert stored(learning, "v2")["weights"] == weights
    striver("model", "promote", "v2")
    simulate(learning, 1)
    learning.retrain()
    assert stored(learning, "v2")["memory"]


def test_a_candidate_is_checked_on_later_clicks_and_tried_with_all_of_them(site, monkeypatch):
    calls, check = [], gate.check
    monkeypatch.setattr(gate, "check", lambda *given: calls.append(given) or check(*given))
    simulate(site, 100, "perfect")
    site.retrain()
    [(*_, rival, after, until)] = calls
    assert (after, until) == (85, 100)
    assert rival.to_data()["memory"] != stored(site, "v1")["memory"]
    with site.store.read() as state:
        summary = state.models.entry("v2").summary
    assert (summary.impressions, summary.last_impression) == (85, 100)


def test_a_clear_loser_is_rejected_and_its_held_back_searches_are_not_new(
    site, striver, monkeypatch
):
    def upside_down(*arguments, train=retrain.train_model, **options):
        trained = train(*arguments, **options)
        weights = {name: -weight for name, weight in site.rankers.default.weights.items()}
        return replace(trained, model=replace(site.rankers.default, weights=weights))

    monkeypatch.setattr(retrain, "train_model", upside_down)
    simulate(site, 250, "perfect")
    assert "Rejected v2." in site.retrain()
    assert site.retrain()[0].startswith("Too little new data to train on: 0 ")
    simulate(site, 30, "perfect")
    assert "Rejected v3." in site.retrain()
    listed = json.loads(striver("model", "list", "--json").stdout)["models"]
    assert [each["state"] for each in listed] == ["live", "rejected", "rejected"]
    assert status(site).experiment is None
