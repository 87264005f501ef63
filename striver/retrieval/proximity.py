"""BM25, raised for its leaders where different query words stand close together."""

import numpy as np

from striver.core.kernels import Float32s, Float64s, Int64s, kernel
from striver.core.sorted_lists import in_order, tally
from striver.indexing.addresses import Segments
from striver.indexing.postings import occurrences, position_in, term_in, title_and_text
from striver.indexing.schema import TEXT
from striver.indexing.term_lists import BASE, TERM, TermLists, docs_of
from striver.retrieval.matches import Matches, Scores
from striver.retrieval.text_scores import dampings
from striver.text.weighting import saturation

PROXIMITY_WORDS = 8


def proximity(matches: Matches) -> Scores:
    """As in Büttcher, Clarke and Lushman's BM25TP, each of two neighbouring words gains the other's
    IDF over their squared distance, and those gains saturate like term counts."""
    reader, words = matches.reader, len(matches.terms.words)
    if words < 2:
        return Scores(matches.docs, matches.bm25, order=matches.leaders)
    about = reader.addresses, matches.lookup.lists, matches.idf[:words], dampings(reader)
    values = _raised(*about, matches.docs, matches.bm25, matches.leaders)
    return Scores(matches.docs, values)


@kernel
def _raised(
    segments: Segments,
    lists: TermLists,
    rarity: Float64s,
    dampings: Float32s,
    docs: Int64s,
    scores: Float32s,
    leaders: Int64s,
) -> Float32s:
    raised, gains = scores.copy(), np.zeros(len(rarity))
    places, words = in_order(leaders.copy()), np.zeros(len(leaders), np.float32)
    leading = np.empty_like(places)
    for at in range(len(places)):
        leading[at] = docs[places[at]]
    for row in lists:
        if row[TERM] < len(rarity):
            tally(docs_of(row, TEXT), row[BASE], leading, 1.0, words)
    for leader in range(len(places)):
        if words[leader] < 2:
            continue
        place = places[leader]
        segment, before, _, after = title_and_text(segments, docs[place])
        found = occurrences(lists, segment, before, after, len(rarity))
        for at in range(1, len(found)):
            one, other = term_in(found[at - 1]), term_in(found[at])
            distance = position_in(found[at]) - position_in(found[at - 1])
            if one != other and 0 < distance <= PROXIMITY_WORDS:
                gains[one] += rarity[other] / (distance * distance)
                gains[other] += rarity[one] / (distance * distance)
        for word in range(len(rarity)):
            raised[place] += min(rarity[word], 1) * saturation(gains[word], dampings[docs[place]])
            gains[word] = 0
    return raised
