"""The fields that a search may name. One that only hidden documents have does not exist."""

import difflib
from collections.abc import Callable, Collection, Iterator
from functools import cache

from striver.core.errors import StriverError
from striver.core.fields import BUILT_IN_FIELDS, FieldKind
from striver.indexing.field_columns import FieldColumn
from striver.indexing.reader import IndexReader
from striver.indexing.segment import Segment

_LISTED_FIELDS = 30
_QUICK_LOOK = 64


class KnownFields:
    """The local fields, and the engines'. These are asked only about a name that is not local."""

    def __init__(self, reader: IndexReader, remote: Callable[[], Collection[str]]) -> None:
        self._local = _local_fields(reader)
        self._remote = cache(remote)

    def __contains__(self, field: object) -> bool:
        return field in self._local or field in self._remote()

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._local.union(self._remote())))

    def require(self, field: str, use: str) -> None:
        """`use` is what the search would do with it, such as "filter by"."""
        if field not in self:
            close = difflib.get_close_matches(field, known := list(self), 1)
            listed = ", ".join(known[:_LISTED_FIELDS])
            fix = f"Write `{close[0]}`." if close else f"The fields are: {listed}."
            raise StriverError(f"There is no field `{field}` to {use}. {fix}")


def kinds_of(reader: IndexReader, field: str) -> frozenset[FieldKind]:
    """The kinds of the visible documents' values, and the declared one."""

    def find() -> frozenset[FieldKind]:
        declared = reader.options.fields.get(field)
        kinds = {declared.type} if declared and declared.type else set()
        for segment, _, column in columns_of(reader, field):
            if column.kind not in kinds and has_live(segment, column, range(len(column))):
                kinds.add(column.kind)
        return frozenset({"date"} if field == "date" else kinds)

    return reader.words_memo.get((kinds_of, field), find, len)


def columns_of(reader: IndexReader, field: str) -> Iterator[tuple[Segment, int, FieldColumn]]:
    """Each column of the field, with its segment and that one's first document."""
    for segment, base in zip(reader.segments, reader.bases, strict=False):
        for column in segment.columns.get(field, ()):
            yield segment, base, column


def has_live(segment: Segment, column: FieldColumn, ordinals: range) -> bool:
    """Whether a visible document has one of these values."""
    docs = column.holders(ordinals)
    return bool(segment.live.take(docs[:_QUICK_LOOK]).any() or segment.live.take(docs).any())


def _local_fields(reader: IndexReader) -> frozenset[str]:
    """The built-in fields, the declared ones and those of the visible documents."""

    def find() -> frozenset[str]:
        declared = reader.options.fields
        stored = {name for segment in reader.segments for name in segment.columns}
        names = {*BUILT_IN_FIELDS, *declared, *(it for it in stored if kinds_of(reader, it))}
        return frozenset(it for it in names if it not in declared or declared[it].published)

    return reader.words_memo.get(_local_fields, find, len)


def require_values(reader: IndexReader, field: str, use: str) -> None:
    """Refuse a field that has only text, whose values are not kept in order."""
    if kinds_of(reader, field) == {"text"}:
        raise StriverError(
            f"`{field}` holds text, which a search cannot {use}. Declare it in striver.toml as "
            f'[fields.{field}] with type = "keyword", and index again.'
        )
