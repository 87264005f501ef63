"""Scores passages, so that a document is judged by its best one, and its link leads there."""

from bisect import bisect_left
from functools import cached_property
from operator import itemgetter

import numpy as np

from striver.core.arrays import hashes
from striver.core.kernels import Float32s, Float64s, Int64s, Table, kernel
from striver.core.top import best
from striver.indexing.passage_table import DOC, Facts
from striver.indexing.schema import squeezed
from striver.retrieval.matches import NO_SCORES, Matches, Scores
from striver.retrieval.passage_features import FEATURES, measure_passages, rough_scores, word_shares
from striver.retrieval.passage_hits import find_hits, places_called
from striver.retrieval.passage_names import compare_names

GROUPS = {
    "words": {"text": 2.7, "words_anywhere": 4.7, "word_pairs": 1.1, "as_typed": 2.5},
    "heading": {
        "heading_overlap": 3.2,
        "in_title": 2.4,
        "title_overlap": 0.6,
        "size": 3.4,
        "unanchored_term": -3.1,
    },
    "links": {"linked_as_query": 4.1},
    "name": {
        "is_name": 0.5,
        "ends_name": 0.5,
        "completes_name": 1.3,
        "starts_name": 0.5,
        "name_as_typed": 1.3,
        "is_full_name": 1.5,
    },
}
"""The weights of a passage's features, which lie in 0..1. Each group's sum is a signal."""
WEIGHTS = {name: weight for group in GROUPS.values() for name, weight in group.items()}
FINALISTS = 300
NAMES_COMPARED = 40

_WEIGHTS = np.array([WEIGHTS[name] for name in FEATURES])
_GROUP_OF = np.array(
    [at for name in FEATURES for at, it in enumerate(GROUPS.values()) if name in it]
)
_GROUPS = len(GROUPS)
_VARIANT_CREDIT = 0.8
_BEST_TEXTS = 30
_NOTHING = np.zeros(0, np.int64)


class PassageScores:
    """A rough score picks finalists among the passages with a query word; features rank them."""

    def __init__(self, matches: Matches) -> None:
        reader, terms, lists = matches.reader, matches.terms, matches.lookup.lists
        segments, table, topic = reader.addresses, reader.passages, terms.query.topic
        best_docs = matches.docs.take(matches.leaders[:_BEST_TEXTS])
        hits, frequencies = find_hits(
            segments, *table.spans, lists, len(matches.weights), best_docs
        )
        letters = squeezed(topic)
        linked = places_called(segments, hashes([letters]), reader.live) if letters else _NOTHING
        credits = terms.credits(_VARIANT_CREDIT)
        shares = word_shares(frequencies, credits, matches.weights, len(table))
        query = credits, shares, terms.letters, len(letters)
        self._hit, self._rough, link_shares = rough_scores(
            hits, linked, *query, table.facts, matches.admitted
        )
        chosen = best(self._rough, FINALISTS, 0.0)
        chosen.sort()
        self.passages = self._hit.take(chosen)
        """The finalists, ascending. `features` and `scores` have an entry for each."""
        self.features, self._is_named, promise = measure_passages(
            lists,
            hits,
            self.passages,
            link_shares.take(chosen),
            *query,
            terms.literals,
            table.facts,
            _WEIGHTS,
        )
        leaders = best(promise, NAMES_COMPARED)
        compare_names(segments, table.facts, self.passages, leaders, topic, self.features)
        self.scores, self.docs, self.doc_scores = _totals(self.features, self.passages, table.facts)
        """By finalist; then the finalists' documents, ascending; and for each of those, its best
        passage's score in the last row and each group's part in it above."""

    def ranked(self, first: int, end: int) -> list[tuple[int, float, bool]]:
        """A document's matching passages, the best first, each with its score and whether its
        names are what matched. Its own are numbered from `first` to before `end`."""
        passages, scores, is_named = self._finalists
        low, high = bisect_left(passages, first), bisect_left(passages, end)
        if high > low:
            rows = zip(passages[low:high], scores[low:high], is_named[low:high], strict=True)
            return sorted(rows, key=itemgetter(1), reverse=True)
        low, high = self._hit.searchsorted((first, end)).tolist()
        if high > low:
            return [(self._hit.item(low + self._rough[low:high].argmax()), 0.0, False)]
        return []

    @cached_property
    def _finalists(self) -> tuple[list[int], list[float], list[bool]]:
        return self.passages.tolist(), self.scores.tolist(), self._is_named.tolist()


@kernel
def _totals(
    features: Table[Float64s], passages: Int64s, facts: Facts
) -> tuple[Float64s, Int64s, Table[Float32s]]:
    scores, docs = np.zeros(len(passages)), np.empty(len(passages), np.int64)
    for feature in range(len(features)):
        for at in range(len(passages)):
            scores[at] += _WEIGHTS[feature] * features[feature, at]
    bests, size = np.empty(len(passages), np.int64), 0
    for at in range(len(passages)):
        if not size or docs[size - 1] != facts[passages[at], DOC]:
            docs[size], bests[size] = facts[passages[at], DOC], at
            size += 1
        elif scores[at] > scores[bests[size - 1]]:
            bests[size - 1] = at
    by_doc = np.zeros((_GROUPS + 1, size), np.float32)
    for at in range(size):
        by_doc[_GROUPS, at] = scores[bests[at]]
        for feature in range(len(features)):
            by_doc[_GROUP_OF[feature], at] += _WEIGHTS[feature] * features[feature, bests[at]]
    return scores, docs[:size], by_doc


def ranked_passages(matches: Matches, first: int, end: int) -> list[tuple[int, float, bool]]:
    """As `PassageScores.ranked`; none where a document or a query leaves no choice."""
    has_choice = matches.by_passage and end - first > 1
    return matches.computed(PassageScores).ranked(first, end) if has_choice else []


def passage(matches: Matches) -> Scores:
    """The backend: each document's best passage. It is silent where no document has passages."""
    if not matches.by_passage:
        return NO_SCORES
    scored = matches.computed(PassageScores)
    return Scores(scored.docs, scored.doc_scores[-1])
