"""The shapes of the API's bodies, for its OpenAPI description. No request passes through them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, RootModel

from striver.core.fields import FieldKind
from striver.ingest.limits import MAX_ID, MAX_TEXT
from striver.web.parameters import MAX_BATCH_RECORDS

# Not tuples, whose `prefixItems` many client generators cannot read.
_Pair = Field(min_length=2, max_length=2)
_Marks = list[Annotated[list[int], _Pair]]
_Fields = dict[str, str | float | list[str | float]]
_Id = Annotated[str, Field(min_length=1, max_length=MAX_ID)] | int


class _Body(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class ErrorAnswer(_Body):
    error: str
    """The cause and the fix."""


class _Located(_Body):
    link: str | None
    """The URL of this place; null if the document has none."""
    breadcrumb: list[str]
    """The headings down to it."""
    page: int | None
    """In a PDF, its page."""


class ResultPlace(_Located):
    passage: int
    """Its number, for `/api/document`."""
    click_url: str
    """A signed path on this server that logs the click, and redirects."""


class PictureResult(ResultPlace):
    rank: int
    key: str
    """The same wherever the picture stands."""
    caption: str
    """Its caption, else its alt text, else the words of its file's name. Plain text."""
    guessed: list[str]
    """Words that it has only from pictures that look like it. Show them as guesses."""
    width: int
    height: int
    name: str
    """Its file's; empty inside a document."""
    document: str | None
    """The key of the document that holds it."""
    title: str
    """That document's."""
    thumbnail_url: str
    """A path on this server. It needs the same credentials."""


class PicturesAnswer(_Body):
    query: str
    results: list[PictureResult]
    total: int
    page: int
    pages: int
    corrected: str | None
    suggestion: str | None
    notes: list[str]


class ResultVersion(_Body):
    label: str
    link: str | None
    click_url: str


class _Described(_Body):
    id: str
    key: str
    """The document's lasting name."""
    title: str
    url: str | None
    categories: list[str]
    date: str | None
    """In ISO 8601; it may be only a year or a month."""
    fields: _Fields
    """Its further fields, such as `author`."""
    extracted: list[str]
    """Those of the `fields` that were extracted from its text, and so may be wrong."""


class SearchResult(ResultPlace, _Described):
    """A document, with its best place. The title and the snippet are plain text: escape them."""

    rank: int
    """From 1."""
    snippet: str
    title_marks: _Marks
    """The matches, as `[start, end]` in code points."""
    snippet_marks: _Marks
    places: list[ResultPlace]
    """Further good places in it."""
    versions: list[ResultVersion]
    """Its other versions and copies."""
    text_url: str | None
    """The path of its text on this server; null if its engine cannot give that."""


class SearchAnswer(_Body):
    results: list[SearchResult]
    query: str
    total: int
    """How many documents match."""
    page: int
    pages: int
    """The last page's number."""
    corrected: str | None
    """What was searched in place of the query."""
    redirect: str | None
    """The URL to which the site's operator wants this query to lead."""
    suggestion: str | None
    """A spelling to offer."""
    reading: list[str]
    """How the query's operators were understood."""
    notes: list[str]
    """Sentences about limits that cut the query short."""
    failed_backends: list[str]
    """The sources that gave nothing, or only a part."""
    left_out_backends: list[str]
    """The engines that were not asked, as they cannot apply a filter or the sort."""
    impression: str | None
    """The search's id in the log; null if nothing was logged."""
    facets: dict[str, dict[str, int]] = Field(default_factory=dict)
    """Only with `facet`: each field's values with their counts, the commonest first."""
    pending: str | None = None
    """Only with `typing=true`: a token that logs this search."""


class QuotedAnswer(_Located):
    """All of it is plain text: escape it."""

    text: str
    """At most 400 characters, copied from the document."""
    mark: Annotated[list[int], _Pair]
    """The answer proper, as `[start, end]` in code points of `text`."""
    form: Literal["sentence", "bullets", "steps", "code"]
    lead: str
    """The prose of `text`, before any list or code."""
    lines: list[str]
    """The list's items, or the lines of code."""
    is_cut: bool
    """Whether the sentence, list or code is longer in the document."""
    confidence: float
    """The estimated chance that it is right."""
    id: str
    key: str
    title: str
    url: str | None
    passage: int
    """Its number, for `/api/document`."""
    click_url: str | None
    """A signed path on this server that logs the click, and redirects."""
    ticket: str | None
    """For a vote, within a day."""


class QuestionAnswer(_Body):
    answer: QuotedAnswer | None


class AnswerVerdict(_Body):
    ticket: str
    helpful: bool


class VoteAnswer(_Body):
    stored: bool
    """False for a robot, and while the database is down."""


class TextPassage(_Located):
    number: int
    """From 0."""
    heading: str
    start: int
    """In code points of the whole text."""
    end: int


class TextAnswer(_Described):
    length: int
    """Of the whole text, in code points."""
    text: str
    """The part that starts at `offset`."""
    offset: int
    next_offset: int | None
    """The next part's `offset`; null after the last."""
    passages: list[TextPassage]
    """Those that this part overlaps."""


class RelatedResult(_Body):
    rank: int
    """From 1."""
    id: str
    key: str
    title: str
    url: str | None
    reason: Literal["visitors", "text", "popular"]
    """Several visitors opened both; only the texts are alike; or it is often opened."""
    heading: str
    """An English heading that is true of it."""
    click_url: str
    """A signed path on this server that logs the opening, and redirects."""


class RecommendedAnswer(_Body):
    results: list[RelatedResult]


class RelatedAnswer(RecommendedAnswer):
    key: str
    """Of the document that was found."""


class FieldsAnswer(_Body):
    fields: dict[str, FieldKind]


class SuggestAnswer(RootModel[Annotated[list[str | list[str]], _Pair]]):
    """What was typed, and its completions, as in OpenSearch Suggestions 1.1."""


class PendingSearch(_Body):
    pending: str
    """From the answer to a search that had `typing=true`."""


class ImpressionAnswer(_Body):
    impression: str


class ImpressionClick(ImpressionAnswer):
    id: str | int
    """The result's id or key."""


class PendingClick(PendingSearch):
    id: str | int
    """The result's id or key."""


class ClickAnswer(_Body):
    stored: Literal[True]


class PushedRecord(_Body):
    """It needs a `title` or a `text`. Whatever else it has becomes a further field."""

    model_config = ConfigDict(extra="allow")

    id: _Id
    title: str | None = None
    text: Annotated[str, Field(max_length=MAX_TEXT)] | None = None
    url: str | None = None
    categories: list[str] | None = None
    date: str | None = None
    access: list[str] | None = None
    """The users and groups who may see it. Without a list everyone may; with an empty one, none."""


PushedRecords = Annotated[list[PushedRecord], Field(max_length=MAX_BATCH_RECORDS)] | PushedRecord


class PushAnswer(_Body):
    indexed: int
    fields: dict[str, FieldKind]
    """The further fields that were published."""
    left_out: dict[str, str]
    """Those that were not, each with the reason."""
    notes: list[str]


class DeletionAnswer(_Body):
    deleted: int


class OriginAnswer(_Body):
    allowed: Literal[True]


class HealthAnswer(_Body):
    status: Literal["ok"]


class ReadinessAnswer(_Body):
    ready: bool
    database: Literal["ok", "unavailable"]
    damaged_collections: int
