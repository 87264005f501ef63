"""An `[extract.FIELD]` table."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from striver.core.fields import BUILT_IN_FIELDS, field_name, is_internal

_TAKEN = (*BUILT_IN_FIELDS, "id", "title", "text", "url", "headings", "access")
_LONGEST_NAME = 100


class ExtractSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    type: Literal["keyword", "number", "date"] | None = None
    """Without it, the values decide."""
    pattern: Annotated[str, Field(min_length=1)] | None = None
    """A regular expression that finds the values, in place of a model."""
    collections: tuple[str, ...] = ()
    """Where it is extracted; by default, in all."""
    dates: Literal["day-first", "month-first"] | None = None
    facet: bool = True

    def covers(self, collection: str) -> bool:
        return not self.collections or collection in self.collections


def _named(tables: dict[str, ExtractSettings]) -> dict[str, ExtractSettings]:
    named = {field_name(name): each for name, each in tables.items()}
    if len(named) < len(tables):
        raise ValueError("two of these name one field, as case and separators do not count")
    for name in named:
        if name in _TAKEN or is_internal(name) or not 0 < len(name) <= _LONGEST_NAME:
            raise ValueError(f"{name!r} cannot name an extracted field; choose another name")
    return named


ExtractTables = Annotated[dict[str, ExtractSettings], AfterValidator(_named)]
