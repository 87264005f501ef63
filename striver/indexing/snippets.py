"""Titles and snippets with their matches marked. The cost follows the matches, not the text."""

import re
from bisect import bisect_left
from itertools import accumulate

import numpy as np
import orjson

from striver.indexing.arrays import Array
from striver.indexing.corpus import Corpus
from striver.indexing.postings import Lookup, Occurrences
from striver.indexing.segment import Segment
from striver.records import Marked, Preview

SNIPPET_BYTES = 260
TITLE_BYTES = 400

_LEAD_BYTES = 80
_WINDOW_BYTES = SNIPPET_BYTES - _LEAD_BYTES - 20
_SENTENCE_END = re.compile(rb"(?s:.*)(?:[.!?]\s|\n\n|\xe3\x80\x82)")
_CONTROLS = bytes.maketrans(bytes([*range(1, 32), 127]), b" " * 32)


def previews(corpus: Corpus, lookup: Lookup, weights: Array, docs: Array) -> list[Preview]:
    """How each document appears in a result list; `weights` says which terms matter most."""
    found: dict[int, Preview] = {}
    for index, places, local in corpus.by_segment(docs):
        made = _previews(corpus.segments[index], lookup.occurrences(index, local), weights, local)
        found.update(zip(places.tolist(), made, strict=True))
    return [found[place] for place in range(len(docs))]


def _previews(segment: Segment, matches: Occurrences, weights: Array, docs: Array) -> list[Preview]:
    offsets = segment.arrays["offsets"]
    lasts = matches.firsts + matches.spans
    starts = offsets[matches.firsts].astype(np.intp)
    ends = (offsets[lasts] + segment.arrays["widths"][lasts]).tolist()
    merits = _window_merits(starts, matches.terms, weights).tolist()
    begins = starts.tolist()

    def excerpt(low: int, start: int, high: int, size: int) -> Marked:
        """The text from `start`, within the field that runs from `low` to `high`."""
        data = bytes(segment.utf8[start : min(start + size, high)])
        if (cut := start + size < high) and (space := data.rfind(b" ", size - 30)) > 0:
            data = data[:space]
        first, last = bisect_left(begins, start), bisect_left(begins, start + len(data))
        marks = [(begins[i] - start, ends[i] - start) for i in range(first, last)]
        return _marked(data, marks, "… " if start > low else "", " …" if cut else "")

    made = []
    cards = map(orjson.loads, segment.strings("card", docs))
    rows = zip(
        segment.strings("id", docs), cards, offsets[segment.fences(docs)].tolist(), strict=True
    )
    for id_, (url, categories, date), (before, between, after) in rows:
        start = between + 1
        first, last = bisect_left(begins, start), bisect_left(begins, after)
        if last > first and after - start > SNIPPET_BYTES:
            within = merits[first:last]
            match = begins[first + within.index(max(within))]
            if match - start > _LEAD_BYTES:
                start = match - _lead(bytes(segment.utf8[match - _LEAD_BYTES : match]))
        title = excerpt(before + 1, before + 1, between, TITLE_BYTES)
        snippet = excerpt(between + 1, start, after, SNIPPET_BYTES)
        made.append(Preview(id_, url, title, snippet, tuple(categories), date))
    return made


def _window_merits(starts: Array, terms: Array, weights: Array) -> Array:
    """For the window that opens at each match, the total weight of its distinct terms."""
    count = len(starts)
    by_term = terms.argsort(kind="stable")
    after_previous = np.zeros(count, np.intp)
    after_previous[by_term[1:]] = (by_term[:-1] + 1) * (terms[by_term[1:]] == terms[by_term[:-1]])
    # A match counts in the windows that reach it and hold no earlier match of its term.
    opens = np.maximum(starts.searchsorted(starts - _WINDOW_BYTES), after_previous)
    gains = np.ceil(weights * 1000)[terms]  # Whole numbers add exactly, so the first tie wins.
    merits: Array = np.bincount(opens, gains, count).cumsum() - gains.cumsum() + gains
    return merits


def _lead(before: bytes) -> int:
    """How many of the bytes before a match to show: back to its sentence's start, if near."""
    if sentence := _SENTENCE_END.match(before):
        return len(before) - sentence.end()
    return len(before) - before.find(b" ", 20) - 1 if b" " in before[20:] else len(before) // 2


def _marked(data: bytes, marks: list[tuple[int, int]], opening: str, closing: str) -> Marked:
    """Decode and tidy the bytes, carrying the marks along as NULs, which no text holds."""
    edges = [0]
    for start, end in marks:
        if len(edges) > 1 and start <= edges[-1]:
            edges[-1] = max(edges[-1], end)
        else:
            edges += (start, end)
    pieces = [data[start:end] for start, end in zip(edges, [*edges[1:], None], strict=True)]
    text = " ".join(b"\0".join(pieces).translate(_CONTROLS).decode(errors="ignore").split())
    if not marks:
        return Marked(f"{opening}{text}{closing}")
    parts = f"{opening}{text}{closing}".split("\0")
    cuts = list(accumulate(map(len, parts)))
    return Marked("".join(parts), tuple(zip(cuts[::2], cuts[1::2], strict=False)))
