"""The `[engines.NAME]` tables of striver.toml."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from striver.core.fields import FieldKind, field_name, is_internal
from striver.core.keys import safe_url
from striver.core.principals import principal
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


def _absolute(path: Path) -> Path:
    if not path.is_absolute():
        raise ValueError("give the whole path of the index's folder, from the root")
    return path


Address = Annotated[str, AfterValidator(_address)]
Variable = Annotated[str, AfterValidator(_variable)]
FieldName = Annotated[str, Field(min_length=1)]
Principal = Annotated[str, AfterValidator(principal)]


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


class MappedField(_Table):
    """An entry of `typed_fields`. Without `type`, the index's own schema decides."""

    field: FieldName
    type: FieldKind | None = None


class CommonOptions(_Table):
    """What every kind of engine accepts."""

    weight: float = Field(1.0, ge=0, allow_inf_nan=False)
    size: int = Field(DEPTH, ge=1, le=DEPTH)
    accept_partial: bool = False
    access: tuple[Principal, ...] | None = None
    """The users and groups for whom the engine exists. None is everyone."""


class HttpOptions(CommonOptions):
    """An engine that is a server."""

    url: Address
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


class IndexMapping(ResultMapping):
    """An index that is told which fields to search, and to filter by."""

    search_fields: list[FieldName] = []
    typed_fields: dict[str, MappedField] = {}
    access_field: FieldName | None = None
    access_public: str | None = None
    """The value in `access_field` that stands for everyone."""
    access_required: bool = True
    """Lucene cannot tell an empty list from none, so by default neither opens a document."""

    @field_validator("typed_fields", mode="before")
    @classmethod
    def _spelled_out(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        entries = {}
        for written, entry in table.items():
            name = field_name(written)
            if name in ("collection", "category", "date") or is_internal(name) or name in entries:
                raise ValueError(
                    f"give {written!r} another name; dates and categories go in `fields`"
                )
            entry = entry if isinstance(entry, dict) else {"field": entry}
            entries[name] = {"field": written} | entry
        return entries

    @model_validator(mode="after")
    def _access_has_a_field(self) -> Self:
        if not self.access_field and self.model_fields_set & {"access_public", "access_required"}:
            raise ValueError("set `access_field` too: the field that lists who may see a document")
        return self

    @property
    def names_no_fields(self) -> bool:
        """As the settings of an index that Striver writes."""
        renamed = self.fields.model_dump() != Fields().model_dump()
        return not (renamed or self.typed_fields or self.access_field)

    def admitted(self, principals: tuple[str, ...]) -> list[str]:
        """The values in `access_field` that open a document to this user."""
        return [*principals, *filter(None, [self.access_public])]

    @property
    def searched(self) -> list[str]:
        """The fields to search, each with its boost if it has one, as in `title^2`."""
        return self.search_fields or [self.fields.title, self.fields.text]

    def returned(self, whole: bool) -> list[str]:
        """The fields to ask for. Excerpts stand in for the text, unless it is wanted whole."""
        parts = self.fields.model_dump(exclude=None if whole else {"text"}).values()
        typed = (each.field for each in self.typed_fields.values())
        return [*parts, *typed, *filter(None, [self.access_field])]


class LuceneOptions(HttpOptions, IndexMapping):
    """An index on a server."""


class OpenSearchOptions(LuceneOptions):
    kind: Literal["opensearch", "elasticsearch"]
    url: Annotated[Address, AfterValidator(_index_address)]


class SolrOptions(LuceneOptions):
    kind: Literal["solr"]
    url: Annotated[Address, AfterValidator(_core_address)]


class MediaWikiOptions(HttpOptions):
    kind: Literal["mediawiki"]
    what: Literal["text", "title", "nearmatch"] = "text"
    namespaces: list[int] = Field([0], min_length=1)


class SearxngOptions(HttpOptions):
    kind: Literal["searxng"]


class StriverOptions(HttpOptions):
    kind: Literal["striver"]


class JsonOptions(HttpOptions, ResultMapping):
    kind: Literal["json"]
    method: Literal["GET", "POST"] = "GET"
    query_param: FieldName = "q"
    size_param: FieldName | None = None
    results: str = "results"
    total: FieldName = "total"
    score: FieldName = "score"
    html: bool = True
    operators: dict[Literal["title", "heading", "url", "category"], FieldName] = {}
    """How the API writes Striver's operators, as in `title = "intitle:"`."""


class WhooshOptions(CommonOptions, IndexMapping):
    kind: Literal["whoosh"]
    path: Annotated[Path, AfterValidator(_absolute)]
    index_name: FieldName = "MAIN"


EngineOptions = Annotated[
    OpenSearchOptions
    | SolrOptions
    | MediaWikiOptions
    | SearxngOptions
    | StriverOptions
    | JsonOptions
    | WhooshOptions,
    Field(discriminator="kind"),
]
