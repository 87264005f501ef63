"""What each route of the API takes and answers. Its path and method come from its view."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from striver.core.principals import Role
from striver.web import api_models as models
from striver.web import parameters


@dataclass(frozen=True)
class Operation:
    name: str
    summary: str
    answer: Any
    query: type[parameters.Parameters] = parameters.Parameters
    body: Any = None
    errors: Mapping[int, str] = field(default_factory=dict)
    """Beyond those that any route can give."""
    role: Role | None = "search"
    """None for a route that asks for no credentials."""
    media_type: str = "application/json"


_TOO_LARGE = {413: "The body is over the limit."}
_NO_SUCH_ID = {404: "No document has that id. Nothing was deleted."}

# By Flask's name for the view.
OPERATIONS = {
    "api.search": Operation(
        "search",
        "Search, and log the impression.",
        models.SearchAnswer,
        parameters.SearchParameters,
    ),
    "api.answer": Operation(
        "answer",
        "Quote what answers a question, if anything surely does.",
        models.QuestionAnswer,
        parameters.AnswerParameters,
    ),
    "api.vote": Operation(
        "voteOnAnswer",
        "Say whether an answer helped.",
        models.VoteAnswer,
        body=models.AnswerVerdict,
        errors=_TOO_LARGE,
    ),
    "api.document": Operation(
        "getDocument",
        "A document's text and passages, whole or in parts.",
        models.TextAnswer,
        parameters.TextParameters,
        errors={404: "There is no such document, or the caller may not see it."},
    ),
    "related.related": Operation(
        "listRelated",
        "What visitors who opened a document also opened, blended with similar texts.",
        models.RelatedAnswer,
        parameters.RelatedParameters,
        errors={404: "There is no such document for this caller, or `related` is off."},
    ),
    "related.recommended": Operation(
        "listRecommended",
        "Suggestions from what a visitor opened; else the most opened documents.",
        models.RecommendedAnswer,
        parameters.RecommendedParameters,
        errors={404: "`related` is off."},
    ),
    "api.images": Operation(
        "searchImages",
        "Find pictures by their words.",
        models.PicturesAnswer,
        parameters.PictureParameters,
    ),
    "api.fields": Operation(
        "listFields", "The fields to filter, sort and count by.", models.FieldsAnswer
    ),
    "discovery.suggest": Operation(
        "suggest",
        "Complete a query.",
        models.SuggestAnswer,
        parameters.SuggestParameters,
        media_type="application/x-suggestions+json",
    ),
    "api.click": Operation(
        "logClick",
        "Log a click. Sending it again changes nothing.",
        models.ClickAnswer,
        body=models.ImpressionClick | models.PendingClick,
        errors={404: "That search did not show this result.", **_TOO_LARGE},
    ),
    "api.impression": Operation(
        "logImpression",
        "Log a search that was shown while typing.",
        models.ImpressionAnswer,
        body=models.PendingSearch,
        errors={404: "The search is too old, another user's, or has changed.", **_TOO_LARGE},
    ),
    "writing.put_documents": Operation(
        "putDocuments",
        "Add or replace documents: all of them, or none. JSON Lines and gzip are read too.",
        models.PushAnswer,
        parameters.PutParameters,
        models.PushedRecords,
        {
            409: "An id belongs to another source.",
            415: "The content encoding is not gzip.",
            **_TOO_LARGE,
        },
        "write",
    ),
    "writing.delete_document": Operation(
        "deleteDocument",
        "Delete a document.",
        models.DeletionAnswer,
        parameters.WriteParameters,
        errors=_NO_SUCH_ID,
        role="write",
    ),
    "writing.delete_documents": Operation(
        "deleteDocuments",
        "Delete several documents.",
        models.DeletionAnswer,
        parameters.DeleteParameters,
        errors=_NO_SUCH_ID,
        role="write",
    ),
    "api.check_origin": Operation(
        "checkOrigin", "Whether the calling page may use the API.", models.OriginAnswer, role=None
    ),
    "api.description": Operation("describe", "This description.", dict[str, Any]),
    "health.healthy": Operation(
        "checkHealth", "Whether the server answers.", models.HealthAnswer, role=None
    ),
    "health.ready": Operation(
        "checkReadiness",
        "Whether there is something to search, and a search works.",
        models.ReadinessAnswer,
        errors={503: "Not ready."},
        role=None,
    ),
}
