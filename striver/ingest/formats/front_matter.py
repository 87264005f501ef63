"""The YAML or TOML at the top of a Markdown file."""

import re
import tomllib
from datetime import date
from typing import Any

import yaml

from striver.ingest.formats.page import Page, hidden, tidy, with_access, with_settings

_FRONT_MATTER = re.compile(r"\n*(---|\+\+\+)[ \t]*\n(.*?\n)\1[ \t]*(?:\n|$)", re.DOTALL)
_UNCLOSED = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(?:.+\n?)*")
_ACCESS = re.compile(r"""^\s*["']?access["']?\s*[:=]""", re.MULTILINE | re.IGNORECASE)
_SETTING = re.compile(r"""^( *)([\w-]+) *[:=] *["']?(.*?)["']? *$""", re.MULTILINE)
# How each generator or theme is told to keep a page from its site, or from its search.
_WITHHELD_IF_TRUE = (
    *("draft", "noindex", "unlisted", "headless", "nosearch", "no-search", "search.exclude"),
    *("search_exclude", "exclude_search", "excludesearch", "searchhidden", "booksearchexclude"),
)
_WITHHELD_IF_FALSE = ("published", "search", "pagefind", "build.render", "_build.render")


class FrontMatter:
    """Settings by lower-case name, with a dot before a nested one. `body` is the rest."""

    def __init__(self, source: str):
        self._values: dict[str, Any] = {}
        self.body = source
        # Between two rules there may be just ordinary text.
        match = _FRONT_MATTER.match(source)
        parsed = _parse(match[1], match[2]) if match else None
        if match and (values := _line_by_line(match[2]) if parsed is None else parsed):
            self._values, self.body = values, source[match.end() :]
        top = match or _UNCLOSED.match(source)
        self._has_unread_access = bool(not parsed and top and _ACCESS.search(top[0]))

    def __bool__(self) -> bool:
        return bool(self._values)

    def texts(self, *names: str) -> tuple[str, ...]:
        values: list[object] = []
        for name in names:
            value = self._values.get(name)
            values += value if isinstance(value, list) else [value]
        labels = (
            each.get("label") or each.get("name") if isinstance(each, dict) else each
            for each in values
        )
        return tidy(str(each) for each in labels if isinstance(each, str | int | float | date))

    def text(self, *names: str) -> str:
        """The first value that any of these has."""
        return next(iter(self.texts(*names)), "")

    def described(self, page: Page) -> Page:
        """The page with the fields and the access list that are set here."""
        # Hugo keeps a page's own settings under `params`.
        settings = {it.removeprefix("params."): self.texts(it) for it in self._values}
        page = with_settings(page, settings)
        if self._has_unread_access:
            return hidden(page, "its front matter has `access`, but is not valid. Mend it.")
        for written in map(self._values.get, ("access", "params.access")):
            page = with_access(page, None if written in ("null", "~") else written)
        return page

    @property
    def is_withheld(self) -> bool:
        def any_is(names: tuple[str, ...], *words: str) -> bool:
            return any(text.lower() in words for text in self.texts(*names))

        return (
            any_is(_WITHHELD_IF_TRUE, "true", "yes", "on")
            or any_is(_WITHHELD_IF_FALSE, "false", "no", "off", "never", "link")
            or "noindex" in " ".join(self.texts("robots")).lower()
        )


def _parse(fence: str, text: str) -> dict[str, Any] | None:
    """None if it is not valid."""
    try:
        found = tomllib.loads(text) if fence == "+++" else yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, tomllib.TOMLDecodeError):
        return None
    if not isinstance(found, dict):
        return {}
    values = {name.lower(): value for name, value in found.items()}
    nested = ((name, value) for name, value in values.items() if isinstance(value, dict))
    return values | {f"{name}.{key.lower()}": it[key] for name, it in nested for key in it}


def _line_by_line(text: str) -> dict[str, str]:
    """One unquoted colon must not publish a draft."""
    values, outer = {}, ""
    for indent, name, value in _SETTING.findall(text):
        outer = outer if indent else name
        values[(f"{outer}.{name}" if indent else name).lower()] = value.partition(" #")[0]
    known = {"title", "robots", "access", *_WITHHELD_IF_TRUE, *_WITHHELD_IF_FALSE}
    return {} if known.isdisjoint(values) else values
