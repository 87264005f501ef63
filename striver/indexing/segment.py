"""An immutable batch of documents, read from its arrays. Documents are numbered from 0."""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import orjson

from striver.core.arrays import Array, Arrays, hashes, locate, ranges
from striver.core.documents import Document, decode_document
from striver.core.kernels import formula
from striver.indexing.addresses import address_row
from striver.indexing.field_arrays import column_arrays
from striver.indexing.field_columns import FieldColumn, read_columns
from striver.indexing.schema import Entry, Field
from striver.text.tokens import term_array

_BLOCK_BITS = 3  # A document has a position for each field, so at most one ends in such a block.


@formula
def document_at(at_blocks: Array, ends: Array, position: int) -> int:
    doc = at_blocks[position >> _BLOCK_BITS]
    return int(doc + (position > ends[doc]))


class Segment:
    """The arrays that `inversion.invert` made, and which documents have since been removed."""

    def __init__(self, arrays: Arrays, deleted: Sequence[int] = ()) -> None:
        self.arrays = arrays
        self.size = len(arrays["id_order"])
        self.live = np.ones(self.size, bool)
        self.live[list(deleted)] = False
        self.has_access_lists = len(arrays["restricted_docs"]) > 0
        self.utf8 = arrays["utf8"].data
        self._fences: Array = arrays["fences"][:-1].reshape(-1, len(Field))
        self.columns = read_columns(arrays)
        self._made: dict[str, Any] = {}  # Shared with the copies that views make.

    @property
    def addresses(self) -> Array:
        """Its row of `addresses.Segments`."""
        if "addresses" not in self._made:
            self._made["addresses"] = address_row(self.arrays)
        row: Array = self._made["addresses"]
        return row

    @property
    def title_column(self) -> FieldColumn:
        """Few sites sort by title, so this is made on first use."""
        if "titles" not in self._made:
            titles = self.titles(np.arange(self.size))
            docs = [doc for doc, title in enumerate(titles) if title]
            arrays = column_arrays("keyword", docs, list(filter(None, titles)), self.size)
            self._made["titles"] = FieldColumn("keyword", arrays)
        column: FieldColumn = self._made["titles"]
        return column

    def titles(self, docs: Array) -> list[str]:
        bounds = self.arrays["offsets"][self.fences(docs)[:, :2]].tolist()
        return [str(self.utf8[before + 1 : after], "utf-8") for before, after in bounds]

    def strings(self, name: str, docs: Array) -> list[str]:
        """Each document's `id`, `key`, or JSON `card`, `shown`, `stored` or `stamp`."""
        starts, data = self.arrays[f"{name}_starts"], self.arrays[f"{name}_bytes"].data
        bounds = zip(starts.take(docs).tolist(), starts[1:].take(docs).tolist(), strict=True)
        return [str(data[start:end], "utf-8") for start, end in bounds]

    def find(self, name: str, values: Sequence[str], hashed: Array | None = None) -> dict[str, int]:
        """The first live document that has each `id` or `key`."""
        hashed = hashes(values) if hashed is None else hashed
        ascending = self.arrays[f"{name}_hashes"]
        firsts = ascending.searchsorted(hashed)
        sizes = ascending.searchsorted(hashed, "right") - firsts
        if not np.count_nonzero(sizes):
            return {}
        docs = self.arrays[f"{name}_order"].take(ranges(firsts, sizes))
        docs, wanted = docs[self.live[docs]], set(values)
        found: dict[str, int] = {}
        for value, doc in zip(self.strings(name, docs), docs.tolist(), strict=True):
            if value in wanted:
                found.setdefault(value, doc)
        return found

    def fences(self, docs: Array) -> Array:
        """For each document, the positions just before its title and text, and just after."""
        return self._fences.take(docs, 0)[:, : Field.TEXT + 2]

    @property
    def position_blocks(self) -> tuple[Array, Array]:
        """What `document_at` reads: each block's first document, and where each document ends."""
        if "blocks" not in self._made:
            starts = self.arrays["fences"][:: len(Field)].astype(np.intp)
            firsts = -(-starts >> _BLOCK_BITS)  # The first block that starts in each document.
            docs = np.arange(self.size, dtype=np.int32).repeat(np.diff(firsts))
            self._made["blocks"] = docs, starts[1:].astype(np.uint32)
        blocks: tuple[Array, Array] = self._made["blocks"]
        return blocks

    def visible_to(self, principals: Collection[str]) -> Array:
        """By document: whether it has no access list, or one that names any of these."""
        named, wanted = self.arrays["access_hashes"], hashes(principals)
        starts, ends = named.searchsorted(wanted), named.searchsorted(wanted, "right")
        if "unrestricted" not in self._made:
            unrestricted = np.ones(self.size, bool)
            unrestricted[self.arrays["restricted_docs"]] = False
            self._made["unrestricted"] = unrestricted
        visible: Array = self._made["unrestricted"].copy()
        visible[self.arrays["access_docs"][ranges(starts, ends - starts)]] = True
        return visible

    def entries(self, docs: Array) -> list[Entry]:
        """The documents exactly as they were added."""
        columns = [map(orjson.loads, self.strings(name, docs)) for name in ("stored", "stamp")]
        bounds = self.arrays["offsets"][self.fences(docs)[:, Field.TEXT :]].tolist()
        entries = []
        for record, stamp, (start, end) in zip(*columns, bounds, strict=True):
            if "text" not in record:
                record["text"] = str(self.utf8[start + 1 : end], "utf-8")
            entries.append(Entry(decode_document(record), *stamp))
        return entries

    def texts(self, docs: Array) -> list[Document]:
        """The documents' words and what results show, without their many links and passages."""
        bounds = self.arrays["offsets"][self.fences(docs)].tolist()
        cards, headings = (map(orjson.loads, self.strings(it, docs)) for it in ("card", "headings"))
        documents = []
        for id_, (url, categories, date), heads, (before, between, after) in zip(
            self.strings("id", docs), cards, headings, bounds, strict=True
        ):
            title = str(self.utf8[before + 1 : between], "utf-8")
            text = str(self.utf8[between + 1 : after], "utf-8")
            documents.append(
                Document(id_, title, text, url, tuple(heads), tuple(categories), date=date)
            )
        return documents

    def positions(self, term: str) -> Array:
        """Where a term stands, in any field of any document."""
        (row,), (is_known,) = locate(self.arrays["terms"], term_array([term]))
        start, end = self.arrays["extents"][row, -2:].tolist() if is_known else (0, 0)
        return self.arrays["positions"][start:end]

    def as_written(self, spelling: int) -> str | None:
        """A spelling as the first live document that has it writes it."""
        arrays = self.arrays
        term = arrays["terms"].item(arrays["spelling_terms"].item(spelling))
        positions = self.positions(term.decode().lower())  # `it` is also a part of the name IT.
        positions = positions[arrays["words"].take(positions) == spelling]
        docs, fields = np.divmod(arrays["fences"].searchsorted(positions) - 1, len(Field))
        for position in positions[self.live.take(docs) & (fields <= Field.METADATA)][:1].tolist():
            offset = arrays["offsets"].item(position)
            return str(
                self.utf8[offset : offset + arrays["widths"].item(position)], "utf-8", "ignore"
            )
        return None

    def live_batches(self, size: int = 256) -> list[Array]:
        """The live documents' numbers, a few at a time."""
        docs = self.live.nonzero()[0]
        return [docs[start:end] for start, end in pairwise(range(0, len(docs) + size, size))]


def stamps_by_source(segments: Iterable[Segment]) -> dict[str, dict[str, str]]:
    """The stamp of each live document, by source and id."""
    stamps: dict[str, dict[str, str]] = {}
    for segment in segments:
        docs = segment.live.nonzero()[0]
        notes = map(orjson.loads, segment.strings("stamp", docs))
        for id_, (source, stamp) in zip(segment.strings("id", docs), notes, strict=True):
            stamps.setdefault(source, {})[id_] = stamp
    return stamps
