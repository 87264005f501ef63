"""The passages of a search's best documents in which an answer is sought."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from striver.indexing.passage_arrays import Locator
from striver.indexing.passage_table import IS_DEFINITION
from striver.indexing.schema import Field, unnumbered
from striver.mining.answers.candidates import AnswerPassage
from striver.retrieval.matches import Matches
from striver.retrieval.passages import ranked_passages

DOCUMENTS, PASSAGES = 8, 6
_UNCUT_DOCUMENTS = 4
_BYTES_READ, _WINDOW_BYTES, _STEPS_A_WINDOW = 3500, 2400, 4
_RANK_DISCOUNT = 0.03


class FoundPassage(NamedTuple):
    passage: AnswerPassage
    doc: int
    number: int
    """Among the reader's passages."""
    offset: int
    """Of its text, in bytes of its segment."""
    locator: Locator


def answer_passages(matches: Matches, keys: Sequence[str]) -> list[FoundPassage]:
    """The best first. Of a long passage, just the part that has most of the query is read."""
    found, size = [], 0
    docs = matches.find(keys[:DOCUMENTS])
    ranked = sorted(_scored(matches, [docs[it] for it in keys[:DOCUMENTS] if it in docs]))
    best_score = max((score for _, _, score, _, _ in ranked), default=0) or 1
    for _, rank, score, doc, number in ranked[:PASSAGES]:
        found.append(_read(matches, doc, number, rank, max(score, 0) / best_score))
        size += len(found[-1].passage.text)
        if size > _BYTES_READ:
            break
    return found


def _scored(matches: Matches, docs: list[int]) -> Iterator[tuple[float, int, float, int, int]]:
    """For each passage: what to sort by, its document's rank, its score, and their numbers."""
    firsts = matches.reader.passages.firsts
    spans = [(firsts.item(doc), firsts.item(doc + 1)) for doc in docs]
    ranked = [ranked_passages(matches, *span)[:PASSAGES] for span in spans]
    best = max((each[0][1] for each in ranked if each), default=0) or 1
    for rank, (doc, (first, _), passages) in enumerate(zip(docs, spans, ranked, strict=True), 1):
        if not passages and rank <= _UNCUT_DOCUMENTS:  # Only its rank speaks for it.
            passages = [(first, best * (1 - (rank - 1) / DOCUMENTS), False)]
        for number, score, _ in passages:
            yield rank * _RANK_DISCOUNT - score / best, rank, score, doc, number


def _read(matches: Matches, doc: int, number: int, rank: int, merit: float) -> FoundPassage:
    reader, table = matches.reader, matches.reader.passages
    index = bisect_right(reader.bases, doc) - 1
    segment, own = reader.segments[index], np.array([doc - reader.bases[index]])
    offsets, locator = segment.arrays["offsets"], table.locator(number)
    start, end = table.offsets.item(number), offsets.item(segment.fences(own)[0, Field.TEXT + 1])
    if number + 1 < table.firsts.item(doc + 1):
        end = table.offsets.item(number + 1)
    low, high = start, end
    if end - start > _WINDOW_BYTES:
        terms, positions = matches.lookup.occurrences(doc)
        low += _best_window(matches, terms, offsets[positions].astype(int) - start, end - start)
        high = min(end, low + _WINDOW_BYTES)
        while segment.utf8[low] & 0xC0 == 0x80:  # Within a character.
            low += 1
    passage = AnswerPassage(
        table.text_at(number, low, high - low),
        locator.heading,
        tuple(map(unnumbered, [*segment.titles(own), *locator.breadcrumb])),
        bool(table.facts[number, IS_DEFINITION]),
        has_start=low == start,
        has_end=high == end,
        rank=rank,
        merit=merit,
    )
    return FoundPassage(passage, doc, number, low, locator)


def _best_window(matches: Matches, terms: np.ndarray, offsets: np.ndarray, length: int) -> int:
    """Where it starts. The terms count that it has, and again those in its middle."""
    step, inside = _WINDOW_BYTES // _STEPS_A_WINDOW, (offsets >= 0) & (offsets < length)
    if not inside.any():
        return 0
    steps, terms = offsets[inside] // step, terms[inside]

    def held(back: range) -> np.ndarray:
        starts = np.maximum(steps[:, None] - np.array(back), 0)
        pairs = np.unique(starts * len(matches.importance) + terms[:, None])
        windows, own = np.divmod(pairs, len(matches.importance))
        return np.bincount(windows, matches.importance[own], length // step + 1)

    return int((held(range(_STEPS_A_WINDOW)) + held(range(1, 2))).argmax()) * step
