"""BM25 over the text of the links that lead to a document."""

import numpy as np

from striver.core.bitsets import add, empty_set, members, place_of
from striver.core.kernels import Bools, Bytes, Float32s, Float64s, Int64s, formula, kernel
from striver.core.mapped_arrays import mapped
from striver.indexing.addresses import BASE, Segments
from striver.indexing.dictionary import find_names, padded
from striver.indexing.phrases import COUNT, FIRST, KIND, PREFIX, TERM, EncodedForms
from striver.retrieval.matches import NO_SCORES, Matches, Scores
from striver.retrieval.text_scores import dampings
from striver.text.weighting import idf, saturation


def anchor(matches: Matches) -> Scores:
    reader, lookup, weights = matches.reader, matches.lookup, matches.weights
    if not reader.graphs:
        return NO_SCORES
    if reader.hides_documents:  # A word that only hidden pages have must find nothing.
        weights = weights * (matches.frequencies > 0)
    query = reader.addresses, lookup.forms, lookup.names, weights
    lengths = dampings(reader, "anchor_length")
    return Scores(*_scores(*query, reader.live, len(reader), lengths))


@kernel
def _scores(
    segments: Segments,
    forms: EncodedForms,
    text: Bytes,
    weights: Float64s,
    live: Bools,
    documents: int,
    dampings: Float32s,
) -> tuple[Int64s, Float32s]:
    """A term counts in a document as often as its commonest form there."""
    names, linked = padded(text), empty_set(len(live))
    spans, size = np.empty((len(names) * len(segments), 4), np.int64), 0
    for form in forms:
        is_looked_for = form[KIND] <= PREFIX and weights[form[TERM]] > 0
        for name in range(form[FIRST], form[FIRST] + form[COUNT] * is_looked_for):
            for segment in range(len(segments)):
                row, end = find_names(mapped(segments, segment, "graph_terms"), names[name], False)
                if end > row:
                    starts = mapped(segments, segment, "graph_starts")
                    spans[size, 0], spans[size, 1] = form[TERM], segment
                    spans[size, 2], spans[size, 3] = starts[row], starts[end]
                    size += 1
                    for entry in range(starts[row], starts[end]):
                        doc = _target(segments, segment, entry)
                        if doc >= 0:
                            add(linked, doc, live[doc])
    docs = members(linked)
    scores, counts = np.zeros(len(docs), np.float32), np.zeros(len(docs), np.float32)
    holders = 0
    for at in range(size):
        term, segment = spans[at, 0], spans[at, 1]
        for entry in range(spans[at, 2], spans[at, 3]):
            doc = _target(segments, segment, entry)
            place = place_of(linked, doc) if doc >= 0 else -1
            if place >= 0:
                holders += counts[place] == 0
                counts[place] = max(counts[place], mapped(segments, segment, "graph_counts")[entry])
        if at + 1 == size or spans[at + 1, 0] != term:
            importance, holders = weights[term] * idf(holders, documents), 0
            for place in range(len(docs)):
                scores[place] += importance * saturation(counts[place], dampings[docs[place]])
                counts[place] = 0
    return docs, scores


@formula
def _target(segments: Segments, segment: int, entry: int) -> int:
    """The document of a graph's posting, which may be an older commit's; -1 if it is gone."""
    doc, renumbered = (
        mapped(segments, segment, "graph_docs")[entry],
        mapped(segments, segment, "graph_renumbered"),
    )
    doc = renumbered[doc] if len(renumbered) else doc
    return int(segments[segment, BASE] + doc) if doc >= 0 else -1
