"""A new site over a judged collection, with its real database and offline job.

Its visitors are simulated, but are logged as real ones so that completions are made too. To save
time, a query's candidates are found once, and searches are logged in batches.
"""

import os
import random
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from striver.core.records import Click, Impression
from striver.core.times import DAY
from striver.evaluation.judged import JudgedQuery
from striver.evaluation.users import User, is_tempting
from striver.experiments.simulate import traffic
from striver.experiments.train import publish, train_model
from striver.ranking.rankers import Rankings
from striver.serving.impression import new_impression
from striver.serving.request import SearchRequest, Window
from striver.serving.stages import Retrieved
from striver.settings import Settings

SEEDS = range(int(os.environ.get("STRIVER_SEEDS", "3")))
_START = 1000 * PERIOD  # In the future, so that no period has ended by the real clock.


def clicked(page: Impression, clicks: Iterable[tuple[int, float]]) -> Impression:
    """The page with clicks on these ranks, so many seconds after it was shown."""
    return replace(page, clicks=tuple(Click(rank, page.time + after) for rank, after in clicks))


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

    def serve(self, text: str, network: object, size: int = 10, name: str = "") -> Impression:
        """A search under a new name, unless one is given. It is not logged yet."""
        request = SearchRequest(
            text,
            name or f"{self.rng.getrandbits(60):x}",
            self.now,
            Window(size=size),
            plain=True,
            seed=self.rng.getrandbits(62) + 1,
            network="" if network is None else network_label(self.now, str(network)),
        )
        searcher = self.site.searcher
        search = searcher.interleave(searcher.rank(self._retrieved(request)))
        keys = search.listed_keys()
        return new_impression(search, keys, search.candidates.distinct_ids(keys))

    def log(self, pages: Iterable[Impression]) -> None:
        self.site.store.log.merge(pages)

    def search(self, count: int) -> list[float]:
        """Honest searches; gives each page's nDCG@10 less the untrained ranking's."""
        gains, pages = [], []
        for query in self.rng.choices(*zip(*self.traffic, strict=True), k=count):
            self.now += self.interval
            page = self.serve(query.text, self.network())
            shown = page.listing.ids[: page.seen]
            if self.rng.random() >= self.never_clicking:
                relevant = [query.grades.get(each, 0) > 0 for each in shown]
                tempting = list(map(is_tempting, shown))
                page = clicked(page, self.user.timed_clicks(relevant, tempting, self.rng))
            pages.append(page)
            untrained = page_quality(query, self._untrained(query.text))
            gains.append(page_quality(query, shown) - untrained)
        self.log(pages)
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
            stages = self.site.searcher
            matched = stages.match(stages.mask(stages.parse(request)))
            self.candidates[request.text] = stages.retrieve(matched)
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
            yield Unattended(site, name, user, seed, searches_a_day)
