"""A source and its options, as `[sources.NAME]` in striver.toml; see docs/sources.md."""

import re
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from striver.core.errors import StriverError
from striver.ingest.access import access_list
from striver.ingest.formats.dates import DateOrder
from striver.ingest.formats.file_types import FormatGroup

DEFAULT_COLLECTION = "documents"
AUTHORIZATION_ENV = "STRIVER_CRAWL_AUTHORIZATION"

GeneratorName = Literal["mkdocs", "docusaurus", "hugo", "jekyll", "sphinx", "none"]

_URL = re.compile(r"[a-z]+://", re.IGNORECASE)
_LOGIN = re.compile(r"[a-z]+://[^/]*@", re.IGNORECASE)


class SourceSettings(BaseModel):
    """Where documents come from, how they are read, and where they go."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    location: Annotated[str, Field(min_length=1)]
    """A path or a URL."""
    collection: str = DEFAULT_COLLECTION
    engine: str | None = None
    fields: dict[str, str] = Field(default_factory=dict)
    dates: DateOrder | None = None
    encoding: str | None = None
    access: tuple[str, ...] | None = None
    """The users and groups who may see its documents; without it, everyone."""
    base_url: str | None = None
    generator: GeneratorName | None = None
    exclude: tuple[str, ...] = ()
    formats: tuple[FormatGroup, ...] = ()
    """Beyond web pages, text, PDF and DOCX. Each is named, so that no upgrade publishes more."""
    pictures: bool = False
    sections: bool = True
    scope: str | None = None
    max_pages: Annotated[int, Field(ge=1)] = 50_000
    max_depth: Annotated[int, Field(ge=0)] = 50
    max_megabytes: Annotated[float, Field(ge=0.001, le=64)] = 20
    connections: Annotated[int, Field(ge=1, le=32)] = 4
    authorization_env: str | None = None
    prune: bool = False
    replace: bool = False
    paused: bool = False
    indexed_as: str | None = None
    """The name that the index has for it, where that is not the one that its location gives."""

    @field_validator("access", mode="before")
    @classmethod
    def _names(cls, access: object) -> object:
        if access is not None and not isinstance(access, list | tuple):
            raise ValueError('write a list of names, such as ["staff", "ann"]')
        try:
            return access_list(access)
        except StriverError as error:
            raise ValueError(str(error).partition(" Write ")[0].rstrip(".")) from None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.engine and self.collection != DEFAULT_COLLECTION:
            raise ValueError("give `collection` or `engine`, not both")
        if self.engine and self.pictures:
            raise ValueError("only a collection's sources can have `pictures`, and no engine's")
        if any(_LOGIN.match(it or "") for it in (self.location, self.scope, self.base_url)):
            raise ValueError("take the password out of the address, and see `authorization_env`")
        return self

    @property
    def target(self) -> tuple[str, str]:
        """Where its documents go: "collection" or "engine", and the name."""
        return ("engine", self.engine) if self.engine else ("collection", self.collection)


def is_url(location: str) -> bool:
    """Whether the location is meant as an address, and not as a path."""
    return bool(_URL.match(location))
