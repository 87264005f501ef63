"""Everything that is read from the log before any ranking function is fitted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from striver.clicks.attraction import Attraction, Likelihoods, fit_attraction, likelihoods
from striver.clicks.candidate_lists import CandidateLists, Fetch, read_lists
from striver.clicks.click_counts import ClickCounts
from striver.clicks.click_model import ClickModel, fit_click_model, read_counts
from striver.clicks.influence import time_decay, visitor_weights
from striver.clicks.reformulations import Redirection, find_reformulations
from striver.clicks.remembering import remember
from striver.clicks.result_pages import ResultPages
from striver.clicks.showings import select_pages
from striver.core.errors import StriverError
from striver.core.records import Floats, Integers
from striver.ranking.click_memory import ClickMemory, prior_odds
from striver.ranking.features import Features, phi
from striver.ranking.model import Model

_BY_CHANCE = 0.05


class NothingToLearn(StriverError):
    """The log has no click that can teach. `dropped` counts the others, by reason."""

    def __init__(self, cause: str, dropped: dict[str, int]) -> None:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in dropped.items())
        super().__init__(
            f"{cause}{f' (dropped: {reasons})' if reasons else ''}, so nothing was changed. "
            "Let visitors search and click, or try `striver simulate`."
        )
        self.dropped = dropped


@dataclass(frozen=True, slots=True)
class ClickData:
    """The log, weighed and added up."""

    pages: ResultPages
    used: Integers
    """The pages that were counted."""
    weights: Floats
    """How much each page counts."""
    dropped: dict[str, int]
    counts: ClickCounts
    reserved: Integers
    """By counted row: the rank that it is to reach for a rarer meaning of its query, or 0."""
    reformulations: list[Redirection]
    click_model: ClickModel
    likelihoods: Likelihoods
    lists: CandidateLists

    def candidates(self) -> Iterator[tuple[str, Features]]:
        """Each list's query key and features."""
        keys = (self.pages.query_keys[query] for query in self.lists.queries.tolist())
        return zip(keys, map(phi, self.lists.snapshots), strict=True)

    def scores(self, model: Model) -> Floats:
        """The model's score for each row, without its memory of the row's query."""
        return np.concatenate([model.base_scores(*each) for each in self.candidates()])

    def preference(self, better: int, worse: int) -> tuple[int, str, str]:
        """For two rows of a list: the log number of its query's newest search, and their keys."""
        place = int(np.searchsorted(self.lists.bounds, better, side="right")) - 1
        keys, first = self.lists.snapshots[place].keys, self.lists.bounds[place]
        searches = self.pages.numbers[self.pages.queries == self.lists.queries[place]]
        return int(searches[-1]), keys[better - first], keys[worse - first]

    def attraction(self, scores: Floats) -> Attraction:
        """The click model, for a ranker that gives the lists' rows these scores."""
        shown = self.lists.counts >= 0
        scored = self.lists.counts[shown], scores[shown], self.lists.ranks(scores)[shown]
        found = fit_attraction(self.click_model.populations, self.counts, self.likelihoods, *scored)
        evidence = found.evidence * (self._is_telling() & found.informative)
        informative = found.informative or bool(self.reformulations)
        return replace(found, evidence=evidence, informative=informative)

    def _is_telling(self) -> NDArray[np.bool_]:
        """By counted row: false if visitors who click nothing anyway explain its whole query."""
        counts, abandoning = self.counts, self.click_model.browsing.abandoning
        _, starts, query = np.unique(counts.queries, return_index=True, return_inverse=True)
        is_clicked = np.add.reduceat(counts.clicks.sum(axis=1), starts) > 0
        by_chance = abandoning ** np.maximum.reduceat(counts.showings, starts)
        is_telling: NDArray[np.bool_] = is_clicked | (by_chance < _BY_CHANCE)
        return is_telling[query]

    def by_row(self, values: Floats) -> Floats:
        """Each row's entry of these values by counted row; 0 for a candidate never shown."""
        return np.append(values, 0.0)[self.lists.counts]

    def clicks_by_row(self) -> Floats:
        return self.by_row(self.counts.clicks.sum(axis=1))

    def relevance(self, attraction: Attraction, scores: Floats) -> Floats:
        """Each row's chance of being relevant, given its score and its clicks."""
        odds = prior_odds(attraction.prior, scores, self.lists.ranks(scores))
        chances: Floats = expit(odds + self.by_row(attraction.evidence))
        return chances

    def memory(self, attraction: Attraction) -> ClickMemory:
        """The counts with the strongest evidence, and the reformulations."""
        return remember(self.pages, self.counts, attraction, self.reserved, self.reformulations)


def read_clicks(pages: ResultPages, fetch: Fetch) -> ClickData:
    """Raises NothingToLearn unless the pages have a click that can teach."""
    clicked, _ = pages.clicks()
    if not len(clicked):
        raise NothingToLearn("The log has no usable clicks", pages.dropped)
    shares = visitor_weights(pages)
    weights = np.maximum(shares * time_decay(pages), 1e-9)
    used = select_pages(pages, weights)
    counted = np.isin(clicked, used)
    dropped = pages.dropped | {
        "one visitor's excess": round(float((1 - shares[clicked[counted]]).sum())),
        "beyond the size limits": int((~counted).sum()),
    }
    dropped = {reason: count for reason, count in dropped.items() if count}
    if not counted.any():
        raise NothingToLearn("The recent searches have no usable clicks", dropped)
    with_results = used[np.diff(pages.bounds)[used] > 0]
    model = fit_click_model(pages, with_results, weights)
    counts, reserved = read_counts(model, pages, with_results, weights)
    lists = read_lists(pages, counts, fetch)
    if not lists.snapshots:
        raise NothingToLearn("No search in the log has its features stored", dropped)
    given = likelihoods(counts, model.populations.position_bias)
    pairs = find_reformulations(pages, shares)
    return ClickData(pages, used, weights, dropped, counts, reserved, pairs, model, given, lists)
