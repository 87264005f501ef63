"""The `[engines.NAME]` tables of striver.toml."""

from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from striver.core.keys import safe_url
from striver.core.records import DEPTH


def _address(url: str) -> str:
    if safe_url(url) != url or url.startswith("/"):
        raise ValueError("give a whole address that starts with http:// or https://")
    parts = urlsplit(url)
    if parts.username is not None:
        raise ValueError("take the login out of the address; use `username` and `password_env`")
    if parts.query or parts.fragment:
        raise ValueError("end the address before ? or #; parameters go in `params`")
    return url


def _index_address(url: str) -> str:
    url = url.rstrip("/").removesuffix("/_search")
    if not urlsplit(url).path:
        raise ValueError("end the address with the index's name, as in http://localhost:9200/docs")
    return url


def _core_address(url: str) -> str:
    url = url.rstrip("/").removesuffix("/select")
    if urlsplit(url).path in ("", "/solr"):
        raise ValueError("end the address with the core, as in http://localhost:8983/solr/docs")
    return url


def _variable(name: str) -> str:
    if not (name.isascii() and name.isidentifier()):
        raise ValueError("give the name of an environment variable, not the secret itself")
    return name


def _link(template: str) -> str:
    if "{id}" not in template or safe_url(template) is None:
        raise ValueError("give an address with {id} in it, as in https://example.org/item/{id}")
    return template


Address = Annotated[str, AfterValidator(_address)]
Variable = Annotated[str, AfterValidator(_variable)]
FieldName = Annotated[str, Field(min_length=1)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class Fields(_Table):
    """Where a result keeps each part of a document. Dots reach into nested objects."""

    id: FieldName = "id"
    title: FieldName = "title"
    text: FieldName = "text"
    url: FieldName = "url"
    date: FieldName = "date"
    categories: FieldName = "categories"


class CommonOptions(_Table):
    """What every kind of engine accepts."""

    url: Address
    weight: float = Field(1.0, ge=0, allow_inf_nan=False)
    size: int = Field(DEPTH, ge=1, le=DEPTH)
    accept_partial: bool = False
    access: list[str] | None = None
    """The users and groups for whom the engine exists. None is everyone."""
    params: dict[str, str | int | float | bool | list[str]] = {}
    headers: dict[str, str] = {}
    username: str | None = None
    password_env: Variable | None = None
    token_env: Variable | None = None
    headers_env: dict[str, Variable] = {}
    params_env: dict[str, Variable] = {}
    ca_file: Path | None = None

    @model_validator(mode="after")
    def _one_whole_login(self) -> Self:
        if (self.username is None) != (self.password_env is None):
            raise ValueError("set `username` and `password_env` together")
        if self.password_env and self.token_env:
            raise ValueError("set `token_env` or `password_env`, not both")
        return self


class ResultMapping(_Table):
    """How a result becomes a document. Some kinds of engine leave it to the operator."""

    fields: Fields = Fields()
    html: bool = False
    base_url: Address | None = None
    link: Annotated[str, AfterValidator(_link)] | None = None


class LuceneOptions(CommonOptions, ResultMapping):
    """An engine that is told which fields to search."""

    search_fields: list[FieldName] = []

    @property
    def searched(self) -> list[str]:
        """The fields to search, each with its boost if it has one, as in `title^2`."""
        return self.search_fields or [self.fields.title, self.fields.text]

    def returned(self, whole: bool) -> list[str]:
        """The fields to ask for. Excerpts stand in for the text, unless it is wanted whole."""
        return list(self.fields.model_dump(exclude=None if whole else {"text"}).values())


class OpenSearchOptions(LuceneOptions):
    kind: Literal["opensearch", "elasticsearch"]
    url: Annotated[Address, AfterValidator(_index_address)]


class SolrOptions(LuceneOptions):
    kind: Literal["solr"]
    url: Annotated[Address, AfterValidator(_core_address)]


class MediaWikiOptions(CommonOptions):
    kind: Literal["mediawiki"]
    what: Literal["text", "title", "nearmatch"] = "text"
    namespaces: list[int] = Field([0], min_length=1)


class SearxngOptions(CommonOptions):
    kind: Literal["searxng"]


class StriverOptions(CommonOptions):
    kind: Literal["striver"]


class JsonOptions(CommonOptions, ResultMapping):
    kind: Literal["json"]
    method: Literal["GET", "POST"] = "GET"
    query_param: FieldName = "q"
    size_param: FieldName | None = None
    results: str = "results"
    total: FieldName = "total"
    score: FieldName = "score"
    html: bool = True


EngineOptions = Annotated[
    OpenSearchOptions
    | SolrOptions
    | MediaWikiOptions
    | SearxngOptions
    | StriverOptions
    | JsonOptions,
    Field(discriminator="kind"),
]
