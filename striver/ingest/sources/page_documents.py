"""A parsed page to a document, and its section; the same for folders and crawls."""

import re
from collections.abc import Callable, Container, Iterable
from dataclasses import replace
from itertools import starmap, takewhile
from urllib.parse import unquote, urlsplit

from striver.core.documents import Document, Link, TypedField
from striver.ingest.fields.pages import page_fields
from striver.ingest.fields.publisher import FieldPublisher
from striver.ingest.formats.file_types import BY_SUFFIX
from striver.ingest.formats.page import Page

LINK_ENDINGS = ("", "/index.html", ".html", ".md", "/index.md", ".mdx", ".rst", "/README.md")
"""What a link to a file may leave off its path."""

_LONGEST_TITLE = 300  # A title whose tag is never closed takes in the whole page.
_ENDINGS = (*BY_SUFFIX, ".asp", ".aspx", ".cfm", ".jsp", ".php", ".shtml")
_ENDING = re.compile(f"({'|'.join(map(re.escape, _ENDINGS))})$", re.IGNORECASE)
_INDEX_PAGES = ("index", "_index")


def page_document(
    page: Page, identifier: str, url: str | None, resolve: Callable[[str], str | None]
) -> Document:
    """`resolve` gives a link's target, or None. A page without a title is called by its name."""
    return Document(
        id=identifier,
        title=page.title[:_LONGEST_TITLE] or unquote(identifier.rstrip("/").rpartition("/")[2]),
        text=page.text,
        url=url,
        headings=page.headings,
        categories=page.categories,
        links=_links(page, (url, identifier), resolve),
        date=page.date,
        fields=(*page.fields, *_name_field(identifier)),
        passages=page.passages,
        access=page.access,
        markup=page.markup,
        figures=page.figures,
    )


def _links(
    page: Page, own: Container[str | None], resolve: Callable[[str], str | None]
) -> tuple[Link, ...]:
    """Each once, less those to the page itself."""
    targets: dict[str, str | None] = {}
    links: dict[tuple[str, str], None] = {}
    for written, text in page.links:
        address, mark, anchor = written.strip().partition("#")
        if address not in targets:
            targets[address] = resolve(address)
        if (target := targets[address]) and target not in own:
            links[f"{target}{mark}{anchor}", text] = None
    return tuple(starmap(Link, links))


def published(page: Page, name: str, filetype: str, publisher: FieldPublisher) -> Page:
    """The page at the path or URL `name` with the fields to store, and all that is wrong in it."""
    fields, problems = page_fields(page, filetype, publisher)
    named = tuple(f"{name}: {problem}" for problem in (*page.problems, *problems))
    return replace(page, fields=tuple(fields), problems=named)


def listings_note(names: Iterable[str]) -> list[str]:
    """What a run says of the source listings that it left out, if any."""
    found = sorted(names)
    return [f"Source listings are left out ({len(found):,}, such as {it})." for it in found[:1]]


def _name_field(identifier: str) -> tuple[TypedField, ...]:
    """A path's or URL's last step without its ending; for an index page, the step before."""
    is_url = identifier.startswith(("http://", "https://"))
    path = unquote(urlsplit(identifier).path) if is_url else identifier
    folder, _, name = _ENDING.sub("", path.rstrip("/")).rpartition("/")
    if name.lower() in _INDEX_PAGES:
        name = folder.rpartition("/")[2]
    return (TypedField("_name", "text", (name,)),) if name else ()


def in_section(document: Document, section: str) -> Document:
    """The document with the section as its category, unless it has categories of its own."""
    if section and not document.categories:
        return replace(document, categories=(section,))
    return document


class Sections:
    """The first folder in which a set of paths differ. A source with fewer than two has none."""

    def __init__(self, paths: Iterable[str]):
        folders = {tuple(path.split("/")[:-1]) for path in paths}
        levels = zip(*folders, strict=False)
        self._shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
        self._several = len({self._name(folder) for folder in folders} - {""}) > 1

    def of(self, path: str) -> str:
        """The path's section; empty if it has none."""
        return self._name(tuple(path.split("/")[:-1])) if self._several else ""

    def _name(self, folder: tuple[str, ...]) -> str:
        return folder[self._shared] if len(folder) > self._shared else ""
