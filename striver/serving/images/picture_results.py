"""A page of pictures, as the grid, the API, the command and Python callers get it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from striver.core.documents import Marked, Place

GRID_SIZE = 36
OPENED = "picture opened"
"""The kind of a click, whose detail has the `picture` and its `rank`."""


@dataclass(frozen=True, slots=True)
class Picture:
    """One result. `key` is the same wherever the picture stands."""

    rank: int
    key: str
    caption: Marked
    """Its own words: its caption, else its alt text, else those of its file's name."""
    guessed: tuple[str, ...]
    """Words that it has only from pictures that look like it."""
    width: int
    height: int
    name: str
    """Its file's; empty inside a document."""
    document: str | None
    """The key of the document that holds it."""
    title: str
    """That document's."""
    place: Place
    link: str | None
    """The URL of its place or, for a loose file, its own."""


@dataclass(frozen=True, slots=True)
class PictureResults:
    """It can be iterated and indexed like a list of them."""

    query: str
    results: list[Picture]
    total: int = 0
    listed: int = 0
    """How many results all pages have together."""
    page: int = 1
    size: int = GRID_SIZE
    corrected: str | None = None
    suggestion: str | None = None
    notes: tuple[str, ...] = ()
    searched: str = ""
    """The words that a click counts for."""

    @property
    def pages(self) -> int:
        return -(-self.listed // self.size)

    def __iter__(self) -> Iterator[Picture]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, index: int) -> Picture:
        return self.results[index]

    def to_json(
        self,
        thumbnail_url: Callable[[str], str] | None = None,
        click_url: Callable[[Picture], str] | None = None,
    ) -> dict[str, Any]:
        """The body of `/api/images`."""
        plain = ("rank", "key", "guessed", "width", "height", "name", "document", "title", "link")
        results = [
            {name: getattr(picture, name) for name in plain}
            | {
                "caption": picture.caption.text,
                "breadcrumb": picture.place.breadcrumb,
                "page": picture.place.page,
                "passage": picture.place.passage,
                "thumbnail_url": thumbnail_url(picture.key) if thumbnail_url else None,
                "click_url": click_url(picture) if click_url else None,
            }
            for picture in self.results
        ]
        whole = ("query", "total", "page", "pages", "corrected", "suggestion", "notes")
        return {name: getattr(self, name) for name in whole} | {"results": results}
