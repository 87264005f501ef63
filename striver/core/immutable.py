"""Dataclasses that every search makes dozens of."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(cls: type[_Class]) -> type[_Class]:
    """Frozen to the type checker alone. One that is frozen at run time takes four times as long
    to make."""
    return dataclass(slots=True, unsafe_hash=True)(cls)
