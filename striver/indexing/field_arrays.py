"""The arrays that filters, facets and sorting read. `FieldColumn` reads them.

A column holds one field's values of one kind: their dictionary in order, each document's ordinals
in it, and each ordinal's documents. Text has no dictionary, since only its words are looked for.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import orjson
from xxhash import xxh3_64_intdigest

from striver.core.arrays import Array, distinct, starts_of, string_arrays
from striver.core.documents import Document, TypedField
from striver.core.fields import FieldKind, is_internal
from striver.indexing.schema import Field, metadata_texts
from striver.text.tokens import Tokens
from striver.text.words import fold_accents, lower


def field_arrays(documents: Sequence[Document], tokens: Tokens) -> dict[str, Array]:
    columns: defaultdict[tuple[str, FieldKind], tuple[list[int], list[Any]]]
    columns = defaultdict(lambda: ([], []))
    for doc, document in enumerate(documents):
        if not (document.fields or document.date or document.categories):
            continue
        for field in filterable_fields(document):
            docs, values = columns[field.name, field.kind]
            held: Collection[Any] = ("",) if field.kind == "text" else field.values
            if len(held) > 1 and field.kind == "keyword":
                held = {lower(value): value for value in reversed(tuple(held))}.values()
            docs += [doc] * len(held)
            values += held
    arrays = {"field_columns": np.frombuffer(orjson.dumps(list(columns)), np.uint8)}
    for number, ((_, kind), (docs, values)) in enumerate(columns.items()):
        made = column_arrays(kind, docs, values, len(documents))
        arrays |= {f"field{number}_{name}": array for name, array in made.items()}
    return arrays | _value_spans(documents, tokens, list(columns))


def filterable_fields(document: Document) -> Iterator[TypedField]:
    """Its own fields, and its date and categories in the same form."""
    if document.date:
        yield TypedField("date", "date", (document.date,))
    if document.categories:
        yield TypedField("category", "keyword", document.categories)
    for field in document.fields:
        if field.values and not is_internal(field.name):
            yield field


def sort_key(kind: FieldKind, value: Any) -> Any:
    """The order of a dictionary. Keywords that differ only in case stand together."""
    return (fold_accents(value), lower(value), value) if kind == "keyword" else value


def column_arrays(
    kind: FieldKind, docs: Sequence[int], values: Sequence[Any], size: int
) -> dict[str, Array]:
    """The column in which each of `docs`, of `size` in all, has one of `values`."""
    dictionary = sorted(set(values), key=lambda value: sort_key(kind, value))
    codes = _codes(kind, dictionary)
    ordinal_of = {value: ordinal for ordinal, value in enumerate(dictionary)}
    ordinals = np.fromiter(map(ordinal_of.__getitem__, values), np.int64, len(values))
    holders, ordinals = np.divmod(distinct(np.array(docs, int) * len(codes) + ordinals), len(codes))
    ordinals = ordinals.astype(np.min_scalar_type(len(codes)))
    arrays = {
        "codes": codes,
        "docs": holders.astype(np.int32)[ordinals.argsort(kind="stable")],
        "doc_starts": starts_of(np.bincount(ordinals)).astype(np.int32),
    }
    if kind != "number":
        arrays |= string_arrays("value", (it.encode(errors="replace") for it in dictionary))
    if (holders[1:] == holders[:-1]).any():
        starts = starts_of(np.bincount(holders, minlength=size)).astype(np.int32)
        return arrays | {"ordinals": ordinals, "ordinal_starts": starts}
    by_doc = np.full(size, len(codes), ordinals.dtype)
    by_doc[holders] = ordinals
    return arrays | {"ordinals": by_doc}


def keyword_code(value: str) -> int:
    """What a keyword's spellings in either case share, in any segment."""
    return xxh3_64_intdigest(lower(value).encode(errors="replace"))


def _codes(kind: FieldKind, dictionary: Sequence[Any]) -> Array:
    """A number for each value: itself, a date as YYYYMMDD, or a keyword's code."""
    if kind == "number":
        return np.array(dictionary, float)
    return np.fromiter(map(date_code if kind == "date" else keyword_code, dictionary), np.uint64)


def date_code(date: str, fill: str = "0") -> int:
    """YYYYMMDD, with a digit to fill what the date leaves open."""
    digits = date[:10].replace("-", "")
    return int(digits.ljust(8, fill)) if digits.isascii() and digits.isdecimal() else 0


def _value_spans(
    documents: Iterable[Document], tokens: Tokens, columns: list[tuple[str, FieldKind]]
) -> dict[str, Array]:
    """The position at which each value's words start in the metadata, and its column."""
    numbers = {column: number for number, column in enumerate(columns)}
    spans: list[tuple[int, int, int]] = []
    for doc, document in enumerate(documents):
        offset = 0
        for field, text in metadata_texts(document) if document.fields else ():
            spans.append((doc, offset, numbers.get((field.name, field.kind), -1)))
            offset += len(text.encode()) + 1
    docs, offsets, of_column = np.array(spans, np.int64).reshape(-1, 3).T
    firsts = tokens.offsets[tokens.fences[docs * len(Field) + Field.METADATA]] + 1
    wanted = (firsts + offsets).astype(np.uint32)  # Else all offsets are widened.
    return {
        "value_span_starts": tokens.offsets.searchsorted(wanted).astype(np.uint32),
        "value_span_columns": of_column.astype(np.int32),
    }
