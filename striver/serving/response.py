"""One page of results, as the pages, the API, the command and Python callers get it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field, replace
from typing import Any

from striver.core.documents import Place, Preview, Version
from striver.core.immutable import immutable
from striver.core.keys import safe_url
from striver.core.records import DEPTH
from striver.indexing.added_columns import added_values
from striver.serving.request import SORTED_DEPTH
from striver.serving.selecting import count_facets
from striver.serving.stages import Listed
from striver.text.reading import describe


@immutable
class Result:
    """One result. Its title and snippet are plain text; `preview` has the matches in them."""

    rank: int
    key: str
    preview: Preview
    extracted: tuple[str, ...] = ()
    """Those of its `fields` that were extracted from its text."""

    @property
    def id(self) -> str:
        return self.preview.id

    @property
    def title(self) -> str:
        return self.preview.title.text

    @property
    def url(self) -> str | None:
        """None unless a page may link to it."""
        return self.preview.url

    @property
    def snippet(self) -> str:
        return self.preview.snippet.text

    @property
    def link(self) -> str | None:
        """The URL of the best place in the document."""
        return self.link_to(self.preview.places[0])

    @property
    def breadcrumb(self) -> tuple[str, ...]:
        """The headings down to that place."""
        return self.preview.places[0].breadcrumb

    @property
    def versions(self) -> tuple[Version, ...]:
        """Its other versions and copies, each with a `label` and a `link`."""
        return self.preview.versions

    @property
    def fields(self) -> Mapping[str, Any]:
        """Its further fields, such as `author`."""
        return self.preview.fields

    def link_to(self, place: Place | Version) -> str | None:
        return place.link if isinstance(place, Version) else place.link_in(self.url)


@immutable
class Results:
    """A page of results; it can be iterated and indexed like a list of them."""

    query: str
    results: list[Result]
    total: int
    """How many documents match."""
    listed: int
    """How many results all pages have together."""
    page: int
    size: int
    failures: dict[str, str]
    notes: tuple[str, ...] = ()
    suggestion: str | None = None
    corrected: str | None = None
    """What was searched in place of the query."""
    reading: tuple[str, ...] = ()
    """How its operators were understood, in words."""
    impression: str | None = None
    """None if the search was not logged."""
    facets: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """For each field that was asked for, its commonest values among all matches."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """By engine: why it was not asked."""
    redirect: str | None = None
    """The URL to which the operator wants this query to lead."""

    @property
    def failed_backends(self) -> list[str]:
        return list(self.failures)

    @property
    def pages(self) -> int:
        return -(-self.listed // self.size)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, index: int) -> Result:
        return self.results[index]

    def to_json(
        self,
        click_url: Callable[[Result, Place | Version], str] | None = None,
        text_url: Callable[[Result], str | None] | None = None,
    ) -> dict[str, Any]:
        """The body of `/api/search`."""

        def placed(result: Result, place: Place) -> dict[str, Any]:
            return {
                "link": result.link_to(place),
                "breadcrumb": place.breadcrumb,
                "page": place.page,
                "passage": place.passage,
                "click_url": click_url(result, place) if click_url else None,
            }

        results = [
            {
                "id": result.id,
                "rank": result.rank,
                "title": result.title,
                "url": result.url,
                "snippet": result.snippet,
                **placed(result, result.preview.places[0]),
                "places": [placed(result, place) for place in result.preview.places[1:]],
                "versions": [
                    {
                        "label": version.label,
                        "link": version.link,
                        "click_url": click_url(result, version) if click_url else None,
                    }
                    for version in result.versions
                ],
                "key": result.key,
                "text_url": text_url(result) if text_url else None,
                "title_marks": result.preview.title.marks,
                "snippet_marks": result.preview.snippet.marks,
                "categories": result.preview.categories,
                "date": result.preview.date,
                "fields": result.fields,
                "extracted": result.extracted,
            }
            for result in self.results
        ]
        return {
            "impression": self.impression,
            "query": self.query,
            "results": results,
            "failed_backends": self.failed_backends,
            "total": self.total,
            "page": self.page,
            "pages": self.pages,
            "suggestion": self.suggestion,
            "corrected": self.corrected,
            "redirect": self.redirect,
            "reading": self.reading,
            "notes": self.notes,
            "left_out_backends": list(self.left_out),
            **({"facets": self.facets} if self.facets else {}),
        }


def respond(search: Listed) -> Results:
    """The request's page of the list, less any documents that have gone since it was made."""
    candidates, window, keys = search.candidates, search.request.window, search.keys
    place_of = {key: at for at, key in enumerate(keys[window.start : window.end], window.start)}
    known = candidates.known(list(place_of))
    corrected = search.deployment.corrections.get
    results = [
        Result(place_of[key] + 1, key, _public(preview, search.ids[place_of[key]], corrected(key)))
        for key, preview in zip(known, candidates.previews(known), strict=True)
    ]
    if search.mask.reader.added_fields:
        added = added_values(search.mask.reader, [result.key for result in results])
        results = [_with_extracted(result, added.get(result.key, {})) for result in results]
    is_whole = search.request.topic or (len(keys) < DEPTH and not candidates.unsent)
    total = len(keys) if is_whole else max(candidates.total, len(keys))
    # Past the hits that an engine sent, its documents would be missing from the order.
    depth = SORTED_DEPTH if search.sort and not candidates.unsent else DEPTH
    typed = search.selected.typed
    left_out = (f"{name} was left out: {why}." for name, why in candidates.left_out.items())
    return Results(
        query=search.text,
        results=[result for result in results if result.rank <= depth],
        total=total,
        listed=min(total if search.sort else len(keys), depth),
        page=window.page,
        size=window.size,
        failures=candidates.failures,
        notes=(*typed.notes, *candidates.notes, *left_out),
        suggestion=search.suggestion if window.page == 1 else None,
        corrected=search.corrected,
        reading=describe(search.query, candidates.matches.terms.unexpanded, typed.filters),
        facets=count_facets(search.selected, candidates, search.request.drill_sideways),
        left_out=candidates.left_out,
        redirect=search.redirect,
        impression=search.impression.id if search.impression else None,
    )


def _with_extracted(result: Result, values: Mapping[str, Any]) -> Result:
    more = {name: value for name, value in values.items() if name not in result.fields}
    preview = replace(result.preview, fields={**result.fields, **more})
    return Result(result.rank, result.key, preview, tuple(more))


def _public(preview: Preview, id: str, categories: tuple[str, ...] | None) -> Preview:
    if categories is not None:
        preview = replace(preview, categories=categories)
    url = safe_url(preview.url) if preview.url else None
    return preview if (id, url) == (preview.id, preview.url) else replace(preview, id=id, url=url)
