"""The fields of a file or web page."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from striver.core.documents import TypedField
from striver.core.errors import StriverError
from striver.core.fields import field_name, is_internal
from striver.ingest.fields.publisher import SEARCHED_ANYWAY, FieldPublisher
from striver.ingest.formats.page import Page

_PREFIXES = ("docsearch_", "dcterms_", "dc_", "citation_", "article_", "book_", "og_")
"""`[fields.publisher]` also reads `DC.publisher`."""
# What is meant for browsers and site generators, or is read for another purpose.
_UNREPORTED = (
    *("viewport", "generator", "robots", "striver", "refresh", "referrer", "content_", "x_ua_"),
    *("og_", "twitter_", "fb_", "apple_", "msapplication", "google", "mobile_", "theme_", "csrf"),
    *("color_scheme", "format_detection", "readthedocs", "docusaurus", "sidebar", "hide", "toc"),
    *("layout", "slug", "permalink", "draft", "weight", "last", "updated", "modified", "published"),
    *("access", "author", "creator", "lang", "keywords", "tag", "subject", "section", "summary"),
)


def page_fields(
    page: Page, filetype: str, publisher: FieldPublisher
) -> tuple[list[TypedField], list[str]]:
    """The fields to store, and a message for each that cannot take its declared type."""
    fields = [each for each in page.fields if is_internal(each.name)]
    own = {it.name: it for it in map(_as_published, page.fields) if not is_internal(it.name)}
    written = [(name, _plain(it.values, it.is_list)) for name, it in own.items()]
    cells = publisher.gather([*written, *_declared(page.metadata, own, publisher)])
    publisher.observe(cells)
    publisher.settle(usual={name: it.kind for name, it in own.items()})
    problems = []
    for name, cell in cells.items():
        try:
            fields += publisher.typed({name: cell}, name not in own or own[name].searched)
        except StriverError as error:
            problems.append(f"{error} The page is indexed without it.")
    for name in SEARCHED_ANYWAY:
        if name in own and name not in cells and not publisher.is_withdrawn(name):
            fields.append(replace(own[name], name=f"_{name}"))
    return fields + publisher.filetype(filetype), problems


def _as_published(field: TypedField) -> TypedField:
    return replace(field, name="tags", is_list=True) if field.name == "keywords" else field


def _plain(values: tuple[object, ...], is_list: bool = False) -> object:
    return values[0] if len(values) == 1 and not is_list else values


def _declared(
    metadata: Mapping[str, tuple[str, ...]], own: Mapping[str, object], publisher: FieldPublisher
) -> Iterator[tuple[str, object]]:
    named = {field_name(name): values for name, values in metadata.items()}
    short = {
        name.removeprefix(prefix): values
        for prefix in reversed(_PREFIXES)
        for name, values in named.items()
        if name.startswith(prefix)
    }
    for name, values in (short | named).items():
        if name in own or name == "filetype":
            continue
        if name in publisher.declared_names:
            yield name, _plain(values)
    for name in named:
        brief = next((name.removeprefix(it) for it in _PREFIXES if name.startswith(it)), name)
        if not (brief in own or name.startswith(_UNREPORTED) or brief.startswith(_UNREPORTED)):
            publisher.pass_over(name, brief)
