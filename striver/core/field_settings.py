"""What a site's settings declare of its documents' fields."""

from collections.abc import Mapping

from pydantic import BaseModel, ConfigDict

from striver.core.fields import FieldKind


class FieldSettings(BaseModel):
    """A `[fields.NAME]` table."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    type: FieldKind | None = None
    """Without it, the values decide."""
    searched: bool = True
    shown: bool = True
    facet: bool = False
    """Whether the page offers its values."""
    published: bool = True
    label: str | None = None
    read_from: str | None = None
    """The column, meta tag or setting that has it, if that has another name."""

    @property
    def stated_searched(self) -> bool | None:
        """None unless the table says it. Some fields, such as `version`, are then not searched."""
        return self.searched if "searched" in self.model_fields_set else None


def withheld_fields(declared: Mapping[str, FieldSettings]) -> set[str]:
    """Those that the settings keep out of results and documents."""
    return {name for name, it in declared.items() if not (it.shown and it.published)}
