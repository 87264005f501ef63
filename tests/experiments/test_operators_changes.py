"""What the operator is told is what visitors get, and a repeated order changes nothing."""

import json

import pytest

from striver import Site
from striver.reporting.report import build_report
from striver.serving.request import SearchRequest
from striver.web.app import create_app
from tests.store.visits import visit
from tests.support import simulate


def served(site):
    return site.searcher.serve(SearchRequest("vpn", "ann")).impression.listing.rankers


@pytest.fixture
def two_promoted(site, striver):
    visit(site, 20)
    for _ in range(2):
        striver("train")
        striver("model", "promote")
    return site


@pytest.mark.parametrize("command", [("promote", "v1"), ("rollback",)])
def test_a_change_of_the_live_model_stops_the_operators_experiment(two_promoted, striver, command):
    striver("experiment", "start", "live", "bm25")
    assert served(two_promoted) == ("v2", "bm25")
    assert "(live (v2) against bm25) was stopped" in striver("model", *command).stdout
    assert served(two_promoted) == ("v1",)


def test_a_change_for_simulated_users_leaves_real_visitors_in_their_experiment(learning, striver):
    striver("experiment", "start", "bm25", "title")
    assert served(learning) == ("bm25", "title")
    assert "so it goes on" in striver("model", "promote", "v2").stdout
    assert served(learning) == ("bm25", "title")


def test_a_named_rollback_or_stop_hits_nothing_else(two_promoted, striver):
    striver("model", "rollback", "v2")
    assert "v2 is not live" in striver("model", "rollback", "v2", succeeds=False).output
    for ranker in ("bm25", "title"):
        striver("experiment", "start", "live", ranker)
    assert "had ended already" in striver("experiment", "stop", 4).stdout
    assert "no experiment 9" in striver("experiment", "stop", 9, succeeds=False).output
    assert served(two_promoted) == ("v1", "title")
    striver("experiment", "stop", 5)
    assert served(two_promoted) == ("v1",)


def test_stopping_ends_the_holdback_too(learning, striver):
    striver("experiment", "stop")
    assert {each.listing.rankers for each in simulate(learning, 30)} == {("v1",)}


@pytest.mark.parametrize("promoted", [True, False])
def test_a_verdict_outlives_its_searches(site, striver, monkeypatch, promoted):
    simulate(site, 60, "perfect")
    striver("train")
    simulate(site, 60, "perfect")
    if promoted:
        striver("model", "promote")
    before = build_report(site, "simulated", 2)
    assert before.standing.comparisons[0].verdict == "better"
    for later in (3e9, 4e9):
        monkeypatch.setattr("time.time", lambda now=later: now)
        striver("log", "prune", "--keep-days", 0)
        assert site.store.log.volume().impressions == 0
        after = build_report(site, "simulated", 2)
        assert (after.headline, after.standing) == (before.headline, before.standing)
        simulate(site, 2)


def test_the_demo_reports_what_its_real_visitors_get_and_click(learning, striver):
    (learning.folder / "striver.toml").write_text("demo = true")
    with Site.open(learning.folder) as demo:
        create_app(demo).test_client().get("/?q=vpn")
        assert "have made 1 search" in build_report(demo).notices[1]
        striver("experiment", "start", "live", "bm25", "--origin", "real")
        visit(demo, 6, wanted="vpn-5")
        report = build_report(demo)
        assert (report.origin, report.live, report.standing.searches) == ("real", "v1", 6)
        assert build_report(demo, "simulated").standing.searches == 0
        assert json.loads(striver("report", "--origin", "real", "--json").stdout)["live"] == "v1"
        assert "simulated clicks only" in striver("train", "--origin=real", succeeds=False).output
        assert "default is live." in striver("model", "rollback", "--origin", "real").stdout
        assert served(demo) == ("default",)
