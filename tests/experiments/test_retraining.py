import json
from dataclasses import replace

import pytest

from striver import Site
from striver.serving.request import SearchRequest
from tests.support import JUDGED, simulate


@pytest.fixture
def on_trial(site, striver):
    """The site, with v1 on trial among simulated users."""
    simulate(site, 250, "perfect")
    assert "v1 now meets default" in striver("train").stdout
    return site


def history(site):
    with site.store.read() as state:
        return [(event.model, event.action) for event in state.models.history()]


def live(site):
    return site.searcher.deployment("simulated").live


def test_with_too_little_data_it_says_so_and_succeeds(site, striver):
    simulate(site, 10)
    assert "Too little new data" in striver("retrain").stdout
    assert history(site) == []


def test_a_winner_is_promoted_by_a_running_server_and_can_be_rolled_back(on_trial, striver):
    server = Site.open(on_trial.folder)
    assert live(server) == "default"
    simulate(on_trial, 200, "perfect")
    revision = server.store.revision()
    assert "Would promote v1" in striver("retrain", "--dry-run").stdout
    assert server.store.revision() == revision
    assert "Promoted v1" in striver("retrain").stdout
    assert live(server) == "v1"
    assert "promoted: against default it won" in striver("model", "show", "v1").stdout
    striver("model", "rollback")
    assert set(server.searcher.deployment("simulated").rankers) == {"default"}
    assert (
        json.loads(striver("model", "list", "--json").stdout)["models"][0]["state"] == "rolled back"
    )
    assert "nothing to roll back" in striver("model", "rollback", succeeds=False).output


def test_a_loser_is_retired(on_trial):
    changed_minds = [replace(each, grades={f"{each.id}-0": 1}) for each in JUDGED]
    simulate(on_trial, 200, judged=changed_minds)
    assert on_trial.retrain()[0].startswith("Retired v1: against default")
    simulate(on_trial, 40, judged=changed_minds)
    on_trial.retrain()
    assert live(on_trial) == "default"


def test_frequent_runs_leave_a_trial_running_until_its_searches_are_spent(on_trial, monkeypatch):
    monkeypatch.setattr("striver.experiments.schedule.SHORTEST_TRIAL", 200)
    for _ in range(3):
        simulate(on_trial, 50, "random")
        assert "The trial goes on" in on_trial.retrain()[0]
    simulate(on_trial, 50, "random")
    assert on_trial.retrain()[0].startswith("Retired v1: no clear difference")


def test_the_operators_experiment_is_left_alone_and_a_waiting_model_tried_after_it(site, striver):
    striver("experiment", "start", "bm25", "title")
    simulate(site, 250, "perfect")
    striver("train")
    assert "left alone" in striver("retrain").stdout
    assert site.searcher.deployment("simulated").experiment.names == ("bm25", "title")
    striver("experiment", "stop")
    assert "v1 against default" in striver("retrain").stdout


def test_of_two_runs_at_once_one_does_nothing(site):
    simulate(site, 250, "perfect")
    with site.store.database.job_lock():
        assert "Another run" in Site.open(site.folder).retrain()[0]
    assert history(site) == []


def test_a_failure_while_publishing_leaves_no_half_model(site, monkeypatch):
    simulate(site, 250, "perfect")
    monkeypatch.setattr("striver.experiments.lifecycle.start_trial", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        site.retrain()
    with site.store.read() as state:
        assert [each.version for each in state.models.entries()] == ["v1"]
    assert history(site) == [("v1", "trained"), ("v1", "promoted")]


def test_real_visitors_never_get_a_simulated_model(on_trial, striver):
    for command in (["model", "promote", "v1"], ["experiment", "start", "learned", "bm25"]):
        assert "simulated" in striver(*command).stdout
        served = on_trial.searcher.serve(SearchRequest("vpn", "ann", 0.0))
        assert "v1" not in served.deployment.rankers
    assert simulate(on_trial, 1)[0].listing.rankers == ("v1", "bm25")


def test_an_experiment_keeps_the_version_that_it_started_with(on_trial, striver):
    striver("experiment", "start", "learned", "bm25")
    striver("train")
    assert ("v2", "trained") in history(on_trial)
    assert simulate(on_trial, 1)[0].listing.rankers == ("v1", "bm25")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bm25"], "from 2"),
        (["bm25", "learned"], "striver train"),
        (["bm25", "v9"], "no model"),
        (["bm25", "best"], "toprank"),
        (["bm25", "rrf", "title", "--method", "balanced"], "two rankers"),
        (["bm25", "rrf", "--share", "20"], "0.2"),
    ],
)
def test_a_wrong_experiment_is_refused_with_its_fix(site, striver, arguments, message):
    assert message in striver("experiment", "start", *arguments, succeeds=False).output
    assert site.searcher.deployment().experiment.id == 1
