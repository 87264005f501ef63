"""Access lists: as documents write them, and as their sources narrow them."""

import re
import reprlib
from dataclasses import replace

from striver.core.documents import Document, TypedField
from striver.core.errors import StriverError
from striver.core.principals import principal
from striver.ingest.fields.cells import written_list

Access = tuple[str, ...] | None
"""None is everyone, and no names is nobody."""

NOBODY_SEES_IT = "Until then, nobody can see it."

_SEPARATOR = re.compile(r"[;,|\n]")
_NO_NAME = re.compile(r"""^$|[\x00-\x1f]|^[\[{"]|[\]}"]$""")
_OWN, _OF_SOURCE = "_own_access", "_source_access"


class MalformedAccess(StriverError):
    """An access list that cannot be read, so that nobody may see its document."""


def access_list(value: object) -> Access:
    """From a list of names, or from a text with `;`, `,` or `|` between them."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    items = value if isinstance(value, list | tuple) else [value]
    if isinstance(value, str):
        written, parts = written_list(value.strip()), _SEPARATOR.split(value)
        items = ([it for it in parts if it.strip()] or parts) if written is None else written
    names = [principal(str(it)) if type(it) in (str, int) else "" for it in items]
    if any(map(_NO_NAME.search, names)):
        raise MalformedAccess(
            f"the access list {reprlib.repr(value)[:80]} is not a list of names."
            ' Write it as ["staff", "ann"], or as staff; ann in a cell.'
        )
    return tuple(dict.fromkeys(names))


def in_both(one: Access, other: Access) -> Access:
    """The names that are on both lists, so that neither lets in anyone whom the other does not."""
    if one is None or other is None:
        return other if one is None else one
    return tuple(name for name in one if name in other)


def under_source(document: Document, access: Access) -> Document:
    """The document in a source with this list, in place of any that its source had before.

    Its own list is stored with it, so that a source's can change without reading it again.
    """
    if access is None and document.access is None:
        return document
    kept = {field.name: tuple(map(str, field.values)) for field in document.fields}
    own = kept.get(_OWN) if _OF_SOURCE in kept else document.access
    fields = [field for field in document.fields if field.name not in (_OWN, _OF_SOURCE)]
    if access is not None:
        lists = ((_OF_SOURCE, access), (_OWN, own))
        fields += (TypedField(name, "keyword", it, False) for name, it in lists if it is not None)
    return replace(document, fields=tuple(fields), access=in_both(own, access))
