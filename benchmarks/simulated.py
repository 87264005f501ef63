"""A new site over a judged collection, searched by simulated users through the real search path."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.common import SCRATCH, public_data
from benchmarks.features import indexed
from striver import Site
from striver.clicks.click_data import NothingToLearn
from striver.core.records import Click, Impression
from striver.core.training_summary import LearningCurve
from striver.evaluation.judged import JudgedQuery, judged_queries
from striver.evaluation.judgments import read_qrels, read_queries
from striver.evaluation.metrics import ndcg
from striver.evaluation.users import User
from striver.experiments.simulate import Simulation
from striver.experiments.train import Trained, train_model
from striver.ranking.model import Model
from striver.ranking.rankers import Ranker, Rankings
from striver.serving.pipeline import Searcher
from striver.serving.request import SearchRequest
from striver.serving.stages import Retrieved
from striver.settings import Settings
from striver.store.log import Volume

_retrieved: dict[tuple[Path, str], Retrieved] = {}


@cache
def judged(name: str, split: str) -> list[JudgedQuery]:
    folder = public_data(f"search/{name}")
    return judged_queries(
        read_queries(folder / "queries.jsonl"), read_qrels(folder / f"qrels/{split}.tsv")
    )


def page_quality(query: JudgedQuery, ids: Sequence[str]) -> float:
    """nDCG@10."""
    return ndcg([query.grades.get(each, 0) for each in ids[:10]], list(query.grades.values()), 10)


class ListLog:
    """Stands in for the database's log in a simulation: the same results, in less time."""

    def __init__(self) -> None:
        self._impressions: list[Impression] = []

    def add(self, impression: Impression, *_: object) -> Impression:
        self._impressions.append(impression)
        return impression

    def add_click(self, _: str, locate: Callable, time: float, flag: str | None) -> None:
        last = self._impressions[-1]
        click = Click(locate(last.listing), time, flag)
        self._impressions[-1] = replace(last, clicks=(*last.clicks, click))

    def volume(self, origin: str) -> Volume:
        count = len(self._impressions)
        return Volume(count, 0, 0, count, self._impressions[-1].time if count else None)

    def stream(self, origin: str, *, after: int, until: int) -> Iterable[tuple[int, Impression]]:
        return enumerate(self._impressions[after:until], after + 1)

    def fetch(self, numbers: Iterable[int]) -> Iterable[tuple[int, Impression]]:
        return [(number, self._impressions[number - 1]) for number in numbers]


@dataclass
class Lab:
    name: str
    site: Site
    known: Callable[[str], Retrieved]

    def simulation(self, user: User, count: int, seed: int, **options: Any) -> Simulation:
        parts = (self.site.searcher, self.site.store.log)
        return Simulation(*parts, judged(self.name, "train"), user, count, seed=seed, **options)

    def train(self, **options: object) -> Trained:
        site = self.site
        parts = (site.store, site.settings, site.rankers.default, "simulated")
        # The curve is only for the report.
        with patch("striver.experiments.train.offline_curve", return_value=LearningCurve()):
            return train_model(*parts, **options)

    def model(self, **options: object) -> Model:
        """What `striver train` leaves as the newest ranking."""
        with suppress(NothingToLearn):
            return self.train(**options).model
        return self.site.rankers.default

    def retrieve(self, query: JudgedQuery) -> Retrieved:
        return self.known(query.text)

    def first_page(self, ranker: Ranker, query: JudgedQuery) -> list[str]:
        retrieved = self.retrieve(query)
        return retrieved.candidates.ids(retrieved.rankings.keys_by(ranker)[:10])

    def quality(
        self,
        ranker: Ranker,
        queries: Sequence[JudgedQuery],
        shares: Sequence[float] | None = None,
        score: Callable[[JudgedQuery, Sequence[str]], float] = page_quality,
    ) -> float:
        values = [score(query, self.first_page(ranker, query)) for query in queries]
        return float(np.average(values, weights=shares))


@contextmanager
def new_lab(name: str, semantic: bool = False, database: bool = False) -> Iterator[Lab]:
    indexed(name, Settings(semantic=semantic))
    index = SCRATCH / ("semantic" if semantic else "lexical") / name / "index"
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "index").symlink_to(index)
        with Site.create(folder, "semantic = true" * semantic) as site:
            known = _retrieve_once(site.searcher, index)
            if not database:
                site.store.log = ListLog()
            yield Lab(name, site, known)


def _retrieve_once(searcher: Searcher, index: Path) -> Callable[[str], Retrieved]:
    """The index never changes, so a query's candidates hold all that a model remembers."""

    @cache
    def known(text: str) -> Retrieved:
        if (index, text) not in _retrieved:
            _retrieved[index, text] = searcher.unmasked(SearchRequest(text, plain=True))
        first = _retrieved[index, text]
        rankings = Rankings(first.candidates, first.query_key)
        rankings.features = first.rankings.features
        return replace(first, rankings=rankings)

    def retrieved(request: SearchRequest) -> Retrieved:
        deployment = searcher.deployment(request.origin)
        return replace(known(request.text), request=request, deployment=deployment)

    searcher.deployment = cache(searcher.deployment)  # Whoever deploys a model clears it.

    searcher._retrieved = retrieved
    return known
