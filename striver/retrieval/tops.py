"""The union of the local backends' best documents, with each backend's ranks and scores of them."""

from collections.abc import Sequence

import numpy as np

from striver.core.bitsets import Bitset, add, members, place_of
from striver.core.kernels import Bytes, Float32s, Int64s, Out, Table, kernel
from striver.core.records import DEPTH
from striver.core.sorted_lists import seek
from striver.retrieval.matches import Matches, Scores


def merge_tops(
    scored: Sequence[tuple[Scores, Int64s]], joining: list[int], matches: Matches, spare: int
) -> tuple[Int64s, Table[Bytes], Table[Float32s], int]:
    """The documents, ascending; their ranks and their scores, with a row for each backend and
    `spare` further columns; and how many of them have the query's words."""
    chosen, matching = np.zeros(matches.doc_set.shape, np.int64), matches.docs
    for each, order in scored:
        _choose(chosen, each.docs, order)
    joined = np.array(joining, np.int64)
    union, places, ranks, values, matched = _union(
        chosen, joined, matches.doc_set, len(scored), spare
    )
    for row, ((docs, scores, floor, _), order) in enumerate(scored):
        if len(docs):
            known = places if docs is matching else _places_among(docs, union)
            _fill(chosen, docs, scores, floor, order, known, row, ranks, values)
    return union, ranks, values, matched


@kernel
def _choose(chosen: Out[Bitset], docs: Int64s, order: Int64s) -> None:
    for place in order[:DEPTH]:
        add(chosen, docs[place], True)


@kernel
def _union(
    chosen: Out[Bitset], joining: Int64s, matching: Bitset, backends: int, spare: int
) -> tuple[Int64s, Int64s, Table[Bytes], Table[Float32s], int]:
    """Also each one's place among the matches, or -1; and the tables, with nothing in them."""
    for doc in joining:
        add(chosen, doc, True)
    union, matched = members(chosen), 0
    places, shape = np.empty_like(union), (backends, len(union) + spare)
    for at in range(len(union)):
        places[at] = place_of(matching, union[at])
        matched += places[at] >= 0
    return union, places, np.zeros(shape, np.uint8), np.full(shape, np.nan, np.float32), matched


@kernel
def _places_among(docs: Int64s, wanted: Int64s) -> Int64s:
    places, at = np.empty_like(wanted), 0
    for column in range(len(wanted)):
        at = seek(docs, at, wanted[column])
        places[column] = at if at < len(docs) and docs[at] == wanted[column] else -1
    return places


@kernel
def _fill(
    chosen: Bitset,
    docs: Int64s,
    scores: Float32s,
    floor: float,
    order: Int64s,
    places: Int64s,
    row: int,
    ranks: Out[Table[Bytes]],
    values: Out[Table[Float32s]],
) -> None:
    for rank in range(min(len(order), DEPTH)):
        ranks[row, place_of(chosen, docs[order[rank]])] = rank + 1
    unscored = floor if floor > -np.inf else np.nan
    for column in range(len(places)):
        values[row, column] = scores[places[column]] if places[column] >= 0 else unscored
