"""Scores passages, so that a document is judged by its best one, and its link leads there."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from striver.core.arrays import Array, best, locate, ranges, runs
from striver.indexing.link_names import places_called
from striver.indexing.passage_arrays import Role
from striver.indexing.schema import squeezed
from striver.indexing.segment import MEMO_ENTRY, Segment
from striver.retrieval.matches import Matches, Scores
from striver.retrieval.passage_names import NAME_FEATURES, compare_names
from striver.text.weighting import idf, saturation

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

_WEIGHTS = np.array(list(WEIGHTS.values()))
_GROUP_STARTS = np.cumsum([0, *map(len, GROUPS.values())])[:-1]
_VARIANT_CREDIT = 0.8
_NAMED_SHARE = 0.5
_MOST_POSITIONS, _BEST_TEXTS = 8000, 30
_PAIR_DISTANCE = 3
_LARGE_SECTION = 5000  # Words.
_TEXT, _HEADING = Role.TEXT.value, Role.HEADING.value  # NumPy is slow to compare with an enum.
_NOTHING = np.zeros(0, np.intp)


class _Hits(NamedTuple):
    """One entry for each term and span in which it stands; its positions follow in that order."""

    terms: Array
    passages: Array
    roles: Array
    counts: Array
    positions: Array


class PassageScores:
    """A rough score picks finalists among the passages with a query word; features rank them."""

    def __init__(self, matches: Matches) -> None:
        self._matches, self._table = matches, matches.reader.passages
        hits, frequencies = _hits(matches)
        hit = np.zeros(len(self._table), bool)
        reader = matches.reader
        self._linked = places_called(
            matches.terms.query.topic, reader.segments, reader.passages.bases
        )
        hit[hits.passages] = hit[list(self._linked)] = True
        self._hit = hit.nonzero()[0]
        place_of = np.empty(len(hit), np.int32)
        place_of[self._hit] = np.arange(len(self._hit))
        places = place_of.take(hits.passages)
        self._typed_letters = len(squeezed(matches.terms.query.topic))
        self._credits = matches.terms.credits(_VARIANT_CREDIT)
        stands_for = self._credits > 0
        rarity = idf(frequencies @ stands_for, len(hit)) * matches.weights[: self._words]
        rarity = np.maximum(rarity, 0.01)
        self._shares = rarity / (rarity.sum() or 1)
        self._word_of = np.where(stands_for.sum(axis=1) == 1, stands_for.argmax(axis=1), -1)
        """By term: the one typed word that it is or stands for, else -1."""

        self._rough = self._rough_scores(hits, places)
        chosen = np.sort(best(self._rough, FINALISTS, 0.0))
        self.passages = self._hit.take(chosen)
        """The finalists, ascending. `docs`, `features` and `scores` have an entry for each."""
        self.docs = self._table.docs.take(self.passages)
        finalist_of = np.full(len(self._hit), -1)
        finalist_of[chosen] = np.arange(len(chosen))
        self.features = self._features(hits, finalist_of.take(places))
        self.scores = _WEIGHTS @ self.features
        # A heading as long as the query may be the query, stop words and all.
        as_long = self._table.letters.take(self.passages) == self._typed_letters
        if len(leaders := best(self.scores * (1 + as_long * self._is_named), NAMES_COMPARED)):
            self._add_names(leaders)
            self.scores = _WEIGHTS @ self.features

    @cached_property
    def best_of_docs(self) -> Array:
        """For each document among the finalists, in order: the place of its best one."""
        order = np.lexsort((-self.scores, self.docs))
        sizes = runs(self.docs)[1]
        places: Array = order.take(sizes.cumsum() - sizes)
        return places

    @cached_property
    def group_scores(self) -> dict[str, Array]:
        """By group of features: its part in the score of each of `best_of_docs`."""
        parts = self.features[:, self.best_of_docs] * _WEIGHTS[:, None]
        return dict(zip(GROUPS, np.add.reduceat(parts, _GROUP_STARTS), strict=True))

    def ranked(self, first: int, end: int) -> list[tuple[int, float, bool]]:
        """A document's matching passages, the best first, each with its score and whether its
        names are what matched. Its own are numbered from `first` to before `end`."""
        low, high = self.passages.searchsorted((first, end)).tolist()
        if high > low:
            named = self._is_named[low:high].tolist()
            rows = zip(self.passages[low:high].tolist(), self.scores[low:high], named, strict=True)
            return sorted(rows, key=lambda row: -row[1])
        low, high = self._hit.searchsorted((first, end)).tolist()
        if high > low:
            return [(self._hit.item(low + self._rough[low:high].argmax()), 0.0, False)]
        return []

    @property
    def _words(self) -> int:
        return len(self._matches.terms.words)

    def _add_names(self, leaders: Array) -> None:
        """A definition is called by its last name too, however its heading qualifies it."""
        passages, rows = self.passages[leaders], dict(zip(WEIGHTS, self.features, strict=True))
        names = compare_names(self._matches, passages)
        for name, values in zip(NAME_FEATURES, names, strict=True):
            rows[name][leaders] = values
        defines = self._table.is_definition[passages] & self._table.has_anchor[passages]
        defining = leaders[defines & (rows["name_as_typed"][leaders] > 0)]
        for name in ("heading_overlap", "is_name", "starts_name"):
            rows[name][defining] = 1

    def _saturated(self, counts: Array, passages: Array) -> Array:
        return saturation(
            counts, self._table.dampings.take(passages) + np.zeros_like(counts, np.float32)
        )

    def _linked_share(self, passages: Array) -> Array:
        """Of the links that have the query as their text; a single one counts for a half."""
        shares = np.zeros(len(passages))
        at, found = locate(passages, np.array(list(self._linked), np.intp))
        shares[at[found]] = np.array(list(self._linked.values()))[found] / (
            self._linked.total() + 1
        )
        return shares

    def _rough_scores(self, hits: _Hits, places: Array) -> Array:
        gains = np.where(hits.roles == _TEXT, self._saturated(hits.counts, hits.passages), 0.5)
        headed = (hits.roles == _HEADING).nonzero()[0]
        letters = self._table.letters.take(hits.passages[headed])
        typed = self._credits @ self._matches.terms.letters
        gains[headed] += np.minimum(typed.sum() / letters, 1) + (letters == self._typed_letters) / 2
        gains *= (self._credits @ self._shares).take(hits.terms)
        scores = np.bincount(places, gains, len(self._hit)).astype(float)
        scores += self._linked_share(self._hit)
        scores *= self._matches.admitted.take(self._table.docs.take(self._hit))
        return scores

    def _features(self, hits: _Hits, finalists: Array) -> Array:
        passages, shares, kept = self.passages, self._shares, finalists >= 0
        shape = len(Role), len(self._credits), len(passages)
        cells = np.ravel_multi_index((hits.roles[kept], hits.terms[kept], finalists[kept]), shape)
        counts = np.bincount(cells, hits.counts[kept], np.prod(shape)).reshape(shape)
        present = np.minimum(counts, 1)

        def by_word(by_term: Array) -> Array:
            """A typed word is matched by itself, or less well by a form that stands for it."""
            return np.asarray(np.minimum(self._credits.T @ by_term, 1))

        in_heading = by_word(present[Role.HEADING])
        in_name = np.maximum(in_heading, by_word(present[Role.ANCHOR]))
        in_names = np.maximum(in_name, self._in_headings_above(hits))
        letters = self._table.letters.take(passages)
        heading = shares @ in_heading
        terms, is_first = self._matches.terms, self._table.is_first.take(passages)
        stop_letters = max(self._typed_letters - terms.letters.sum(), 0)
        overlap = heading * np.minimum(
            (terms.letters @ in_heading + stop_letters * heading) / letters, 1
        )
        self._is_named = shares @ in_name >= _NAMED_SHARE
        is_term, has_anchor = self._table.is_definition[passages], self._table.has_anchor[passages]
        literals = self._matches.terms.literal_rows
        features = {
            "text": shares @ by_word(self._saturated(counts[Role.TEXT], passages)),
            "words_anywhere": shares @ np.maximum(in_names, by_word(present[Role.TEXT])),
            "heading_overlap": overlap,
            "word_pairs": self._word_pairs(hits, finalists),
            "as_typed": present[: Role.NONE, literals].max(axis=0).sum(axis=0)
            / (len(literals) or 1),
            "linked_as_query": self._linked_share(passages),
            "unanchored_term": heading * is_term * ~has_anchor,
            "in_title": heading * is_first,
            "title_overlap": overlap * is_first,
            "size": heading
            * np.log1p(self._table.section_words.take(passages))
            / np.log(_LARGE_SECTION),
        }
        return np.array([features.get(name, np.zeros(len(passages))) for name in WEIGHTS])

    def _in_headings_above(self, hits: _Hits) -> Array:
        """By typed word and finalist: whether a heading that it stands under has the word."""
        words = self._word_of.take(hits.terms)
        headed = (hits.roles == _HEADING) & (words >= 0)
        parents, rows = hits.passages[headed], words[headed] * (len(self.passages) + 1)
        ends = parents + self._table.descendants.take(parents)
        size = self._words * (len(self.passages) + 1)
        opened, closed = (
            np.bincount(rows + self.passages.searchsorted(edge, "right"), minlength=size)
            for edge in (parents, ends)
        )
        depths = (opened - closed).reshape(self._words, len(self.passages) + 1).cumsum(axis=1)
        return np.asarray(depths[:, :-1] > 0)

    def _word_pairs(self, hits: _Hits, finalists: Array) -> Array:
        """The share of the query's neighbouring words that stand together in each finalist."""
        if self._words < 2:
            return np.zeros(len(self.passages))
        words = self._word_of.take(hits.terms)
        kept = (finalists >= 0) & (words >= 0)
        counts = hits.counts[kept].astype(np.intp)
        positions = hits.positions[kept.repeat(hits.counts.astype(np.intp))]
        terms, within = words[kept].repeat(counts), finalists[kept].repeat(counts)
        # Each term's positions are moved next to those of the term before it.
        keys = np.sort((within.astype(np.int64) * self._words + terms << 32) + positions)
        is_paired = np.zeros(len(keys), bool)
        for distance in range(1, _PAIR_DISTANCE + 1):
            is_paired |= locate(keys, keys + (1 << 32) + distance)[1]
        pairs = np.unique(keys[is_paired] >> 32)
        pairs = pairs[pairs % self._words < self._words - 1]
        return np.bincount(pairs // self._words, minlength=len(self.passages)) / (self._words - 1)


def _hits(matches: Matches) -> tuple[_Hits, Array]:
    """The hits, and by term about how many passages have it."""
    reader, frequencies = matches.reader, np.zeros(len(matches.weights))
    forms = [*matches.terms.words, *matches.terms.hints]
    parts: list[tuple[Array, ...]] = [(_NOTHING,) * 4]
    terms, bases = [0], [0]
    for number, segment in enumerate(reader.segments):
        for term, positions in matches.lookup.positions(number):
            find = partial(_usual_hits, segment, positions)
            own = [segment.positions_memo.get((_Hits, forms[term]), find, _room)]
            if len(positions) > _MOST_POSITIONS:
                own.append(_spans(segment, _in_best_texts(matches, number, positions)))
            in_text = sum(np.count_nonzero(roles == _TEXT) for _, roles, _, _ in own)
            frequencies[term] += in_text * len(positions) / max(sum(len(it[-1]) for it in own), 1)
            parts += own
            terms += [term] * len(own)
            bases += [reader.passages.bases[number]] * len(own)
    sizes = [len(part[0]) for part in parts]
    passages, *others = map(np.concatenate, zip(*parts, strict=True))
    return _Hits(np.repeat(terms, sizes), passages + np.repeat(bases, sizes), *others), frequencies


def _usual_hits(segment: Segment, positions: Array) -> tuple[Array, ...]:
    """A very common word is read in all titles and headings, but only in the best texts."""
    if len(positions) > _MOST_POSITIONS:
        texts = positions.searchsorted(segment.fences(np.arange(segment.size))[:, 1:].ravel())
        positions = _between(positions, np.concatenate([[0], texts, [len(positions)]]))
    return _spans(segment, positions)


def _in_best_texts(matches: Matches, number: int, positions: Array) -> Array:
    segment = matches.reader.segments[number]
    docs = np.sort(matches.docs[matches.leaders[:_BEST_TEXTS]]) - matches.reader.bases[number]
    texts = segment.fences(docs[(docs >= 0) & (docs < segment.size)])[:, 1:]
    return _between(positions, positions.searchsorted(texts.ravel()))


def _between(positions: Array, edges: Array) -> Array:
    return positions.take(ranges(edges[::2], edges[1::2] - edges[::2]))


def _spans(segment: Segment, positions: Array) -> tuple[Array, ...]:
    """All columns of `_Hits` but the first, by the segment's own numbers."""
    spans, counts = runs(segment.arrays["span_starts"].searchsorted(positions, "right") - 1)
    return (*np.divmod(segment.arrays["span_codes"].take(spans), len(Role)), counts, positions)


def _room(columns: tuple[Array, ...]) -> int:
    return len(columns[-1]) + MEMO_ENTRY


def ranked_passages(matches: Matches, first: int, end: int) -> list[tuple[int, float, bool]]:
    """As `PassageScores.ranked`; none where a document or a query leaves no choice."""
    has_choice = matches.by_passage and end - first > 1
    return matches.computed(PassageScores).ranked(first, end) if has_choice else []


def passage(matches: Matches) -> Scores:
    """The backend: each document's best passage. It is silent where no document has passages."""
    if not matches.by_passage:
        return Scores(_NOTHING, np.zeros(0))
    scored = matches.computed(PassageScores)
    places = scored.best_of_docs
    return Scores(scored.docs.take(places).astype(np.intp), scored.scores.take(places))
