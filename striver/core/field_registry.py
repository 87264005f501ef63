"""What one collection knows of its fields, for whoever writes to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import orjson
from xxhash import xxh3_64_hexdigest

from striver.core.field_settings import FieldSettings
from striver.core.fields import FieldKind

Kinds = dict[str, tuple[FieldKind, str]]
"""By name: a field's type, and the file whose column decided it; empty if none did."""


@dataclass
class FieldRegistry:
    """The site's declarations, and the types that the collection's fields have been given."""

    declared: Mapping[str, FieldSettings] = field(default_factory=dict)
    kinds: Kinds | None = None
    """None where the collection was filled on the understanding that other fields stay out."""

    def release(self, origin: str) -> None:
        """Forget the types that a file, or the files in a folder, decided."""
        for name, (_, by) in list((kinds := self.kinds or {}).items()):
            if by == origin or by.startswith(f"{origin}/"):
                kinds.pop(name, None)

    @cached_property
    def signature(self) -> str:
        """Changes when the declarations would make other documents; empty without any."""
        parts = {
            name: [it.type, it.stated_searched, it.facet, it.published, it.read_from]
            for name, it in self.declared.items()
        }
        return xxh3_64_hexdigest(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS)) if parts else ""
