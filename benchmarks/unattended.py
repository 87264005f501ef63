"""A new site over a judged collection, with its real database and offline job.

Its visitors are simulated, but are logged as real ones so that completions are made too.
"""

import os
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.common import SCRATCH
from benchmarks.features import indexed
from benchmarks.simulated import judged, page_quality
from striver import Site
from striver.core.networks import PERIOD, network_label
from striver.core.records import Impression
from striver.core.times import DAY
from striver.evaluation.judged import JudgedQuery
from striver.evaluation.users import User, is_tempting
from striver.experiments.simulate import traffic
from striver.experiments.train import publish, train_model
from striver.ranking.rankers import Rankings
from striver.serving.request import SearchRequest, Window
from striver.serving.stages import Retrieved
from striver.settings import Settings

SEEDS = range(int(os.environ.get("STRIVER_SEEDS", "3")))
_START = 1000 * PERIOD  # In the future, so that no period has ended by the real clock.


class Unattended:
    """`network` names the network of a new visitor; `never_clicking` is a share of the visitors."""

    def __init__(self, site: Site, name: str, user: User, seed: int, searches_a_day: int) -> None:
        self.site, self.user, self.rng, self.now = site, user, random.Random(seed), float(_START)
        self.traffic = traffic(judged(name, "train"), 1, seed)
        self.interval = DAY / searches_a_day
        self.network: Callable[[], object] = lambda: self.rng.randrange(200)
        self.never_clicking = 0.0
        self.candidates: dict[str, Retrieved] = {}
        """By query, found once. Clear it when the index changes."""
        self._untrained = cache(partial(self.ranking, ranker="default"))
        self._retrieve = site.searcher._retrieved
        site.searcher._retrieved = self._retrieved

    def serve(self, text: str, network: object, size: int = 10, name: str = "") -> Impression:
        """A search under a new name, unless one is given."""
        request = SearchRequest(
            text,
            name or f"{self.rng.getrandbits(60):x}",
            self.now,
            Window(size=size),
            plain=True,
            seed=self.rng.getrandbits(62) + 1,
            network="" if network is None else network_label(self.now, str(network)),
        )
        return self.site.searcher.serve(request).impression

    def click(self, page: Impression, rank: int, seconds: float = 10) -> None:
        self.site.searcher.click(page.id, page.listing.ids[rank - 1], when=page.time + seconds)

    def search(self, count: int) -> list[float]:
        """Honest searches; gives each page's nDCG@10 less the untrained ranking's."""
        gains = []
        for query in self.rng.choices(*zip(*self.traffic, strict=True), k=count):
            self.now += self.interval
            page = self.serve(query.text, self.network())
            shown = page.listing.ids[: page.seen]
            if self.rng.random() >= self.never_clicking:
                relevant = [query.grades.get(each, 0) > 0 for each in shown]
                tempting = list(map(is_tempting, shown))
                for rank, seconds in self.user.timed_clicks(relevant, tempting, self.rng):
                    self.click(page, rank, seconds)
            gains.append(
                page_quality(query, shown) - page_quality(query, self._untrained(query.text))
            )
        return gains

    def retrain(self) -> list[str]:
        return self.site.retrain("real", now=self.now)

    def trained_after(self, count: int) -> str:
        """The version that `striver train` gives after so many more searches."""
        self.search(count)
        site = self.site
        trained = train_model(site.store, site.settings, site.rankers.default, "real")
        with site.store.change() as state:
            return publish(state, trained, "real", self.now)

    def ranking(self, text: str, ranker: str = "live", depth: int = 10) -> list[str]:
        search = self._retrieved(SearchRequest(text, plain=True))
        chosen = self.site.rankers.get(search.deployment.live if ranker == "live" else ranker)
        return search.candidates.ids(search.rankings.keys_by(chosen)[:depth])

    def quality(self, ranker: str, shares: Sequence[tuple[JudgedQuery, float]] = ()) -> float:
        """The ranker's nDCG@10 over the traffic."""
        queries, weights = zip(*(shares or self.traffic), strict=True)
        values = [page_quality(query, self.ranking(query.text, ranker)) for query in queries]
        return float(np.average(values, weights=weights))

    def _retrieved(self, request: SearchRequest) -> Retrieved:
        if request.text not in self.candidates:
            self.candidates[request.text] = self._retrieve(request)
        known = self.candidates[request.text]
        rankings = Rankings(known.candidates, known.query_key)
        rankings.features = known.rankings.features
        deployment = self.site.searcher.deployment()
        return replace(known, request=request, deployment=deployment, rankings=rankings)


@contextmanager
def unattended(
    name: str, user: User, seed: int, searches_a_day: int = 250, settings: str = ""
) -> Iterator[Unattended]:
    indexed(name, Settings())
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(SCRATCH / "lexical" / name / "index", Path(folder) / "index")
        with Site.create(folder, settings) as site:
            site.store.database.sync = lambda: None  # No power cut is simulated.
            yield Unattended(site, name, user, seed, searches_a_day)
