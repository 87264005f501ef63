"""How searches are judged, grouped and ranked, and when a fix is said to have helped."""

import itertools

import numpy as np
import pytest

from striver.core.fixes import Fix, VisitorCounts
from striver.reporting.failed_searches import WorkList
from striver.reporting.fix_effects import effect_of
from striver.reporting.search_outcomes import RecentOutcomes, judge_searches
from striver.serving.fixes import differing_words
from striver.store.recent import LoggedSearch


class Visits:
    def __init__(self):
        self.searches, self.clicks, self.names = [], {}, itertools.count()

    def search(self, query, at=0, *, by=None, seen=10, click=None, network=None, flag=None):
        number, visitor = len(self.searches), by or f"v{next(self.names)}"
        key = " ".join(query.lower().replace('"', "").split())
        known = {"number": number, "time": at, "visitor": visitor, "query": query, "seen": seen}
        known |= {"query_key": key, "flag": flag, "network": f"0001:{network or visitor}"}
        self.searches.append(LoggedSearch(**dict.fromkeys(LoggedSearch._fields) | known))
        if click is not None:
            self.clicks[number] = click

    def many(self, count, *arguments, **options):
        for _ in range(count):
            self.search(*arguments, **options)

    def work(self, *fixes):
        judged = judge_searches(self.searches, self.clicks)
        return WorkList(RecentOutcomes(0, 1e6, *judged, is_cut=False), fixes)

    def listed(self, *fixes):
        return [(row.query, row.affected) for row in self.work(*fixes).rows]


@pytest.fixture
def visits():
    return Visits()


@pytest.mark.parametrize(
    ("first", "later", "at", "outcome"),
    [
        ({"click": 2}, "other", 600, "success"),
        ({"click": 2}, "other", 8, "quick return"),
        ({"click": 2}, "other", 3, "success"),  # It was opened in a tab.
        ({"click": 2}, "other", 25, "success"),
        ({"click": 2}, "csv export", 25, "quick return"),
        ({"click": 2}, "csv export", 60, "success"),
        ({}, "other", 30, "reformulated"),
        ({}, "other", 600, "no clicks"),
        ({"seen": 0}, "other", 30, "no results"),
        ({"seen": 0}, '"copy csv"', 30, "no results"),
        ({"seen": 0}, "copy csv file", 30, "no results"),
        ({"seen": 0}, "copy csvkit", 3, "half-typed"),
        ({}, "copy csv file", 3, "half-typed"),
        ({}, "Copy CSV", 30, "continued"),
        ({"flag": "redirected", "seen": 0}, "other", 600, "success"),
        ({"flag": "redirected"}, "copy csv", 15, "quick return"),
        ({"flag": "degraded"}, "other", 600, "degraded"),
        ({"flag": "degraded", "click": 2}, "other", 600, "success"),
        ({"flag": "robot", "click": 2}, "other", 600, "robot"),
    ],
)
def test_a_search_is_judged_by_what_its_visitor_did_next(visits, first, later, at, outcome):
    visits.search("copy csv", by="ann", **first)
    visits.search("someone else", 7)
    visits.search(later, at, by="ann", click=at + 1)
    recent = visits.work().recent
    ended = [each.outcome for each in recent.searches if each.search.number == 0]
    assert [*ended, *recent.left_out] == [outcome]


@pytest.mark.parametrize("quoted_at", [-1, 1])
def test_spellings_with_other_results_are_not_lumped(visits, quoted_at):
    visits.many(45, "copy csv", click=2)
    visits.search('"copy csv"', quoted_at, seen=0)
    visits.search("k8s", seen=0)
    visits.search("K8S", seen=0)
    assert visits.listed() == [("k8s", 2), ('"copy csv"', 1)]


def test_a_visitor_counts_once_and_a_query_that_mostly_works_stands_apart(visits):
    for hour in range(4):
        visits.search("stubborn", hour * 3600, by="ann")
    visits.many(2, "shared")
    visits.many(30, "popular")
    visits.many(70, "popular", click=2)
    assert visits.listed() == [("shared", 2), ("stubborn", 1)]
    assert visits.work().failing[0].query == "popular"


@pytest.mark.parametrize("other_networks", [2, 40])
@pytest.mark.parametrize(("queries", "names"), [(1, 500), (500, 1), (50, 20)])
def test_one_network_cannot_fill_the_list(visits, other_networks, queries, names):
    for number in range(40):
        visits.search("works", click=2, network=f"n{number % other_networks}")
    for number in range(2):
        visits.search("real need", seen=0, network=f"n{number}")
    for number in range(queries):
        visits.many(names, f"spam {number}", 5, seen=0, network="flood")
    assert visits.listed()[0] == ("real need", 2)


def test_a_flood_that_also_clicks_counts_as_one_network_among_many(visits):
    visits.many(20, "works", click=2)
    visits.many(200, "works", click=2, network="flood")
    visits.many(200, "spam", seen=0, network="flood")
    visits.many(3, "real need", seen=0)
    assert visits.listed() == [("real need", 3), ("spam", 200)]


def test_an_office_behind_one_address_is_ranked_by_its_visitors(visits):
    visits.many(100, "works", click=2, network="office")
    visits.many(30, "canteen", seen=0, network="office")
    visits.many(4, "parking", seen=0, network="office")
    visits.many(2, "from home", seen=0)
    assert visits.listed() == [("canteen", 30), ("parking", 4), ("from home", 2)]


def test_a_query_leaves_once_mended_and_returns_if_it_goes_on_failing(visits):
    visits.many(9, "indexed since", seen=0)
    visits.search("indexed since", 50, click=52)
    visits.many(5, "fixed", seen=0)
    fix = Fix("synonym", "Fixed", time=100)
    assert visits.listed(fix) == []
    visits.many(2, "fixed", 200)
    assert visits.listed(fix) == [("fixed", 2)]
    assert visits.listed(Fix("ignored", "fixed", time=100)) == []


@pytest.mark.parametrize(
    ("query", "later", "words"),
    [
        ("K8s pods", "kubernetes pods", ("k8s", "kubernetes")),
        ("how to wipe a table", "how to truncate a table", ("wipe", "truncate")),
        ("auto increment", "identity column", ("auto increment", "identity column")),
        ("copy csv", "copy csv header", None),
        ('"csv copy"', "copy csv", None),
    ],
)
def test_a_synonym_is_suggested_for_the_words_that_were_replaced(query, later, words):
    assert differing_words(query, later) == words


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ((9, 0, 9), (0, 0, 0), "Too early to tell"),
        ((9, 0, 9), (2, 2, 0), "Too early to tell"),
        ((9, 0, 9), (4, 3, 0), "Helped"),
        ((3, 0, 0), (4, 3, 0), "Too early to tell"),
        ((20, 2, 0), (20, 15, 0), "Helped"),
        ((40, 20, 0), (60, 2, 0), "Made it worse"),
        ((40, 10, 0), (40, 12, 0), "No clear change"),
        ((0, 0, 0), (40, 40, 0), "In use"),
    ],
)
def test_verdicts(before, after, verdict):
    fix = Fix("pin", "query", before=VisitorCounts(*before))
    assert effect_of(fix, VisitorCounts(*after)).verdict == verdict


def test_a_fix_that_does_nothing_is_seldom_praised_though_its_query_was_the_unluckiest():
    rng, praised, trials = np.random.default_rng(0), 0, 200
    for _ in range(trials):
        worst = int(rng.binomial(12, 0.5, 30).min())
        fix = Fix("pin", "query", before=VisitorCounts(12, worst))
        successes = rng.binomial(1, 0.5, 80).cumsum().tolist()
        weekly = (VisitorCounts(count, successes[count - 1]) for count in (5, 10, 20, 40, 80))
        praised += any(effect_of(fix, after).verdict == "Helped" for after in weekly)
    assert praised <= 0.05 * trials
