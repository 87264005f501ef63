"""What the last crawl saw, so that the next needs only conditional requests.

It is a cache: without it every page is downloaded again, and the result is the same.
"""

from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import orjson

from striver.core.files import replacing
from striver.ingest.formats.registry import READERS_VERSION


class CachedPage(NamedTuple):
    """A page as it was last downloaded."""

    conditions: dict[str, str]
    """The headers that ask whether it has changed."""
    digest: str
    fingerprint: str
    """Of its title and text; empty if it is not to be indexed."""
    canonical: str | None
    barren: bool
    leads: list[str]


def read_cache(file: Path, reading: str = "") -> dict[str, CachedPage]:
    """The pages by address; none if the file is absent or damaged.

    `reading` stands for all else that decides what a page gives, such as the formats.
    """
    try:
        stored = orjson.loads(file.read_bytes())
        urls = stored["urls"]
        pages = {
            url: CachedPage._make([*page, [urls[number] for number in leads]])
            for url, (*page, leads) in stored["pages"].items()
        }
        if (stored["format"], stored.get("reading", "")) == (READERS_VERSION, reading):
            return pages
        # Pages were read by other rules, but their links still tell what a crawl left out.
        return {url: page._replace(conditions={}, digest="") for url, page in pages.items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def write_cache(file: Path, pages: Mapping[str, CachedPage], reading: str = "") -> None:
    """Replace the file in one step. Pages share most of their links, so each is stored once."""
    urls = dict.fromkeys(chain.from_iterable(page.leads for page in pages.values()))
    numbers = {url: number for number, url in enumerate(urls)}
    rows = {url: [*page[:-1], [numbers[it] for it in page.leads]] for url, page in pages.items()}
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as draft:
        rules = {"format": READERS_VERSION, "reading": reading}
        draft.write(orjson.dumps({**rules, "urls": list(urls), "pages": rows}))
