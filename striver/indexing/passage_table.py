"""The passages of several segments, numbered in a row, with a column for each fact about them."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import orjson

from striver.core.arrays import Array, starts_of
from striver.core.bitsets import Bitset, add, count_members, empty_set
from striver.core.kernels import Int32s, Int64s, Table, formula, kernel
from striver.indexing.passage_arrays import Locator, Role
from striver.indexing.segment import Segment
from striver.text.weighting import damping

Facts = Table[Int32s]
"""A row for each passage, with what scoring needs of it."""
DOC, DESCENDANTS, SECTION_WORDS, LETTERS, IS_FIRST, IS_DEFINITION, HAS_ANCHOR, _DAMPING = range(8)
"""Its descendants follow it, and stand under its heading; its section includes them. The letters
are its heading's, and at least 1."""
_FACTS = 8


@formula
def damping_of(facts: Facts, passage: int) -> np.float32:
    """As BM25 has it."""
    return np.int32(facts[passage, _DAMPING]).view(np.float32)


class Spans(NamedTuple):
    """Those that have any position. Positions count on from one segment to the next."""

    starts: Bitset
    codes: Int32s
    """By span: its passage times the number of roles, plus its role."""
    bases: Int64s
    """By segment: its first position."""


@kernel
def _filled_spans(starts: Int64s, codes: Int32s, positions: int) -> tuple[Bitset, Int32s]:
    found, kept, size = empty_set(positions), np.empty_like(codes), 0
    for span in range(len(starts)):
        add(found, starts[span], True)
        size += span == 0 or starts[span] != starts[span - 1]
        kept[size - 1] = codes[span]
    count_members(found)
    return found, kept[:size]


class PassageTable:
    """Columns are joined when they are first used. Offsets count bytes of a passage's segment."""

    def __init__(self, segments: Sequence[Segment], document_bases: Sequence[int]) -> None:
        self._segments, self._document_bases = segments, document_bases
        sizes = [len(segment.arrays["passage_docs"]) for segment in segments]
        self.bases: list[int] = starts_of(sizes).tolist()
        self.are_cut = any(segment.arrays["has_passages"].item() for segment in segments)
        """Whether any document was cut into passages, and is not just taken as one."""

    def __len__(self) -> int:
        return self.bases[-1]

    def locator(self, passage: int) -> Locator:
        segment, own = self._in_segment(passage)
        start, end = segment.arrays["locator_starts"][own : own + 2].tolist()
        return Locator(*orjson.loads(segment.arrays["locator_bytes"].data[start:end]))

    def with_locator(self, doc: int, locator: Locator) -> int | None:
        """Like the next two: the document's first such passage. An uncut document has any."""
        first = self.firsts.item(doc)
        is_uncut = self.locator(first) == Locator() and self.firsts.item(doc + 1) == first + 1
        return first if is_uncut else self._find(doc, orjson.dumps(tuple(locator)))

    def with_anchor(self, doc: int, anchor: str) -> int | None:
        return self._find(doc, b"],%b," % orjson.dumps(anchor))

    def with_heading(self, doc: int, heading: str) -> int | None:
        """Of the passages after the first."""
        before = self._find(doc, b"][%b,[" % orjson.dumps(heading))
        return None if before is None else before + 1

    def text_at(self, passage: int, offset: int, size: int) -> str:
        """Up to so many bytes of a passage's document."""
        utf8 = self._in_segment(passage)[0].utf8
        return str(utf8[offset : offset + size], "utf-8", "ignore").partition("\0")[0]

    @cached_property
    def docs(self) -> Array:
        bases = np.repeat(self._document_bases[:-1], np.diff(self.bases)).astype(np.intp)
        return np.asarray(self._joined("docs") + bases)

    @cached_property
    def firsts(self) -> Array:
        """By document: its first passage. The last entry is the number of passages."""
        return np.append(self.is_first.nonzero()[0], len(self))

    @cached_property
    def offsets(self) -> Array:
        return self._joined("offsets")

    @cached_property
    def anchored_at(self) -> Array:
        """The offset of the last anchor at or before its start, else that of the text."""
        return self._joined("anchored_at")

    @cached_property
    def is_first(self) -> Array:
        return np.diff(self.docs, prepend=-1).astype(bool)

    @cached_property
    def facts(self) -> Facts:
        lengths, descendants = self._joined("lengths"), self._joined("descendants")
        before = np.append(0, lengths.cumsum(dtype=float))
        facts = np.empty((len(self), _FACTS), np.int32)
        facts[:, DOC], facts[:, DESCENDANTS], facts[:, IS_FIRST] = (
            self.docs,
            descendants,
            self.is_first,
        )
        facts[:, LETTERS] = np.maximum(self._joined("letters"), 1)
        facts[:, SECTION_WORDS] = before[np.arange(len(self)) + descendants + 1] - before[:-1]
        facts[:, IS_DEFINITION] = self._joined("is_definition")
        facts[:, HAS_ANCHOR] = self._joined("has_anchor")
        dampings = damping(lengths, before[-1] / max(len(self), 1) or 1.0)
        facts[:, _DAMPING] = dampings.view(np.int32)
        return facts

    @cached_property
    def spans(self) -> Spans:
        bases = starts_of([len(segment.arrays["words"]) + 1 for segment in self._segments])
        starts, codes = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
        for segment, base, first in zip(self._segments, bases, self.bases, strict=False):
            starts.append(segment.arrays["span_starts"] + base)
            codes.append(segment.arrays["span_codes"] + first * len(Role))
        return Spans(
            *_filled_spans(np.concatenate(starts), np.concatenate(codes), bases[-1]), bases
        )

    def _find(self, doc: int, text: bytes) -> int | None:
        """Searching the locators' JSON is many times quicker than parsing it."""
        first, end = self.firsts[doc : doc + 2].tolist()
        segment, own = self._in_segment(first)
        starts = segment.arrays["locator_starts"][own : own + end - first + 1]
        at = segment.arrays["locator_bytes"][starts[0] : starts[-1]].tobytes().find(text)
        return None if at < 0 else first + int(starts.searchsorted(starts[0] + at, "right")) - 1

    def _in_segment(self, passage: int) -> tuple[Segment, int]:
        index = bisect_right(self.bases, passage) - 1
        return self._segments[index], passage - self.bases[index]

    def _joined(self, name: str) -> Array:
        parts = [segment.arrays[f"passage_{name}"] for segment in self._segments]
        return parts[0] if len(parts) == 1 else np.concatenate(parts or [np.zeros(0, np.intp)])
