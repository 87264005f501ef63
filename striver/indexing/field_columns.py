"""One field's values of one kind in one segment, as `field_arrays` stored them."""

from typing import Any

import numpy as np
import orjson

from striver.core.arrays import Array, Arrays, ranges
from striver.core.fields import FieldKind
from striver.indexing.field_arrays import date_code, keyword_code

_COMPARISONS_A_WRITE = 30


class FieldColumn:
    """Ordinals number its distinct values in order. Removed documents keep their values."""

    def __init__(self, kind: FieldKind, arrays: Arrays, number: int = -1) -> None:
        self.kind = kind
        self.number = number
        """Its place among the segment's columns."""
        self.codes = arrays["codes"]
        """By ordinal: the number itself, a date as YYYYMMDD, or a keyword's hash."""
        self.is_multivalued = "ordinal_starts" in arrays
        self._arrays = arrays

    def __len__(self) -> int:
        return len(self.codes)

    def values(self, ordinals: Array) -> list[Any]:
        if self.kind == "number":
            return list(self.codes.take(ordinals).tolist())
        starts, data = self._arrays["value_starts"], self._arrays["value_bytes"].data
        bounds = zip(
            starts.take(ordinals).tolist(), starts[1:].take(ordinals).tolist(), strict=True
        )
        return [str(data[start:end], "utf-8") for start, end in bounds]

    def between(self, low: Any, high: Any) -> range:
        """The ordinals from one value to another; None is an open end.

        A date reaches to the end of its year, month or day, and a keyword's case does not count.
        """
        if self.kind == "keyword":
            same = (self.codes == np.uint64(keyword_code(low))).nonzero()[0]
            return range(same.item(0), same.item(-1) + 1) if len(same) else range(0)
        if self.kind == "date":
            low, high = low and date_code(low), high and date_code(high, "9")
        number = self.codes.dtype.type
        start = 0 if low is None else self.codes.searchsorted(number(low))
        stop = len(self) if high is None else self.codes.searchsorted(number(high), "right")
        return range(start, max(start, stop))

    def holders(self, ordinals: range) -> Array:
        """The documents that have any of these values; one may stand more than once."""
        starts = self._arrays["doc_starts"]
        return self._arrays["docs"][starts.item(ordinals.start) : starts.item(ordinals.stop)]

    def mark(self, ordinals: range, passes: Array) -> None:
        """Set, by document, those that have any of these values."""
        docs = self.holders(ordinals)
        if self.is_multivalued or len(docs) * _COMPARISONS_A_WRITE < len(passes):
            passes[docs] = True
        else:  # Those below the range wrap round to above it.
            own = self._arrays["ordinals"]
            passes |= own - own.dtype.type(ordinals.start) < len(ordinals)

    def of(self, docs: Array) -> tuple[Array, Array]:
        """Each value of these documents, in order: its document's place, and its ordinal."""
        if not self.is_multivalued:
            ordinals = self._arrays["ordinals"].take(docs)
            places = (ordinals < len(self)).nonzero()[0]
            return places, ordinals if len(places) == len(docs) else ordinals.take(places)
        starts = self._arrays["ordinal_starts"]
        firsts = starts.take(docs)
        sizes = starts[1:].take(docs) - firsts
        ordinals = self._arrays["ordinals"].take(ranges(firsts, sizes))
        return np.arange(len(docs)).repeat(sizes), ordinals

    def extreme(self, docs: Array, highest: bool) -> tuple[Array, Array]:
        """As `of`, but only each document's lowest value, or its highest."""
        places, ordinals = self.of(docs)
        if not self.is_multivalued:
            return places, ordinals
        edges = np.diff(places, prepend=-1, append=-1) != 0
        kept = edges[1:] if highest else edges[:-1]
        return places[kept], ordinals[kept]


def read_columns(arrays: Arrays) -> dict[str, list[FieldColumn]]:
    """A segment's columns, by their field's name."""
    owned: dict[str, dict[str, Array]] = {}
    for name, array in arrays.items():
        owner, _, part = name.partition("_")
        owned.setdefault(owner, {})[part] = array
    columns: dict[str, list[FieldColumn]] = {}
    for number, (name, kind) in enumerate(orjson.loads(arrays["field_columns"].data)):
        columns.setdefault(name, []).append(FieldColumn(kind, owned[f"field{number}"], number))
    return columns
