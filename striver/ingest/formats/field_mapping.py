"""One record of a table or JSON Lines file to a document, through a field mapping."""

import re
import reprlib
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, NamedTuple

from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.core.fields import field_name
from striver.core.json_values import items_of, values_at
from striver.ingest.access import Access, access_list, in_both
from striver.ingest.fields.cells import MISSING, written_list
from striver.ingest.formats.dates import DateColumn, DateOrder
from striver.ingest.formats.page import one_line
from striver.ingest.formats.rows import column_name
from striver.ingest.limits import MAX_ID, MAX_TEXT

# The columns that fill each field unless a mapping says otherwise. The first with a value wins.
COLUMNS = {
    "id": ("id", "_id", "doc_id", "docid", "url"),
    "title": ("title",),
    "text": ("text", "body", "content", "contents"),
    "url": ("url",),
    "categories": ("categories", "category"),
    "headings": ("headings",),
    "date": ("date",),
    "access": ("access",),
}
_LIST_SEPARATORS = {"categories": re.compile(r"[;,|\n]"), "headings": re.compile(r"[|\n]")}
_CONTENT = tuple(field for field in COLUMNS if field != "access")
_MOST_LAYOUTS = 1000


class _Layout(NamedTuple):
    """What the keys of a record are for."""

    access: list[str]
    others: list[tuple[str, list[str]]]
    """Each with the keys for which it stands in if they are all blank, as `body` for `text`."""
    mapped: list[tuple[str, str]]
    """Each with its name as a field."""
    keys: list[tuple[str, str, list[str]]] | None
    """Each own field that is there, its key, and those that stand in for it. None if mapped."""


class FieldMapping:
    """Which columns fill which fields.

    In `fields`, `a+b` joins two columns, `a.b` reaches into an object, and "" leaves a field out.
    """

    def __init__(self, fields: Mapping[str, str] | None = None, dates: DateOrder | None = None):
        self._named = {
            field: [column_name(name) for name in names.split("+") if name.strip()]
            for field, names in (fields or {}).items()
        }
        if unknown := self._named.keys() - COLUMNS.keys():
            raise StriverError(
                f"Documents have no field {min(unknown)!r}. Choose from: {', '.join(COLUMNS)}."
                " To give another column a name, declare [fields.NAME] with read_from."
            )
        if self._named.get("access") == []:
            raise StriverError(
                "An access list cannot be left out. If the column means something else, rename it."
            )
        self._layouts: dict[tuple[str, ...], _Layout] = {}
        self._dates = DateColumn(dates)
        self._unseen = {name for names in self._named.values() for name in names}

    def columns(self, *fields: str) -> set[str]:
        """The names of the columns that can fill these fields."""
        return {name for field in fields for name in self._named.get(field, COLUMNS[field])}

    def unseen_columns(self) -> list[str]:
        """Columns that the mapping names and that no record has had so far."""
        return sorted(self._unseen)

    def document(self, record: Mapping[str, Any]) -> Document:
        """The record as a document, without its access list and its further fields."""
        found = self._content(record)
        get = found.get
        identifier = _joined("id", get("id"), "-")
        if not identifier:
            raise _missing("id", record)
        if len(identifier) > MAX_ID:
            raise StriverError(f"the id is over the limit of {MAX_ID} characters. Shorten it.")
        if not get("title") and not get("text"):
            raise _missing("text", record)
        text = _joined("text", get("text"), "\n")
        if len(text) > MAX_TEXT:
            raise StriverError(f"the text is over the limit of {MAX_TEXT:,} characters. Split it.")
        date, categories = _joined("date", get("date"), " "), get("categories")
        return Document(
            identifier,
            one_line(_joined("title", get("title"), " ")),
            text,
            next(iter(_strings("url", found["url"])), None) if "url" in found else None,
            _items("headings", found["headings"]) if "headings" in found else (),
            tuple(dict.fromkeys(_items("categories", categories))) if categories else (),
            date=self._dates.iso_date(date) if date not in MISSING else None,
        )

    def _content(self, record: Mapping[str, Any]) -> dict[str, list[Any]]:
        """The values for each of the document's own fields."""
        layout = self._layout(record)
        if layout.keys is None:
            row = {column_name(name): value for name, value in record.items()}
            return {field: self._values(row, field) for field in _CONTENT}
        found = {}
        for field, key, others in layout.keys:
            is_filled = not others or record[key] not in (None, "")
            found[field] = [record[key]] if is_filled else first_filled(record, (key, *others))
        return found

    def access(self, record: Mapping[str, Any]) -> Access:
        """Who may see the record. A column named `access` holds whatever else is mapped."""
        access: Access = None
        for key in self._layout(record).access:
            access = in_both(access, access_list(record[key]))
        if "access" not in self._named:
            return access
        row = {column_name(name): value for name, value in record.items()}
        if values := self._values(row, "access"):
            lists = [it for it in map(access_list, values) if it is not None]
            return in_both(access, tuple(dict.fromkeys(chain(*lists))) if lists else None)
        # A path such as `acl.group` finds nothing in `"acl": []`, which is not to mean everyone.
        outer = (row.get(name.partition(".")[0]) for name in self._named["access"])
        return () if any(it not in (None, "") for it in outer) else access

    def others(self, record: Mapping[str, Any], declared: Iterable[str]) -> list[tuple[str, Any]]:
        """The columns that fill none of the document's own fields, and any that are declared."""
        layout = self._layout(record)
        if not (layout.others or layout.mapped):
            return []
        found = [
            (key, record[key])
            for key, preferred in layout.others
            if not preferred or any(record[it] not in (None, "") for it in preferred)
        ]
        if declared:
            found += [(key, record[key]) for key, name in layout.mapped if name in declared]
        return found

    def shows_date_order(self, record: Mapping[str, Any]) -> bool:
        """Learn from a record further on whether dates have their day or their month first."""
        row = {column_name(name): value for name, value in record.items()}
        dates = items_of(self._values(row, "date"))
        return any(self._dates.observe(date.strip()) for date in dates if isinstance(date, str))

    def _layout(self, record: Mapping[str, Any]) -> _Layout:
        keys = tuple(record)
        if layout := self._layouts.get(keys):
            return layout
        if len(self._layouts) >= _MOST_LAYOUTS:
            self._layouts.clear()
        names = {key: column_name(key) for key in keys}
        mapped = set(chain(*self._named.values()))
        preferred: dict[str, list[str]] = {}
        used = {key for key in keys if names[key] == "access"}
        access = [key for key in keys if key in used]
        for field in COLUMNS.keys() - self._named.keys():
            present = [key for name in COLUMNS[field] for key in keys if names[key] == name]
            used.update(present[:1])
            preferred |= {key: present[:at] for at, key in enumerate(present)}
        rest = [key for key in keys if key not in used]
        taken = [key for key in keys if key in used or names[key] in mapped]
        by_name = {name: key for key, name in names.items()}
        own = {it: [by_name[name] for name in COLUMNS[it] if name in by_name] for it in _CONTENT}
        layout = self._layouts[keys] = _Layout(
            access,
            [(key, preferred.get(key, [])) for key in rest if names[key] not in mapped],
            [(key, field_name(key)) for key in taken if key not in access],
            None if self._named else [(field, it[0], it[1:]) for field, it in own.items() if it],
        )
        return layout

    def _values(self, row: Mapping[str, Any], field: str) -> list[Any]:
        if field not in self._named:
            return first_filled(row, COLUMNS[field])
        values = []
        for name in self._named[field]:
            if found := values_at(row, name, column_name):
                self._unseen.discard(name)
                values += found
        return values


def first_filled(row: Mapping[str, Any], names: Iterable[str]) -> list[Any]:
    """The first of these columns' values that is not blank; else a blank one, if there is any."""
    values = [row[name] for name in names if name in row]
    return ([value for value in values if value not in (None, "")] or values)[:1]


def _strings(field: str, values: list[Any]) -> list[str]:
    """The values that are not blank, as text; a list gives its items."""
    return values and [text for item in items_of(values) if (text := scalar_text(field, item))]


def _joined(field: str, values: list[Any] | None, separator: str) -> str:
    if not values:
        return ""
    if len(values) == 1 and isinstance(values[0], str):
        return values[0].strip()
    return separator.join(_strings(field, values))


def scalar_text(field: str, value: object) -> str:
    """A JSON string or number as text. Data frames write the whole number 7 as 7.0."""
    if isinstance(value, float) and value.is_integer():
        if abs(value) > 2**53:
            raise StriverError(f"the {field} is too large for a number. Put it in quotes.")
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int | float | None):
        raise StriverError(f"the {field} must be text or a number, not {reprlib.repr(value)[:60]}.")
    return "" if value is None else str(value).strip()


def _items(field: str, values: list[Any]) -> tuple[str, ...]:
    lists = [_split(field, value) if isinstance(value, str) else value for value in values]
    return tuple(_strings(field, lists))


def _split(field: str, text: str) -> list[str]:
    items = written_list(text)
    return _LIST_SEPARATORS[field].split(text) if items is None else items


def _missing(field: str, record: Mapping[str, Any]) -> StriverError:
    return StriverError(
        f"no {field} among the fields ({', '.join(record)[:200]})."
        f" Add one, or index with --field {field}=NAME."
    )
