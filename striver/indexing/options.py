"""The `[index]` table of a site's settings."""

import Stemmer
from pydantic import BaseModel, ConfigDict, Field, field_validator

from striver.core.field_settings import FieldSettings
from striver.core.fields import field_name, is_internal

_OWN = ("id", "text", "url", "headings", "access")
_OLDER_STEMMERS = {"porter", "dutch_porter"}
LANGUAGES = (*sorted(set(Stemmer.algorithms()) - _OLDER_STEMMERS), "none")
"""Every Snowball language, and `none` for words that are folded but not stemmed."""
SEMANTIC_MODEL = "Xenova/all-MiniLM-L6-v2"


class IndexOptions(BaseModel):
    """How text becomes terms, and what is declared of fields."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    language: str = "english"
    synonyms: tuple[tuple[str, ...], ...] = ()
    """Groups of words or phrases that mean the same."""
    semantic: str | None = None
    """The embedding model: its name on the Hugging Face hub, or its folder's full path."""
    fields: dict[str, FieldSettings] = Field(default_factory=dict)

    @field_validator("fields")
    @classmethod
    def _field_names(cls, fields: dict[str, FieldSettings]) -> dict[str, FieldSettings]:
        named = {field_name(name): each for name, each in fields.items()}
        if len(named) < len(fields):
            raise ValueError("two of these name one field, as case and separators do not count")
        if wrong := [name for name in named if name in _OWN or not name or is_internal(name)]:
            raise ValueError(
                f"{wrong[0]!r} cannot name a further field; choose another name, and say with"
                " read_from which column has it"
            )
        return named

    @field_validator("language")
    @classmethod
    def _known_language(cls, language: str) -> str:
        if language.lower() not in LANGUAGES:
            raise ValueError(
                f"there is no stemmer for {language!r}; choose one of {', '.join(LANGUAGES)}. "
                "Chinese, Japanese and Korean are found under any of them"
            )
        return language.lower()

    @field_validator("semantic", mode="before")
    @classmethod
    def _switch_or_model(cls, model: object) -> object:
        return (SEMANTIC_MODEL if model else None) if isinstance(model, bool) else model

    @field_validator("synonyms", mode="before")
    @classmethod
    def _groups(cls, groups: object) -> object:
        if not isinstance(groups, list | tuple) or not all(
            isinstance(group, list | tuple) and len(group) > 1 for group in groups
        ):
            raise ValueError(
                'write groups of two or more, as in [["vpn", "virtual private network"]]'
            )
        return groups
