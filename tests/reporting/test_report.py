import math
import secrets
import time

import pytest

from striver.core.errors import StriverError
from striver.experiments import lifecycle
from striver.reporting.report import build_report
from striver.reporting.report_tables import tables
from striver.serving.request import SearchRequest


def trial(lab, wins, losses):
    """A new model meets the live one, and is promoted whatever the result."""
    version = lab.add_model({"score_bm25": 1.0})
    lab.start("learned", "live")
    lab.votes(wins, losses)
    lab.promote(version)
    return build_report(lab.site).headline


def test_the_untrained_ranking_is_held_against_a_baseline(lab):
    assert "no clicks have compared it" in build_report(lab.site).headline
    lab.start("toprank", "live")
    lab.votes(18, 4)
    assert build_report(lab.site).headline == (
        "The untrained ranking is live, but is worse than toprank: it won 18.2% of 22 decisive "
        "searches (95% interval 2.6% to 49.2%)."
    )


def test_the_headline_rests_on_the_tests_that_promoted_the_model(lab):
    assert trial(lab, 30, 5).startswith(
        "Model v1 is live, and is better than the untrained ranking: it won 86% of 35"
    )
    second = trial(lab, 20, 0)
    assert second.startswith("Model v2 is live, and is better than the untrained ranking")
    assert "against v1 it won 100% of 20" in second


def test_an_unearned_promotion_breaks_the_line_of_proof(lab):
    assert "not yet known to be better or worse than the untrained" in trial(lab, 3, 2)
    assert trial(lab, 20, 0).startswith("Model v2 is live, and is better than model v1:")


def test_a_direct_loss_outweighs_won_promotions(lab):
    trial(lab, 30, 5)
    trial(lab, 30, 5)
    lab.start("default", "live")
    lab.votes(30, 5)
    assert "but is worse than the untrained ranking" in build_report(lab.site).headline


def test_past_experiments_stay_readable(lab):
    first = lab.experiment
    lab.votes(9, 0)
    second = lab.start("rrf", "title")
    with lab.site.store.change() as state:
        lifecycle.stop_experiments(state, 0)
    newest = build_report(lab.site)
    assert (newest.standing.experiment.id, newest.effects.experiment) == (second.id, first.id)
    assert build_report(lab.site, experiment_id=first.id).standing.comparisons[0].winner == "bm25"
    with pytest.raises(StriverError, match="no experiment 99"):
        build_report(lab.site, experiment_id=99)


def test_real_and_simulated_traffic_are_never_pooled(lab):
    lab.search([1], 5, origin="simulated", query="made up")
    simulated = build_report(lab.site)
    assert simulated.headline.startswith("For simulated users, the untrained ranking is live")
    assert simulated.notices[0].startswith("Simulated traffic")
    lab.search([2], query="asked")
    real = build_report(lab.site)
    assert [each.query for each in real.traffic.top_queries] == ["asked"]
    assert [each.clicks for each in real.traffic.clicks_by_rank[:2]] == [0, 1]
    assert "--origin simulated" in real.notices[0]


@pytest.mark.parametrize("lab", ["sqlite", "postgres"], indirect=True)
def test_helped_and_hurt_queries_show_both_rankings(lab):
    lab.add_model({"score_title": 1.0})
    lab.start("bm25", "learned")
    lab.votes(1, 3, query="helped")
    lab.votes(2, 0, query="hurt")
    lab.search([1], 9, query="one fan", visitor="fan")
    effects = build_report(lab.site).effects
    assert (effects.new, effects.old) == ("v1", "bm25")
    assert [(q.query, q.wins, q.losses) for q in effects.helped + effects.hurt] == [
        ("helped", 3, 1),
        ("hurt", 0, 2),
        ("one fan", 0, 1),
    ]
    first = effects.helped[0].new[0]
    assert (first.title, first.other_rank, first.clicks) == ("Guide <1>", 2, 3)
    assert effects.helped[0].old[0].title == "Guide <0>"
    lab.start("bm25", "learned", method="split")
    for arm in (0, 1):
        lab.search([1 + arm], arm=arm)
    assert build_report(lab.site).effects is None


def test_weights_are_named_and_compared_with_the_last_model(lab):
    lab.add_model({"score_bm25": 1.0, "url_length": -0.5})
    lab.add_model({"score_bm25": 1.0, "exact_title": 2.0})
    model = build_report(lab.site).model
    assert (model.version, model.previous) == ("v2", "v1")
    assert [each.label for each in model.weights] == ["query is the title", "score in BM25"]
    assert [(w.feature, w.change) for w in model.changes] == [
        ("exact_title", 2),
        ("url_length", 0.5),
    ]


def test_queries_without_results_or_clicks(lab):
    lab.search([], 2, query="VPN")
    lab.search([1], query="vpn")
    lab.search([], 2, query="ignored")
    lab.search([], query="mended", shown=0)
    lab.search([2], query="mended")
    lab.search([], query="missing", shown=0)
    lab.search([1], 9, query="crawled", flag="robot")
    traffic = build_report(lab.site).traffic
    top = traffic.top_queries[0]
    assert (top.query, top.searches, top.clicked) == ("VPN", 3, pytest.approx(1 / 3))
    assert [each.query for each in traffic.no_clicks] == ["ignored"]
    assert [each.query for each in traffic.no_results] == ["missing"]
    assert (traffic.searches, traffic.clicks, traffic.left_out) == (8, 2, {"robot": 9})


def test_spellings_that_share_a_key_fail_apart_and_a_cut_list_says_so(lab):
    lab.search([1], 45, query="copy csv")
    lab.search([], query='"copy csv"', shown=0)
    [empty] = build_report(lab.site).traffic.no_results
    assert (empty.query, empty.searches) == ('"copy csv"', 1)
    for number in range(25):
        lab.search([], query=f"unknown {number}", shown=0)
    note = tables(build_report(lab.site))["no_results"].note
    assert note == "The commonest 25 of 26 queries."


def test_helped_and_hurt_leave_out_the_votes_that_the_verdict_does(lab):
    lab.votes(5, 0, query="shared")
    for number in range(4):
        lab.search([2], query=f"own {number}", visitor="busy")
    report = build_report(lab.site)
    assert report.standing.left_out == {"busy visitor": 3}
    assert [each.query for each in report.effects.hurt] == ["own 0"]


def test_days_are_counted_whole_and_quiet_ones_show(lab, monkeypatch):
    lab.search([1], 16)  # The log starts at 08:00.
    lab.search([], 24, flag="robot")
    lab.search([], 3)
    lab.search([1])

    def days():
        return [(d.day, d.searches, d.clicked) for d in build_report(lab.site).traffic.days]

    assert days() == [("2027-01-17", 4, 0.25), ("2027-01-16", 0, None), ("2027-01-15", 16, 1)]
    for module in ("report", "traffic"):
        monkeypatch.setattr(f"striver.reporting.{module}.WINDOW", 40)
    assert [day for day, *_ in days()] == ["2027-01-17", "2027-01-16"]


def test_a_failing_backend_is_counted_and_announced(lab):
    lab.search([1], 3)
    lab.search([], 450, flag="degraded", failures={"wiki": "timed out"})
    report = build_report(lab.site)
    backends = {each.name: each for each in report.backends}
    assert (backends["wiki"].failures, backends["bm25"].failures) == (450, 0)
    assert backends["bm25"].median_ms == 2
    assert "wiki failed in 450 of the last 453 searches (timed out)" in report.notices[0]


def clicked_searches(site, count, query="vpn"):
    """Through the real search path: every visitor clicks the result that bm25 puts first."""
    favourite = site.search(query, "bm25").results[0].preview.id
    for _ in range(count):
        visit = SearchRequest(query, secrets.token_hex(8), time.time())
        site.searcher.click(site.searcher.serve(visit).impression.id, favourite)


def test_estimates_judge_a_model_only_on_clicks_after_its_training(lab):
    clicked_searches(lab.site, 25)
    lab.add_model({"score_bm25": -1.0}, last_impression=25)
    report = build_report(lab.site)
    assert (report.counterfactual.too_new, report.counterfactual.clicks) == (["v1"], 25)
    shares = {each.name: each.click_share for each in report.backends}
    assert (shares["bm25"], shares["title"]) == (1, 0)
    clicked_searches(lab.site, 20)
    later = build_report(lab.site).counterfactual
    values = {each.ranker: each.value for each in later.rankers}
    assert later.clicks == 20
    assert (values["bm25"], values["v1"]) == pytest.approx((1, 1 / math.log2(1 + 4)))
