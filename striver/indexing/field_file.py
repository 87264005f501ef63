"""A collection's `fields.json`. Without one, a collection publishes only declared fields."""

from pathlib import Path

import orjson

from striver.core.field_registry import Kinds
from striver.core.files import replacing
from striver.indexing.commits import is_collection

FIELDS_FILE = "fields.json"


def read_kinds(folder: Path) -> Kinds | None:
    """The types of its fields. None if the file is absent or damaged, unless it is new."""
    return _stored(folder) if is_collection(folder) else {}


def write_kinds(folder: Path, kinds: Kinds | None) -> None:
    """Under the collection's lock, and before the commit of the documents that have them."""
    if kinds is not None and kinds != _stored(folder):
        with replacing(folder / FIELDS_FILE) as file:
            file.write(orjson.dumps({"kinds": kinds}))


def _stored(folder: Path) -> Kinds | None:
    try:
        kinds = orjson.loads((folder / FIELDS_FILE).read_bytes())["kinds"]
        return {name: (kind, origin) for name, (kind, origin) in kinds.items()}
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return None
