"""A table of where each segment's arrays lie in memory, through which kernels read them."""

from collections.abc import Mapping, Sequence

import numpy as np

from striver.core.arrays import Array, Arrays
from striver.core.kernels import Bytes, Int64s, Table, formula, kernel
from striver.core.mapped_arrays import MAPPED, array_at

Segments = Table[Int64s]
"""A row for each: its first document, its first passage, and each array's address and size."""

BASE, PASSAGE_BASE = 0, 1

_STRINGS = ("id", "key", "card", "shown", "headings", "locator", "name")
_TYPES: dict[type[np.generic], tuple[str, ...]] = {
    np.bool_: ("mentions_home", "url_has_tilde"),
    np.uint8: ("utf8", "widths", "terms", "spellings", "graph_terms", "url_characters"),
    np.uint16: (
        "counts",
        "vector_counts",
        *(f"length_{it}" for it in ("TITLE", "URL", "DOMAIN", "PAGE", "SUBJECT")),
    ),
    np.uint32: ("offsets", "fences", "positions", "extents", "words"),
    np.int32: (
        *("docs", "code_terms", "code_frequencies", "vector_codes"),
        *("spelling_terms", "spelling_counts", "link_name_sources", "place_passages"),
        *("passage_docs", "graph_docs", "graph_renumbered"),
    ),
    np.int64: ("vector_starts", "graph_starts"),
    np.uint64: (
        *("codes", "spelling_letters"),
        *("link_names", "link_name_places", "link_name_pages", "place_hashes"),
    ),
    np.float32: ("length_TEXT", "graph_counts"),
}
_LAYOUT = [(name, dtype) for dtype, names in _TYPES.items() for name in names]
for _name in _STRINGS:
    _LAYOUT += [(f"{_name}_bytes", np.uint8), (f"{_name}_starts", np.int64)]
MAPPED.update({name: (2 + 2 * at, dtype) for at, (name, dtype) in enumerate(_LAYOUT)})


def address_row(arrays: Arrays) -> Array:
    """A row of `Segments` without its bases. An array that is absent is empty."""
    row = np.zeros(2 + 2 * len(_LAYOUT), np.int64)
    for name in arrays.keys() & MAPPED.keys():
        array, (column, dtype) = arrays[name], MAPPED[name]
        is_typed = array.dtype == dtype or array.dtype.kind == "S" or not array.size
        if not (is_typed and array.flags.c_contiguous):
            raise TypeError(f"{name} must be a contiguous array of {dtype.__name__}.")
        row[column : column + 2] = array.ctypes.data, array.nbytes // dtype().itemsize
    return row


def address_table(
    rows: Sequence[Array], bases: Sequence[int], firsts: Sequence[int], graphs: Mapping[int, Arrays]
) -> Segments:
    """A collection's link graph goes with its first segment, by which `graphs` has it."""
    table = np.array(rows, np.int64).reshape(len(rows), 2 + 2 * len(_LAYOUT))
    table[:, BASE], table[:, PASSAGE_BASE] = bases[: len(rows)], firsts[: len(rows)]
    for segment, graph in graphs.items():
        table[segment] += address_row({f"graph_{name}": array for name, array in graph.items()})
    return table


def joined_strings(segments: Segments, name: str, numbers: Array, separator: int) -> bytes:
    """The documents' strings, or the passages', with a byte after each."""
    base = PASSAGE_BASE if name in ("locator", "name") else BASE
    numbers = np.ascontiguousarray(numbers, np.int64)
    return _joined(segments, MAPPED[f"{name}_bytes"][0], base, numbers, separator).tobytes()


@formula
def segment_of(segments: Segments, base: int, number: int) -> int:
    """The one that has a document or, by `PASSAGE_BASE`, a passage."""
    segment = len(segments) - 1
    while segments[segment, base] > number:
        segment -= 1
    return segment


@formula
def string_of(segments: Segments, column: int, base: int, number: int) -> Bytes:
    """`column` is that of the strings' bytes. Their starts are next."""
    row = segments[segment_of(segments, base, number)]
    starts = array_at(row[column + 2], row[column + 3], np.int64)
    start, end = starts[number - row[base]], starts[number - row[base] + 1]
    return array_at(row[column] + start, end - start, np.uint8)


@kernel
def _joined(segments: Segments, column: int, base: int, numbers: Int64s, separator: int) -> Bytes:
    size = len(numbers)
    for number in numbers:
        size += len(string_of(segments, column, base, number))
    joined, size = np.empty(size, np.uint8), 0
    for number in numbers:
        string = string_of(segments, column, base, number)
        for at in range(len(string)):
            joined[np.uint64(size + at)] = string[at]
        size += len(string) + 1
        joined[size - 1] = separator
    return joined
