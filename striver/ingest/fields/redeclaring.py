"""Changed declarations, applied to documents that cannot be read again."""

from dataclasses import replace

from striver.core.documents import Document, TypedField
from striver.core.errors import StriverError
from striver.core.field_registry import FieldRegistry
from striver.core.fields import FieldKind, is_internal
from striver.ingest.fields.cells import Cell, flattened
from striver.ingest.fields.columns import Column
from striver.ingest.fields.publisher import SEARCHED_ANYWAY, mistyped
from striver.ingest.fields.report import NOT_DECLARED, WITHDRAWN, FieldReport

_WITHHELD = "_withheld_"
"""Before the name of a field that is kept, unsearched, in case it is published again."""
_WITHHELD_UNSEARCHED = "_withheld-"


def redeclared(
    document: Document, registry: FieldRegistry, report: FieldReport, only_declared: bool | None
) -> Document:
    """The document with its fields as they are declared. No value is lost.

    With `only_declared` None, a field that is not declared stays published or withheld as it is.
    """
    is_closed = only_declared or registry.kinds is None
    fields = []
    for stored in document.fields:
        field = _restored(stored)
        name, settings = field.name, registry.declared.get(field.name)
        if is_internal(name) or (only_declared is None and not settings):
            fields.append(stored)
        elif not (settings.published if settings else name == "filetype" or not is_closed):
            report.leave_out(name, WITHDRAWN if settings else NOT_DECLARED)
            fields.append(_withheld(field, is_declared=settings is not None))
        else:
            if settings and settings.stated_searched is not None:
                field = replace(field, searched=settings.searched)
            if settings and settings.type and settings.type != field.kind:
                field = _retyped(field, settings.type, report, document.id)
            report.published.setdefault(name, field.kind)
            fields.append(field)
    return replace(document, fields=tuple(fields))


def _restored(field: TypedField) -> TypedField:
    if field.name.startswith((_WITHHELD, _WITHHELD_UNSEARCHED)):
        searched = field.name.startswith(_WITHHELD)
        return replace(field, name=field.name[len(_WITHHELD) :], searched=searched)
    name = field.name.removeprefix("_")
    return replace(field, name=name) if name in SEARCHED_ANYWAY else field


def _withheld(field: TypedField, is_declared: bool) -> TypedField:
    if field.name in SEARCHED_ANYWAY and not is_declared:
        return replace(field, name=f"_{field.name}")
    prefix = _WITHHELD if field.searched else _WITHHELD_UNSEARCHED
    return replace(field, name=prefix + field.name, searched=False)


def _retyped(
    field: TypedField, kind: FieldKind, report: FieldReport, identifier: str
) -> TypedField:
    cell = Cell([value for _, value, _ in flattened(field.name, field.values)], is_list=True)
    column = Column(field.name)
    column.observe(cell, 0)
    try:
        return replace(field, kind=kind, values=column.values(cell, kind, is_declared=True))
    except StriverError as error:
        problem = mistyped(field.name, kind, error)
        report.notes.setdefault(field.name, f"In the document {identifier!r}, {problem}")
        return field
