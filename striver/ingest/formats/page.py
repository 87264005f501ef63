"""What a file or web page says, before it has an id or an address."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from striver.core.documents import Figure, Passage, TypedField
from striver.ingest.access import NOBODY_SEES_IT, MalformedAccess, access_list, in_both

_KEYWORD_GAP = re.compile("[,;،、，]")
_PLACEHOLDERS = frozenset(
    (
        *("unknown", "anonymous", "(anonymous)", "user", "author", "admin", "administrator"),
        *("microsoft office user", "windows user", "python-docx", "openpyxl", "und", "x-unknown"),
    )
)


AnchorStyle = Literal[
    "github",
    "hugo",
    "kramdown",
    "python-markdown",
    "python-markdown-unicode",
    "pymdownx",
    "docutils",
]


class ReadOptions(NamedTuple):
    """What the readers need beside the content."""

    name: str = ""
    """The path or URL."""
    anchors: AnchorStyle = "github"
    explicit_ids: bool = True
    """Whether `{#id}` after a heading gives its anchor."""
    is_mdx: bool = False
    keeps_markup: bool = False
    keeps_leads: bool = True
    """Only a crawl has use for them."""
    language: str = "english"
    """The site's, in which scans are read."""
    finds_figures: bool = False
    parts: tuple[str, ...] = ()
    """For the reader of pictures: those to take out of a document, as its figures name them."""


DEFAULT_READING = ReadOptions()


class Thumbnail(NamedTuple):
    """All that is kept of a picture, with its bytes in Base64. The size is the picture's own."""

    width: int = 0
    height: int = 0
    webp: str = ""
    sketch: str = ""
    """A few pixels, by which it is known in another size."""
    visual_words: str = ""
    text: str = ""
    problem: str = ""
    digest: str = ""
    """As in `Figure`."""


@dataclass(frozen=True, slots=True)
class Page:
    """Addresses are as the page wrote them; resolving them is up to the source."""

    title: str = ""
    text: str = ""
    headings: tuple[str, ...] = ()
    passages: tuple[Passage, ...] = ()
    categories: tuple[str, ...] = ()
    date: str | None = None
    fields: tuple[TypedField, ...] = ()
    metadata: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What else it says of itself, such as its meta tags. Each is published only if declared."""
    access: tuple[str, ...] | None = None
    problems: tuple[str, ...] = ()
    """What in it was malformed, though it could be read."""
    links: tuple[tuple[str, str], ...] = ()
    """The address and anchor text of each link in the content."""
    leads: tuple[str, ...] = ()
    """Every address that a crawler may follow, those in the navigation too."""
    base: str = ""
    canonical: str = ""
    noindex: bool = False
    expires: bool = False
    """Whether the same bytes will mean `noindex` after some date."""
    redirect: str = ""
    is_source_listing: bool = False
    markup: str = ""
    omissions: tuple[str, ...] = ()
    """A message for each part that could not be read, such as a damaged attachment."""
    unread: tuple[str, ...] = ()
    """The endings of the attachments that no reader knows."""
    notes: tuple[str, ...] = ()
    """What to install, so that more of it is read."""
    figures: tuple[Figure, ...] = ()
    thumbnails: tuple[Thumbnail, ...] = ()


def one_line(text: str) -> str:
    """The text with each run of white space as one space."""
    return " ".join(text.split())


def tidy(texts: Iterable[str]) -> tuple[str, ...]:
    """Each text on one line, without the blank ones."""
    return tuple(filter(None, map(one_line, texts)))


def with_settings(page: Page, settings: Mapping[str, tuple[str, ...]]) -> Page:
    """The page with what its front matter says, which counts for more than its meta tags."""

    def texts(*names: str) -> list[str]:
        return [text for name in names for text in settings.get(name, ())]

    fields = (
        *page.fields,
        *summary_fields(texts("description", "summary"), texts("keywords", "tags")),
        *property_fields(
            author=texts("author", "authors"),
            language=texts("lang", "language"),
            version=texts("version"),
        ),
    )
    return replace(
        page,
        fields=tuple({each.name: each for each in fields}.values()),
        metadata={**page.metadata, **{name: it for name, it in settings.items() if it}},
    )


def with_access(page: Page, written: object) -> Page:
    """The page, narrowed by an access list that it gives. If that is malformed, nobody sees it."""
    try:
        return replace(page, access=in_both(page.access, access_list(written)))
    except MalformedAccess as error:
        return hidden(page, str(error))


def hidden(page: Page, problem: str) -> Page:
    """The page for nobody's eyes."""
    return replace(page, access=(), problems=(*page.problems, f"{problem} {NOBODY_SEES_IT}"))


def property_fields(**properties: Iterable[str]) -> tuple[TypedField, ...]:
    """A file's `author`, `language` and `version`, less what its program put there unasked."""
    fields = []
    for name, texts in properties.items():
        values = tidy(value for text in texts for value in text.split(";"))
        values = tuple(map(_language_tag, values)) if name == "language" else values
        meant = tuple(dict.fromkeys(it for it in values if it.lower() not in _PLACEHOLDERS))
        fields += [TypedField(name, "keyword", meant)] if meant else []
    return tuple(fields)


def _language_tag(text: str) -> str:
    """`en_us` and `EN-US` are `en-US`."""
    found = re.fullmatch(r"([a-zA-Z]{2,3})(?:[-_]([a-zA-Z]{2}))?", text)
    return "-".join(filter(None, (found[1].lower(), (found[2] or "").upper()))) if found else text


def summary_fields(descriptions: Iterable[str], keywords: Iterable[str]) -> tuple[TypedField, ...]:
    """What a file says of itself. A keyword may be a list, parted by commas or semicolons."""
    listed = (keyword for each in keywords for keyword in _KEYWORD_GAP.split(each))
    fields = (
        TypedField("description", "text", tuple(dict.fromkeys(tidy(descriptions)))),
        TypedField("keywords", "keyword", tuple(dict.fromkeys(tidy(listed)))),
    )
    return tuple(each for each in fields if each.values)
