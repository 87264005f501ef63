"""Each sentence of the overview, in each state of a site."""

import csv
import json
import time

import pytest
from selectolax.lexbor import LexborHTMLParser

from striver import Site
from striver.core.records import DEFAULT_MODEL
from striver.core.times import DAY
from striver.experiments import lifecycle
from striver.experiments.holdback import Holdback
from striver.experiments.verdicts import prune
from striver.reporting import sentences
from striver.reporting.report import build_report
from striver.reporting.site_overview import build_overview
from striver.store.job_runs import JobRun
from tests.reporting.conftest import START

NOW = START + 20 * DAY


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: NOW)


def said(statement):
    return " ".join([f"{statement.answer}.", *statement.details])


def overview(lab):
    return build_overview(lab.site, "real")


def to_do(site, kind=None):
    tasks = build_overview(site, "real").tasks
    return [(task.text, task.command) for task in tasks if kind in (None, task.kind)]


def hold_back(lab, wins, losses):
    """A new model goes live, and meets the untrained ranking."""
    lab.promote(lab.add_model({"score_bm25": 1.0}))
    with lab.site.store.change() as state:
        lab.experiment = lifecycle.start_holdback(state, "real", START, 0.2)
    lab.votes(wins, losses)


def test_a_new_site_is_told_to_add_documents(tmp_path):
    with Site.create(tmp_path) as site:
        new = build_overview(site, "real")
        assert to_do(site) == [
            ("Add documents: there are none to search.", "striver index PATH_OR_URL")
        ]
    assert [each.answer for each in new.statements] == [
        "Nothing to search",
        "The untrained ranking",
        "Not yet",
    ]
    assert "mixed with those of a simpler" in said(new.live)
    assert (new.trend.periods, new.gain) == ([], None)


def test_search_is_called_working_only_after_a_recent_search(lab, monkeypatch):
    assert said(overview(lab).search).startswith("Ready. It covers 4 documents. No real search")
    lab.search([1], 2)
    assert said(overview(lab).search).endswith("The last search was 19 days ago.")
    assert "30 searches with a click. Lately there have been 2." in said(overview(lab).learning)
    monkeypatch.setattr(time, "time", lambda: START + 7200)
    assert (overview(lab).search.answer, overview(lab).trend.weeks) == ("Working", [])
    failing = build_overview(lab.site, "real", can_search=False)
    assert (failing.search.answer, failing.tasks[0].command) == ("Not working", "striver check")


@pytest.mark.parametrize(
    ("votes", "answer", "words"),
    [
        ((0, 0), "Not measured yet", "Clicks have not yet told it from the untrained ranking."),
        ((3, 2), "Too early to say", "in 60% of the 5 searches that told them apart"),
        ((30, 5), "Yes, clearly", "more than luck: the true share is very likely 62% to 98%"),
        ((5, 30), "No, it did harm", "in 14% of the 35 searches"),
    ],
)
def test_the_gain_is_as_sure_as_its_votes(lab, votes, answer, words):
    hold_back(lab, *votes)
    now = overview(lab)
    assert now.learning.answer == answer
    assert words in said(now.learning)
    assert said(now.live) == (
        "Model v1. To measure the gain, 20% of searches mix in the untrained ranking."
    )
    commands = [task.command for task in now.tasks]
    assert ("striver model rollback v1" in commands) == (answer == "No, it did harm")


@pytest.mark.parametrize(
    ("votes", "words"),
    [
        ((3, 2), "Too early to say. Model v2 is on trial, and goes live if it wins."),
        ((30, 5), "Yes, in a trial. Model v2 has won. The next retraining makes it live."),
        ((5, 30), "Not yet. Model v2 has lost. The next retraining retires it."),
    ],
)
def test_a_trial_after_a_rollback_is_learning_in_use(lab, striver, votes, words):
    hold_back(lab, 0, 0)
    striver("model", "rollback")
    version = lab.add_model({"score_bm25": 2.0})
    with lab.site.store.change() as state:
        lab.experiment = lifecycle.start_trial(state, version, "real", START)
    lab.votes(*votes)
    assert said(overview(lab).learning) == words


def test_a_forerunners_gain_is_not_given_to_the_live_model_and_outlives_pruning(lab):
    hold_back(lab, 30, 5)
    hold_back(lab, 2, 2)
    before = overview(lab)
    assert said(before.learning).startswith("Yes, up to v1. Model v1, which v2 replaced, beat")
    prune(lab.site.store, NOW)
    after = overview(lab)
    assert (after.learning, after.trend.total.searches) == (before.learning, 0)


def test_a_withdrawn_memory_and_a_rollback_are_named(lab, striver):
    hold_back(lab, 30, 5)
    hold_back(lab, 0, 0)
    striver("model", "rollback")
    assert said(overview(lab).live) == "Model v1. It stays as it is until a new model wins a trial."
    assert overview(lab).learning.answer == "Yes, clearly"
    hold_back(lab, 5, 30)
    Holdback(lab.site.store, "real", NOW - 3 * DAY, False).settle()
    assert said(overview(lab).learning) == (
        "Learning is not in use. Model v3 was withdrawn 3 days ago. "
        "Clicks showed that the untrained ranking was better."
    )
    assert (overview(lab).live.answer, overview(lab).gain) == ("The untrained ranking", None)


def test_the_operators_experiment_is_what_is_live(lab):
    hold_back(lab, 30, 5)
    lab.start(DEFAULT_MODEL, "live", share=0.25)
    assert said(overview(lab).live).startswith(
        "Model v1, and your experiment. In experiment 4, 25% of visitors get a mix of the "
        "untrained ranking and model v1."
    )
    lab.votes(30, 5)
    assert overview(lab).learning.answer == "No, it did harm"
    stop = "Your experiment 4 has its answer. Stop it, so that learning goes on."
    assert (stop, "striver experiment stop 4") in to_do(lab.site)
    lab.start("bm25", "title", method="split")
    assert said(overview(lab).live).startswith(
        "Your experiment 5. All visitors get one of bm25 and title. Without it they would get model"
    )
    assert "100% of visitors get its rankers in place" in build_report(lab.site).notices[-1]


def test_a_damaged_model_is_not_called_live(lab):
    hold_back(lab, 30, 5)
    with lab.site.store.change() as state:
        state.models.rewrite("v1", state.models.entry("v1").summary, None)
    now = overview(lab)
    assert (now.live.answer, now.learning.answer) == ("The untrained ranking", "Not yet")
    assert now.tasks[0].text == "Model v1 is damaged, and serves nobody."


def test_simulated_users_models_are_not_called_live_for_visitors(lab):
    version = lab.add_model({"score_bm25": 1.0})
    with lab.site.store.change() as state:
        lifecycle.stop_experiments(state, START)
        lifecycle.promote(state, version, "simulated", START, "it won")
    theirs = build_overview(lab.site, "simulated")
    assert theirs.live.answer == "The untrained ranking"
    assert theirs.live.details[-1] == "For simulated users: Model v1."
    assert theirs.learning.question == "Has learning helped simulated users?"


def test_a_trial_is_never_asked_for_more_searches_than_it_has_left(lab):
    version = lab.add_model({"score_bm25": 1.0})
    with lab.site.store.change() as state:
        lifecycle.stop_experiments(state, START)
        lab.experiment = lifecycle.start_trial(state, version, "real", START)
    assert "Model v1 is on trial in all searches." in said(overview(lab).live)

    def finding():
        report = build_report(lab.site)
        [pair] = report.standing.comparisons
        return sentences.finding(pair, report.standing, report.trial_searches_left)

    lab.votes(14, 6)
    assert "A verdict needs about" in finding()
    lab.votes(46, 44)
    lab.search([], 310)
    assert "The trial ends in about 330 searches, most likely without a winner." in finding()


def test_jobs_that_fail_or_do_not_run_are_tasks(lab, striver, write):
    site, docs = lab.site, write("my docs/a.txt", "zebra").parent
    striver("index", docs, "--source", "docs", "--collection", "more")
    striver("experiment", "stop")
    assert to_do(site) == []
    lab.search([1], 30)
    site.job_runs.add([JobRun("sync", ["docs"], NOW - 9 * DAY)])
    assert to_do(site) == [
        (
            "No retraining is on record. Run it every night, so that search learns.",
            "striver retrain",
        ),
        ("The last sync of docs was 9 days ago. Run it every night.", "striver sync"),
    ]
    assert overview(lab).search.answer == "Ready, but not synced"
    site.job_runs.add([JobRun("retrain", ["real"], NOW - 7 * DAY)])
    docs.rename(docs.with_name("gone"))
    striver("sync", succeeds=False)
    assert to_do(site) == [("The sync of docs failed just now.", "striver sync docs")]
    site.job_runs.add([JobRun("retrain", ["real"], NOW, "The disk is full. Free some of it.")])
    assert to_do(site)[1][0] == "Retraining failed just now: The disk is full."
    (site.folder / "striver.toml").write_text("nmae = 1")
    assert to_do(site)[0][0].startswith("Mend the settings")


def test_an_engine_is_failing_until_it_answers_again(lab):
    settings = '[engines.wiki]\nkind = "mediawiki"\nurl = "https://wiki.example.org/w/api.php"'
    (lab.site.folder / "striver.toml").write_text(settings)
    with Site.open(lab.site.folder) as site:
        lab.search([1], 6, flag="degraded", failures={"wiki": "timed out"})
        now = build_overview(site, "real")
        assert said(now.search).startswith("Partly working. Results from wiki are missing.")
        assert now.tasks[0].text == "wiki failed in 6 of its last 6 searches: timed out."
        lab.search([1], 6, milliseconds={"wiki": 80.0})
        assert to_do(site, "fault") == []


def test_failed_searches_are_counted_by_the_day_and_listed(lab):
    lab.search([1], 16)  # The log starts at 08:00.
    lab.search([], 24, flag="robot")
    lab.search([], 3, query="Parking", shown=0)
    lab.search([1], 93)
    lab.search([], 2, query="ignored")
    trend = overview(lab).trend
    days = [(16, 0), (0, 0), (24, 3), (24, 0), (24, 0), (24, 0), (2, 2)]
    assert [(each.searches, each.failed) for each in trend.periods] == days
    assert (trend.total.success_rate, trend.left_out) == (1 - 5 / 114, {"robot": 24})
    assert [text for text, _ in to_do(lab.site, "query")] == [
        "“Parking” failed 3 visitors: they found nothing.",
        "“ignored” failed 2 visitors: they opened nothing.",
    ]
    lab.search([1], 210)  # Up to hour 348; the weeks begin at hours 144 and 312.
    assert [each.searches for each in overview(lab).trend.weeks] == [168, 36]


def test_a_front_end_that_reports_no_clicks_is_named_instead_of_its_queries(lab):
    lab.search([], 30)
    assert "None of the last 30 searches has a click" in to_do(lab.site, "fault")[0][0]
    assert to_do(lab.site, "query") == []


def test_every_form_of_the_report_has_the_same_overview(lab, striver, tmp_path):
    hold_back(lab, 30, 5)
    lab.search([], 2, query="=<b>1", shown=0)
    now, page, sheet = overview(lab), tmp_path / "r.html", tmp_path / "r.csv"
    striver("report", "--html", page, "--csv", sheet)
    text, html = striver("report").stdout, LexborHTMLParser(page.read_text("utf-8"))
    rows = list(csv.reader(sheet.read_text("utf-8-sig").splitlines()))
    assert text.startswith("Is search working? Ready.")
    assert html.css_first("main h2").text() == "Is search working?"
    for each in now.statements:
        details = " ".join(each.details)
        assert details in text and details in html.css_first(".overview").text()
        assert ["overview", each.question, each.answer, details] in rows
    task = "“=<b>1” failed 2 visitors: they found nothing."
    assert task in text and task in html.css_first(".tasks").text()
    data = json.loads(striver("report", "--json").stdout)["overview"]
    assert (data["gain"]["win_rate"], data["trend"]["total"]["failed"]) == (30 / 35, 2)


def test_the_details_explain_their_terms(lab, striver):
    lab.start("toprank", "rrf")
    lab.votes(3, 2)
    text = striver("report").stdout
    for term in ("toprank", "rrf", "team-draft", "decisive", "sign test p", "95% interval"):
        assert f"\n  {term}: " in text
