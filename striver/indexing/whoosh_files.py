"""A collection as a Whoosh index: its segments and its table of contents."""

import pickle
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from isal import isal_zlib

from striver.core.arrays import Array, Arrays, starts_of
from striver.core.documents import Document, decode_document, encode_document
from striver.core.files import sync
from striver.indexing.checksums import checksum
from striver.indexing.commits import RECOVERED, Commit, SegmentInfo
from striver.indexing.schema import Entry, Field
from striver.indexing.whoosh_postings import TermDictionaryWriter, write_blocks
from striver.text.analysis import Analyzer

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # Compiling Whoosh warns of syntax that still works.
    from whoosh import analysis, fields
    from whoosh.codec import whoosh3
    from whoosh.filedb.filestore import FileStorage
    from whoosh.index import TOC
    from whoosh.util.numeric import byte_to_length

_INDEX = "MAIN"
_TERMS_AT_ONCE = 50_000
_SHORT_RECORD = 2000
"""Below it, the codes of level 0 will do: making a record's own takes three times as long."""
_BUFFER = 2**20


class QueryAnalyzer(analysis.Analyzer):  # type: ignore[misc]
    """Gives Whoosh's own query parser the terms that the index holds."""

    def __init__(self, language: str) -> None:
        self.language = language

    def __call__(self, value: str, **options: Any) -> Iterator[Any]:
        for position, term in enumerate(Analyzer(self.language).terms(value)):
            yield analysis.Token(text=term, pos=position, boost=1.0)


def write_documents(folder: Path, name: str, entries: Sequence[Entry]) -> None:
    """Start a segment with what `whoosh3.STORED_COLUMN` would write: zlib's streams, then their
    lengths and offsets."""
    segment = _whoosh_segment(SegmentInfo(name, len(entries)))
    with (folder / segment.codec().column_filename(segment, "_stored")).open("wb", _BUFFER) as file:
        sizes = []
        for document, source, stamp in entries:
            record = encode_document(document)
            record["source"], record["stamp"] = source, stamp
            data = pickle.dumps(record, 3)
            sizes.append(file.write(isal_zlib.compress(data, int(len(data) >= _SHORT_RECORD))))
        file.write(np.concatenate([sizes, starts_of(sizes)[:-1]]).astype(">u4").tobytes() + b"IIX")


def finish_segment(
    folder: Path, name: str, entries: Sequence[Entry], arrays: Arrays
) -> SegmentInfo:
    """Add the documents' postings, and join all in one compound segment file."""
    storage = FileStorage(str(folder))
    info = SegmentInfo(name, len(entries))
    segment = _whoosh_segment(info)
    lengths = {
        "text": np.maximum(arrays["length_TEXT"], 1).astype(np.int64),
        "title": np.maximum(arrays["length_TITLE"], 1).astype(np.int64),
    }
    length_bytes = {field: _length_bytes(values) for field, values in lengths.items()}
    for field, values in length_bytes.items():
        values.tofile(folder / segment.codec().column_filename(segment, f"_{field}_len"))
    ids = [entry.document.id.encode() for entry in entries]
    order, ones = sorted(range(len(ids)), key=ids.__getitem__), np.ones(len(ids), np.int64)
    by_id = np.arange(len(ids), dtype=np.int32), ones.astype(np.uint16), ones.astype(np.uint8)
    with segment.create_file(storage, whoosh3.W3Codec.POSTS_EXT) as blocks:
        file = segment.create_file(storage, whoosh3.W3Codec.TERMS_EXT)
        terms = TermDictionaryWriter(file, ["id", *lengths])
        terms.add_terms(0, sorted(ids), write_blocks(blocks.file, np.array(order), ones, *by_id))
        for number, field in enumerate(lengths, 1):
            postings = arrays["docs"], arrays["counts"], length_bytes[field]
            for names, starts, sizes in _field_terms(arrays, Field[field.upper()]):
                terms.add_terms(number, names, write_blocks(blocks.file, starts, sizes, *postings))
        terms.close()
    segment.create_compound_file(storage)
    path = folder / info.file_name
    sync(path)
    totals = {field: int(values.sum()) for field, values in lengths.items()}
    return replace(info, file_bytes=path.stat().st_size, lengths=totals, checksum=checksum(path))


def read_entries(folder: Path, info: SegmentInfo) -> dict[int, Entry]:
    """The documents that can be read, deleted ones too, by number. zlib checks each of them."""
    segment, entries = _whoosh_segment(info, True), {}
    with (
        suppress(Exception),  # Whoosh meets damage with errors of any kind.
        closing(segment.open_compound_file(FileStorage(str(folder)))) as storage,
        closing(segment.codec().per_document_reader(storage, segment)) as reader,
    ):
        for doc in range(info.documents):
            with suppress(Exception):
                stored = reader.stored_fields(doc)
                entries[doc] = Entry(decode_document(stored), stored["source"], stored["stamp"])
    return entries


def write_contents(folder: Path, commit: Commit) -> str:
    """Write the table of contents that `whoosh.index.open_dir` reads; gives its checksum."""
    segments = [_whoosh_segment(info, True) for info in commit.segments]
    TOC(_schema(commit.language), segments, commit.generation).write(
        FileStorage(str(folder)), _INDEX
    )
    sync(folder / commit.contents_name)
    return checksum(folder / commit.contents_name)


def read_contents(folder: Path) -> Commit:
    """The newest commit, as Whoosh's table of contents has it."""
    contents = TOC.read(FileStorage(str(folder)), _INDEX)
    analyzer = contents.schema["text"].analyzer
    segments = tuple(
        SegmentInfo(
            name=segment.segment_id(),
            documents=segment.doc_count_all(),
            lengths=dict(segment._fieldlengths),
            deleted=tuple(segment.deleted_docs()),
            checksum=getattr(segment, "checksum", ""),
        )
        for segment in contents.segments
    )
    return Commit(contents.generation, RECOVERED, analyzer.language, segments)


def _schema(language: str) -> Any:
    columns = dict.fromkeys((*Document.__match_args__, "source", "stamp"), fields.STORED)
    for name in ("title", "text"):
        columns[name] = fields.TEXT(QueryAnalyzer(language), phrase=False, stored=True)
    return fields.Schema(**columns | {"id": fields.ID(stored=True)})


def _whoosh_segment(info: SegmentInfo, compound: bool = False) -> Any:
    identifier = info.name.removeprefix(f"{_INDEX}_")
    deleted = set(info.deleted) or None
    segment = whoosh3.W3Segment(whoosh3.W3Codec(), _INDEX, info.documents, identifier, deleted)
    segment.compound, segment.checksum = compound, info.checksum
    segment._fieldlengths = info.lengths
    return segment


def _length_bytes(lengths: Array) -> Array:
    scale = [byte_to_length(byte) for byte in range(256)]
    encoded: Array = np.minimum(np.searchsorted(scale, lengths), 255).astype(np.uint8)
    return encoded


def _field_terms(arrays: Arrays, field: Field) -> Iterator[tuple[list[bytes], Array, Array]]:
    """Some terms at a time: their names, where their postings start, and how many they have."""
    for first in range(0, len(arrays["terms"]), _TERMS_AT_ONCE):
        rows = slice(first, first + _TERMS_AT_ONCE)
        starts, ends = arrays["extents"][rows, field : field + 2].astype(np.int64).T
        if (present := ends > starts).any():
            yield arrays["terms"][rows][present].tolist(), starts[present], (ends - starts)[present]
