"""The parameters of each route. Views refuse any other, and the OpenAPI description lists these.

The views read the values themselves, which is quicker, so no validator is ever built from these.
"""

from functools import cache

from pydantic import BaseModel, ConfigDict, Field

from striver.core.records import DEPTH, PAGE_SIZE
from striver.serving.images.picture_results import GRID_SIZE
from striver.serving.related import MAX_SIZE, SIZE
from striver.serving.request import MAX_FACETS, MAX_FILTERS, MAX_LIKED, SORTED_DEPTH
from striver.serving.texts import MAX_PART_CHARACTERS, PART_CHARACTERS

MAX_VISITOR = 256
MAX_BATCH_RECORDS = 50_000


class Parameters(BaseModel):
    model_config = ConfigDict(defer_build=True)

    @classmethod
    @cache
    def names(cls) -> tuple[str, ...]:
        return tuple(cls.model_fields)


class ListParameters(Parameters):
    """Those that the page of results and the API share."""

    q: str = Field("", description="The query. An empty one browses.")
    filter: list[str] = Field(
        [],
        max_length=MAX_FILTERS,
        description="`FIELD:VALUE`, a range such as `year:2015..2020`, or `-FIELD:VALUE`. "
        "The same field twice means either.",
    )
    sort: str = Field("", description="`FIELD` ascends, and `-FIELD` descends.")
    page: int = Field(
        1,
        ge=1,
        le=SORTED_DEPTH,
        description=f"A ranked list has up to {DEPTH} results, a sorted one {SORTED_DEPTH:,}.",
    )
    impression: str = Field("", description="From the first page's answer, when paging.")
    like: list[str] = Field([], max_length=MAX_LIKED, description="Keys of good results.")
    typing: bool = Field(False, description="The last word may be unfinished, and logging waits.")
    verbatim: bool = Field(False, description="Correct no word.")
    redirect: bool = Field(
        False,
        description="True if you send visitors on to the answer's `redirect`, as the page does.",
    )
    predicted: bool = Field(
        False, description="A document without a category counts as having its predicted ones."
    )
    origin: str = Field(
        "", description="One of `origins`: the host on which `click_url` opens a bare path."
    )


class SearchParameters(ListParameters):
    size: int = Field(PAGE_SIZE, ge=1, le=DEPTH, description="Results on a page.")
    facet: list[str] = Field(
        [], max_length=MAX_FACETS, description="Fields whose values to count over all matches."
    )
    visitor: str = Field(
        "",
        max_length=MAX_VISITOR,
        description="Your name for this visitor. Only a keyed hash is stored.",
    )
    log: bool = Field(True, description="With false, the live ranker answers and nothing is kept.")


class AnswerParameters(Parameters):
    q: str = Field("", description="The question.")
    filter: list[str] = Field([], max_length=MAX_FILTERS, description="As in a search.")
    visitor: str = Field("", max_length=MAX_VISITOR, description="As in a search.")
    log: bool = Field(True, description="With false, nothing is kept, and there is no ticket.")
    origin: str = Field("", description="As in a search.")


class TextParameters(Parameters):
    key: str = Field("", description="The document's key or URL. Give this or `id`.")
    id: str = Field("", description="The id of a document in a collection.")
    collection: str = Field("", description="With `id`, where several collections have it.")
    passage: int | None = Field(None, ge=0, description="Only the passage with this number.")
    subsections: bool = Field(False, description="With `passage`: also those under its heading.")
    offset: int | None = Field(None, ge=0, description="The `next_offset` of the part before.")
    limit: int = Field(
        PART_CHARACTERS, ge=1, le=MAX_PART_CHARACTERS, description="The most characters to give."
    )
    grant: str = Field("", description="Set in the `text_url` of an engine's result.")


class RecommendedParameters(Parameters):
    size: int = Field(SIZE, ge=1, le=MAX_SIZE, description="The most documents to give.")
    visitor: str = Field(
        "", max_length=MAX_VISITOR, description="Whom to suggest for. It needs a `relay` key."
    )
    origin: str = Field("", description="As for a search.")


class RelatedParameters(RecommendedParameters):
    key: str = Field(min_length=1, description="The document's key, URL or id.")
    visitor: str = Field(
        "",
        max_length=MAX_VISITOR,
        description="Your name for a visitor who has opened it. Without one, nothing is logged.",
    )


class PictureParameters(Parameters):
    q: str = Field("", description="The query. An empty one browses.")
    page: int = Field(1, ge=1, le=DEPTH, description=f"A list has up to {DEPTH} pictures.")
    size: int = Field(GRID_SIZE, ge=1, le=DEPTH, description="Pictures on a page.")
    verbatim: bool = Field(False, description="Correct no word.")
    visitor: str = Field(
        "", max_length=MAX_VISITOR, description="Whom `click_url` counts for, if not its follower."
    )
    origin: str = Field(
        "", description="One of `origins`: the host on which `click_url` opens a bare path."
    )


class SuggestParameters(Parameters):
    q: str = Field("", description="What has been typed so far.")


class WriteParameters(Parameters):
    collection: str | None = Field(None, description="Where the documents are, or are to go.")
    engine: str | None = Field(None, description="An OpenSearch index of Striver's own, instead.")


class PutParameters(WriteParameters):
    replace: bool = Field(False, description="Take over the ids of another source's documents.")


class DeleteParameters(WriteParameters):
    id: list[str] = Field(min_length=1, description="All of them are deleted, or none.")
