"""striver.toml, validated."""

import difflib
import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    IPvAnyNetwork,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from striver.core.decoding import read_text
from striver.core.errors import StriverError
from striver.core.extract_settings import ExtractTables
from striver.core.login_settings import LoginSettings
from striver.core.records import DEFAULT_MODEL
from striver.engines.options import EngineOptions
from striver.indexing.options import IndexOptions
from striver.ingest.options import SourceSettings
from striver.retrieval.backends import DEFAULT_BACKENDS, LOCAL_BACKENDS, SEMANTIC_BACKEND

FILE_NAME = "striver.toml"
BASELINES = ("toprank", "rrf")
_TAKEN = (*DEFAULT_BACKENDS, *BASELINES, SEMANTIC_BACKEND, "learned", "live", DEFAULT_MODEL)


class ImageSettings(BaseModel):
    """`[images]`: it holds for the sources that have `pictures`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    ocr: bool = True
    guess_words: bool = True


class Settings(IndexOptions):
    """Every setting has a default, so an empty file is a working site."""

    name: Annotated[str, Field(min_length=1, max_length=60)] = "Striver"
    colour: str = "#1a56c4"
    backends: tuple[str, ...] = Field(DEFAULT_BACKENDS, validate_default=True)
    engines: dict[str, EngineOptions] = Field(default_factory=dict)
    sources: dict[str, SourceSettings] = Field(default_factory=dict)
    deadline: Annotated[float, Field(strict=True, gt=0, le=20)] = 2.0
    renamed: dict[str, str] = Field(default_factory=dict)
    database: str | None = None
    keep_days: Annotated[float, Field(strict=True, gt=0)] | None = None
    panels: bool = True
    images: ImageSettings = ImageSettings()
    answers: bool = True
    extract: ExtractTables = Field(default_factory=dict)
    related: bool = True
    news: bool = False
    origins: tuple[str, ...] = ()
    login: LoginSettings = LoginSettings()
    proxies: Annotated[int, Field(strict=True, ge=0, le=10)] = 0
    trusted_networks: tuple[IPvAnyNetwork, ...] = ()
    requests_per_minute: Annotated[int, Field(strict=True, gt=0)] = 12_000
    demo: bool = False

    @property
    def database_url(self) -> str | None:
        """PostgreSQL's, from the environment or the file; None for SQLite."""
        return os.environ.get("STRIVER_DATABASE") or self.database

    @property
    def backend_names(self) -> tuple[str, ...]:
        """The names of all backends, local and remote."""
        return (*self.backends, *self.engines)

    @field_validator("colour")
    @classmethod
    def _hex_colour(cls, colour: str) -> str:
        if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", colour):
            raise ValueError('write a hexadecimal colour, such as "#1a56c4"')
        return colour

    @field_validator("origins")
    @classmethod
    def _bare_origins(cls, origins: tuple[str, ...]) -> tuple[str, ...]:
        bare = tuple(origin.lower().rstrip("/") for origin in origins)
        if not all(re.fullmatch(r"https?://[\w.:\[\]-]+", origin) for origin in bare):
            raise ValueError('write each as a scheme and a host, such as "https://example.org"')
        return bare

    @field_validator("backends")
    @classmethod
    def _known_backends(cls, names: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if info.data.get("semantic"):
            names = (*names, SEMANTIC_BACKEND)
        elif SEMANTIC_BACKEND in names:
            raise ValueError(f"{SEMANTIC_BACKEND!r} needs a model; set `semantic = true`")
        for name in names:
            if name not in LOCAL_BACKENDS:
                choices = ", ".join(DEFAULT_BACKENDS)
                raise ValueError(f"there is no backend {name!r}; choose from {choices}")
        return tuple(dict.fromkeys(names))

    @field_validator("engines")
    @classmethod
    def _usable_names(cls, engines: dict[str, EngineOptions]) -> dict[str, EngineOptions]:
        for name in engines:
            if name in _TAKEN or not re.fullmatch(r"(?!v\d+$)[A-Za-z][A-Za-z0-9_-]{0,39}", name):
                raise ValueError(
                    f"give the engine {name!r} another name: a letter, then letters, digits, "
                    "- or _, and not that of a built-in ranker or a model's version"
                )
        return engines

    @field_validator("database")
    @classmethod
    def _postgres_url(cls, url: str | None) -> str | None:
        if url is not None and not url.startswith(("postgresql:", "postgres:", "postgresql+")):
            raise ValueError("write postgresql://USER@HOST/NAME, or leave it out for SQLite")
        return url

    @model_validator(mode="after")
    def _sources_exist(self) -> Self:
        if not self.backend_names:
            raise ValueError("`backends` is empty and there are no engines; list one or add one")
        for old, new in self.renamed.items():
            if new not in self.backend_names or old in self.backend_names:
                raise ValueError(f"`renamed.{old}` must lead from a former name to a present one")
        return self


def read_settings(folder: Path) -> Settings:
    """The settings of the site in this folder."""
    file = folder / FILE_NAME
    if not file.is_file():
        raise StriverError(
            f"{folder.resolve()} is not a site: it has no {FILE_NAME}. Run `striver init` there, "
            "or name your site's folder with --site."
        )
    return parse_settings(read_text(file), str(file))


def parse_settings(text: str, source: str) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        hint = " Put text in quotes." if str(error).startswith("Invalid value") else ""
        raise StriverError(f"{source} is not valid TOML: {error}.{hint}") from error
    except ValidationError as error:
        # Without the cause, whose text would repeat the values, and so perhaps a password.
        problems = "; ".join(map(_problem, error.errors()))
        raise StriverError(f"{source}: {problems}.") from None


def _problem(error: Mapping[str, Any]) -> str:
    path = [str(part) for part in error["loc"]]
    if path[:1] == ["engines"]:
        del path[2:3]  # pydantic puts the engine's kind here.
    setting = ".".join(path)
    if error["type"] != "extra_forbidden":
        message = error["msg"].removeprefix("Value error, ").replace("valid tuple", "list in [ ]")
        return f"`{setting}`: {message}" if setting else str(message)
    if len(path) > 1 and path[-1] in Settings.model_fields:
        return f"there is no setting `{setting}`; move `{path[-1]}` above the first [table]"
    close = difflib.get_close_matches(setting.lower(), Settings.model_fields, 1)
    fix = f"write `{close[0]}`" if close else "remove it, or see docs/settings.md"
    return f"there is no setting `{setting}`; {fix}"


def starter_settings(language: str, semantic: str | None = None) -> str:
    """The short, commented file that a new site starts with."""
    try:
        language = IndexOptions(language=language).language
    except ValidationError as error:
        raise StriverError(f"{_problem(error.errors()[0])}.") from None
    backends = ", ".join(f'"{name}"' for name in DEFAULT_BACKENDS)
    model = (
        f"semantic = {json.dumps(semantic, ensure_ascii=False)}"
        if semantic
        else "# semantic = true"
    )
    return f"""\
# A Striver site. Restart the server after changing this file.

name = "Striver"  # shown on the pages
# colour = "#1a56c4"

# How words are stemmed. After a change, run `striver collection rebuild`.
language = "{language}"
# synonyms = [["vpn", "virtual private network"]]

# Search by meaning too: true, or a model's name or folder. See docs/features.md.
{model}

# The page "What's new", and feeds that follow a search or a topic. See docs/news.md.
# news = true

# The scorers over your own collections. Each gives its top 100.
# backends = [{backends}]

# Other search engines to merge in. `striver check` tries them.
# [engines.wiki]
# kind = "mediawiki"  # or opensearch, elasticsearch, solr, searxng, striver, json
# url = "https://wiki.example.org/w/api.php"
"""
