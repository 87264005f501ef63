"""A small site whose log the tests write themselves."""

from itertools import count

import pytest

from striver.core.documents import Document
from striver.core.records import Click, Impression, Listing
from striver.core.training_summary import TrainingSummary
from striver.experiments import lifecycle
from striver.experiments.verdicts import compare
from striver.ranking.model import Model
from striver.site import Site

START = 1_800_000_000


class Lab:
    """Rank k of every page belongs to team k - 1, modulo the number of rankers."""

    def __init__(self, site):
        self.site = site
        self.experiment = None
        self._serial = count()

    def start(self, *names, **options):
        with self.site.store.change() as state:
            rankers = self.site.rankers
            self.experiment = lifecycle.start_experiment(state, rankers, names, START, **options)
        return self.experiment

    def search(self, clicks, times=1, *, visitor=None, query="vpn", origin="real", **more):
        """Logs searches an hour apart, each by a new visitor unless one is named."""
        experiment, arm, shown = self.experiment, more.pop("arm", None), more.pop("shown", 4)
        teams = len(experiment.rankers)
        ids = [f"d{place}" for place in range(shown)]
        listing = Listing(
            keys=[f"docs:{id}" for id in ids],
            ids=ids,
            teams=[place % teams if arm is None else arm for place in range(shown)],
            method=experiment.method,
            rankers=experiment.rankers,
            ranker_ranks=[[(p - team) % shown + 1 for p in range(shown)] for team in range(teams)],
            arm=arm,
            milliseconds=more.pop("milliseconds", {"bm25": 2.0}),
            failures=more.pop("failures", {}),
        )
        key = query.lower().strip('"')
        batch = [
            Impression(
                *(f"i{n}", START + 3600 * n, origin, visitor or f"v{n}", query, key),
                listing=listing,
                seen=shown,
                experiment=experiment.id,
                clicks=tuple(Click(rank, START + 3600 * n + 30 * rank) for rank in clicks),
                **more,
            )
            for n in (next(self._serial) for _ in range(times))
        ]
        self.site.store.log.merge(batch)
        return [impression.id for impression in batch]

    def votes(self, wins, losses, **options):
        self.search([1], wins, **options)
        self.search([2], losses, **options)

    def standing(self, origin="real"):
        return compare(self.site.store, self.experiment, origin)

    def add_model(self, weights, last_impression=0):
        summary = TrainingSummary("real", "ranking-svm", clicks=9, last_impression=last_impression)
        with self.site.store.change() as state:
            return state.models.add(START, "real", summary, Model(weights).to_data())

    def promote(self, version):
        with self.site.store.change() as state:
            lifecycle.promote(state, version, "real", START, "it won")


@pytest.fixture
def lab(request, tmp_path):
    """On SQLite, unless the test asks for "postgres"."""
    settings = ""
    if getattr(request, "param", None) == "postgres":
        settings = f'database = "{request.getfixturevalue("postgres").new_database()}"'
    with Site.create(tmp_path / "site", settings) as site:
        with site.index.writer("docs") as writer:
            for place in range(4):
                writer.add(Document(f"d{place}", f"Guide <{place}>", "vpn " * (place + 1)))
        lab = Lab(site)
        lab.start("bm25", "title")
        yield lab
