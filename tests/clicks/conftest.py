"""A small world in which the truth is known: queries, features, relevance and a real store."""

import random
from dataclasses import replace

import numpy as np
import pytest

from striver.core.records import SHARED, Click, Impression, Listing
from striver.evaluation.metrics import ndcg
from striver.evaluation.users import is_tempting, make_user
from striver.experiments.train import train_model
from striver.ranking.features import phi
from striver.ranking.interleaving import team_draft
from striver.ranking.model import Model
from striver.ranking.rankers import Toprank, rank
from striver.ranking.snapshots import select
from striver.ranking.trust import judge
from striver.settings import Settings
from striver.store.database import Database
from striver.store.store import Store
from tests.support import snapshot_of

CANDIDATES = 30


class World:
    """`bm25` is a weak guide to relevance, and the default; `title` is a strong one."""

    settings = Settings(backends=("bm25", "title"))
    default = Model({"score_bm25": 1.0})

    def __init__(self, store):
        self.store = store
        self.rng = random.Random(0)
        self.time = 0.0

    def case(self, query):
        """The query's features, and which of its candidates are relevant."""
        rng = np.random.default_rng(query)
        relevant = rng.permutation(CANDIDATES) < 4
        scores = {
            "bm25": relevant + rng.normal(size=CANDIDATES),
            "title": 2.5 * relevant + rng.normal(size=CANDIDATES),
        }
        ranks = {name: (-each).argsort().argsort() + 1 for name, each in scores.items()}
        keys = [f"docs:{query}-{row}" for row in range(CANDIDATES)]
        signals = {"noise": rng.random(CANDIDATES)}
        return phi(snapshot_of(keys, ranks, scores, signals)), relevant

    def page(self, query, clicks, *, slots=None, visitor=None, **changes):
        """An impression of the default's list, unless `slots` are given."""
        features, _ = self.case(query)
        order = rank(self.default, "", features).rows.tolist()
        rows, teams = zip(*(slots or [(row, SHARED) for row in order]), strict=True)
        snapshot = select(features.snapshot, rows)
        self.time += 60
        impression = Impression(
            id=f"{self.time}",
            time=self.time,
            origin="real",
            visitor=visitor or f"{self.time}",
            query=f"q{query}",
            query_key=f"q{query}",
            listing=Listing(snapshot.keys, snapshot.keys, list(teams), rankers=("default",)),
            seen=10,
            snapshot=snapshot,
            clicks=tuple(Click(r, self.time + 10 * turn) for turn, r in enumerate(clicks, 1)),
        )
        return replace(impression, **changes)

    def searches(self, count, queries=40, user="pbm", eta=1.0):
        """Simulated searches, on pages that interleave the default with toprank."""
        clicker, cases = make_user(user, eta), [self.case(query) for query in range(queries)]
        lists = [
            [rank(ranker, "", features).rows.tolist() for ranker in (self.default, Toprank())]
            for features, _ in cases
        ]
        blanks = [self.page(query, []) for query in range(queries)]
        impressions = []
        for query in self.rng.choices(range(queries), k=count):
            (features, relevant), blank = cases[query], blanks[query]
            rows, teams = zip(*team_draft(lists[query], CANDIDATES, self.rng), strict=True)
            snapshot = select(features.snapshot, rows)
            tempting = list(map(is_tempting, snapshot.keys[:10]))
            clicks = clicker.timed_clicks(relevant[list(rows[:10])].tolist(), tempting, self.rng)
            self.time += 60
            impressions.append(
                replace(
                    blank,
                    id=f"{self.time}",
                    time=self.time,
                    visitor=f"{self.time}",
                    listing=Listing(snapshot.keys, snapshot.keys, list(teams), rankers=("a", "b")),
                    snapshot=snapshot,
                    clicks=tuple(Click(rank, self.time + seconds) for rank, seconds in clicks),
                )
            )
        return impressions

    def train(self, impressions=(), settings=None, **options):
        self.store.log.merge(impressions)
        return train_model(self.store, settings or self.settings, self.default, "real", **options)

    def order(self, model, query):
        return rank(model, f"q{query}", self.case(query)[0]).rows.tolist()

    def quality(self, model, queries):
        """Mean nDCG@10."""
        truths = {query: self.case(query)[1].astype(float) for query in queries}
        return np.mean([ndcg(g[self.order(model, query)], g, 10) for query, g in truths.items()])


def _world(folder):
    database = Database(folder / "striver.db", 5.0)
    database.create()
    yield World(Store(database, judge))
    database.close()


@pytest.fixture
def world(tmp_path):
    yield from _world(tmp_path)


@pytest.fixture(scope="session")
def busy_world(tmp_path_factory):
    """A world with 1,200 searches logged. Tests must add nothing to it."""
    for each in _world(tmp_path_factory.mktemp("busy")):
        each.store.log.merge(each.searches(1200))
        yield each


@pytest.fixture(scope="session")
def trained(busy_world):
    return busy_world.train()
