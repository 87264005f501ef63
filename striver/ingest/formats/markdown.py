"""Markdown, with YAML or TOML front matter."""

import re
import tomllib
from dataclasses import replace
from datetime import date
from typing import Any

import yaml
from markdown_it import MarkdownIt

from striver.ingest.dates import iso_date_or_none
from striver.ingest.formats import html
from striver.ingest.page import Page, tidy

_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\n(.{0,20000}?\n)\1 *(?:\n|$)", re.DOTALL)
_DRAFT = re.compile(r"""^(?:draft|noindex) *[:=] *["']?(true|yes)\b""", re.I | re.MULTILINE)


def read(source: str) -> Page:
    """The rendered page. Its title is the front matter's, else its first heading."""
    front, body = _split(source)
    page = html.read(f"<main>{MarkdownIt().enable(['table', 'strikethrough']).render(body)}")
    dates = _texts(front, "lastmod", "updated", "date")
    flags = _texts(front, "draft", "noindex")
    return replace(
        page,
        title=next(iter((*_texts(front, "title"), *tidy([page.title]), *page.headings)), ""),
        categories=_texts(front, "categories", "category"),
        date=next(filter(None, map(iso_date_or_none, dates)), None),
        noindex=page.noindex or any(flag.lower() in ("true", "yes") for flag in flags),
    )


def _split(source: str) -> tuple[dict[str, Any], str]:
    """The front matter and the rest. Between two rules there may be just ordinary text."""
    if match := _FRONT_MATTER.match(source):
        try:
            toml = match[1] == "+++"
            front = tomllib.loads(match[2]) if toml else yaml.load(match[2], yaml.BaseLoader)
        except (yaml.YAMLError, tomllib.TOMLDecodeError):
            # One unquoted colon must not publish a draft.
            if draft := _DRAFT.search(match[2]):
                return {"draft": draft[1]}, source[match.end() :]
            front = None
        if isinstance(front, dict):
            return front, source[match.end() :]
    return {}, source


def _texts(front: dict[str, Any], *names: str) -> tuple[str, ...]:
    values: list[object] = []
    for name in names:
        value = front.get(name)
        values += value if isinstance(value, list) else [value]
    return tidy(str(value) for value in values if isinstance(value, str | int | date))
