"""Which of a document's further fields are published, under which names and with which types."""

from collections.abc import Collection, Iterable, Mapping

from striver.core.documents import TypedField
from striver.core.errors import StriverError
from striver.core.field_registry import FieldRegistry
from striver.core.field_settings import FieldSettings
from striver.core.fields import FieldKind, field_name, is_internal
from striver.ingest.fields.cells import Cell, flattened
from striver.ingest.fields.columns import Column
from striver.ingest.fields.report import NOT_DECLARED, WITHDRAWN, FieldReport
from striver.ingest.formats.dates import AmbiguousDate, DateOrder
from striver.ingest.limits import MAX_FIELD_NAME, MAX_FIELD_VALUES, MAX_FIELDS, MAX_TEXT

Cells = dict[str, Cell]

SEARCHED_ANYWAY = ("description", "tags")
"""Where a page's are not declared and so not published, their words still find it."""
UNSEARCHED = frozenset(("language", "version", "filetype"))
"""Most documents share their values, which would make `en`, `3` or `html` match them all."""

_TAKEN = frozenset(
    ("id", "title", "text", "url", "headings", "categories", "category", "date", "collection")
)
_UNUSABLE = (
    "not usable as a name. To publish one, add a table [fields.OTHER] with read_from = NAME to"
    " striver.toml"
)
_UNDECLARED = FieldSettings()
_VECTOR = 100
_MOST_SPELLINGS = 10_000
_MOST_REPEATED = 10_000


class FieldPublisher:
    """The fields of one file or batch. Gather and observe all of its records, then settle.

    `origin` is the file, whose columns decide anew at each reading the types that they once
    decided. With `only_declared`, as under a field mapping, no other field is published.
    """

    def __init__(
        self,
        registry: FieldRegistry,
        report: FieldReport,
        origin: str = "",
        only_declared: bool = False,
        dates: DateOrder | None = None,
    ):
        self._declared, self._report, self._origin = registry.declared, report, origin
        self._known = {} if registry.kinds is None else registry.kinds
        self._only_declared = only_declared or registry.kinds is None
        self._registry, self._dates = registry, dates
        self._readers = _readers_of(registry.declared)
        self._names: dict[str, tuple[str, ...]] = {}
        self._columns: dict[str, Column] = {}
        self._kinds: dict[str, FieldKind] = {}
        self._repeated: dict[tuple[object, ...], TypedField] = {}
        """Authors, years and tags come again and again, and are converted once."""
        self._room = MAX_FIELDS - len(self._known)

    @property
    def declared_names(self) -> Collection[str]:
        """The names in the data that some declaration reads."""
        return self._readers

    def gather(self, others: Iterable[tuple[str, object]]) -> Cells:
        """The values to publish, by field. Names that differ only in spelling are one field."""
        cells: Cells = {}
        for key, whole in others:
            found = ((key, str(whole), False),) if type(whole) is int else flattened(key, whole)
            for path, value, is_list in found:
                for name in self._names.get(path) or self._fields_from(path):
                    if name in cells:
                        cells[name].values.append(value)
                        cells[name] = Cell(cells[name].values, True)
                    elif name:
                        cells[name] = Cell([value], is_list)
        return cells

    def observe(self, cells: Cells, place: int = 0) -> None:
        """Learn from the record with this number."""
        for name, cell in cells.items():
            self._columns[name].observe(cell, place)

    def settle(self, unit: str = "record", usual: Mapping[str, FieldKind] | None = None) -> None:
        """Decide the types, but for the `usual` ones. `unit` is what records are numbered by."""
        marks = {mark for it in self._columns.values() for mark in it.decimal_marks if _numeric(it)}
        self._repeated.clear()
        if self._origin:
            self._registry.release(self._origin)
        for name, column in self._columns.items():
            settings = self._declared.get(name, _UNDECLARED)
            column.decimal_marks = column.decimal_marks or marks
            own = (usual or {}).get(name) or column.kind(settings.facet)
            if own == "number" and column.most_values >= _VECTOR and name not in self._declared:
                self._report.leave_out(name, f"a vector, and {NOT_DECLARED}")
                continue
            kind = settings.type or self._known.setdefault(name, (own, self._origin))[0]
            if kind == "text" and settings.facet and not settings.type:
                kind = "keyword"
            self._kinds[name] = self._report.published[name] = kind
            if (kind == "number" or not settings.type) and kind == own:
                self._note(name, column.doubt(kind, unit))

    def typed(self, cells: Cells, searched: bool = True) -> tuple[TypedField, ...]:
        """A record's fields. A value that cannot take its declared type is an error.

        `searched` holds unless a declaration says otherwise.
        """
        fields = []
        for name, cell in cells.items():
            if name in self._kinds:
                key = name, searched, cell.is_list, *cell.values
                if (field := self._repeated.get(key)) is None:
                    field = self._field(name, cell, searched)
                    if field.kind != "text" and len(self._repeated) < _MOST_REPEATED:
                        self._repeated[key] = field
                if field.values:
                    fields.append(field)
        return tuple(fields)

    def filetype(self, value: str) -> list[TypedField]:
        """The field that every file has, in any collection, unless it is withdrawn."""
        if not value or self.is_withdrawn("filetype"):
            return []
        self._report.published["filetype"] = "keyword"
        searched = self._declared.get("filetype", _UNDECLARED).stated_searched
        return [TypedField("filetype", "keyword", (value,), bool(searched))]

    def is_withdrawn(self, name: str) -> bool:
        """Whether it is declared not to be published."""
        return not self._declared.get(name, _UNDECLARED).published

    def pass_over(self, *names: str) -> None:
        """Report a value that only a declaration of one of these names would publish."""
        if not any(name in self._readers or name in _TAKEN or not name for name in names):
            self._report.leave_out(names[-1][:MAX_FIELD_NAME], NOT_DECLARED)

    def _field(self, name: str, cell: Cell, searched: bool) -> TypedField:
        settings, column, kind = self._declared.get(name), self._columns[name], self._kinds[name]
        is_declared = bool(settings and settings.type)
        try:
            values = column.values(cell, kind, is_declared)
        except StriverError as error:
            if is_declared:
                raise mistyped(name, kind, error) from error
            other: FieldKind = "keyword" if kind != "keyword" and column.are_short else "text"
            self._note(
                name,
                f"is a {kind} in this collection, but {str(cell.values[0])[:60]!r} is none. Such"
                f" values are kept as {other}, and the field's ranges and order pass them over.",
            )
            kind, values = other, column.values(cell, other)
        if len(values) > MAX_FIELD_VALUES or (kind == "text" and _length(values) > MAX_TEXT):
            raise StriverError(
                f"{name} is over the limit of {MAX_FIELD_VALUES:,} values or {MAX_TEXT:,}"
                f" characters. Shorten it, or set published = false under [fields.{name}]."
            )
        stated = settings and settings.stated_searched
        searched = searched and name not in UNSEARCHED if stated is None else bool(stated)
        is_list = column.is_list and (kind != "text" or cell.is_list)
        return TypedField(name, kind, values, searched, is_list)

    def _fields_from(self, path: str) -> tuple[str, ...]:
        """The fields that the values at a path go to; an empty name if they are left out."""
        name = field_name(path)
        names = self._readers.get(name) or self._own_name(name)
        kept = tuple(it for it in names if not self.is_withdrawn(it))
        for each in set(names).difference(kept):
            self._report.leave_out(each, WITHDRAWN)
        for each in kept:
            if each in self._columns:
                self._note(each, f"has the values of several columns, one of them {path!r}.")
            self._columns.setdefault(each, Column(each, self._dates))
        if len(self._names) < _MOST_SPELLINGS or kept:
            self._names[path] = kept or ("",)
        return kept

    def _own_name(self, written: str) -> tuple[str, ...]:
        name = f"record_{written}" if written in _TAKEN else written
        is_new = name not in self._known and name not in self._columns
        if name in self._readers:
            return self._readers[name]
        if not name or is_internal(name) or len(name) > MAX_FIELD_NAME or name in self._declared:
            why = _UNUSABLE
        elif self._only_declared:
            why = NOT_DECLARED
        elif is_new and self._room <= 0:
            why = f"past the limit of {MAX_FIELDS} fields in a collection, and {NOT_DECLARED}"
        else:
            self._room -= is_new
            return (name,)
        self._report.leave_out(name[: MAX_FIELD_NAME + 1] or "(no name)", why)
        return ()

    def _note(self, name: str, note: str | None) -> None:
        if note:
            where = f"{self._origin}: the" if self._origin else "The"
            self._report.notes.setdefault(name, f"{where} field {name} {note}")


def _readers_of(declared: Mapping[str, FieldSettings]) -> dict[str, tuple[str, ...]]:
    """By a name in the data, the declared fields that read it."""
    readers: dict[str, tuple[str, ...]] = {}
    for name, settings in declared.items():
        if name not in _TAKEN:
            key = field_name(settings.read_from or name)
            readers[key] = (*readers.get(key, ()), name)
    return readers


def _numeric(column: Column) -> bool:
    return column.kind() == "number"


def _length(values: Iterable[object]) -> int:
    return sum(len(str(value)) for value in values)


def mistyped(name: str, kind: FieldKind, error: StriverError) -> StriverError:
    """Why a value cannot take the declared type."""
    if isinstance(error, AmbiguousDate):
        return StriverError(f"in {name}, {error}")
    problem = str(error).partition(" Write ")[0].removesuffix(".")
    return StriverError(
        f"{name} is declared a {kind}, but {problem}. Mend the value, or change the type under"
        f" [fields.{name}]."
    )
