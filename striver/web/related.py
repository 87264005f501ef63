"""Related documents and suggestions: in the API, and as lists on the visitors' pages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from flask import Blueprint, Response, request

from striver.core.errors import StriverError
from striver.indexing.reader import IndexReader
from striver.serving.related import SIZE, Reason, RelatedDocument, key_in
from striver.serving.request import SearchRequest
from striver.store.opens import RELATED_OPENED, RELATED_SHOWN
from striver.web import api
from striver.web.context import (
    callers_mask,
    current_site,
    number_argument,
    refuse_unknown_parameters,
    text_argument,
)
from striver.web.identity import caller
from striver.web.interaction_links import asker, interaction_link, record
from striver.web.parameters import RecommendedParameters, RelatedParameters
from striver.web.search_queue import in_turn
from striver.web.visitors import COOKIE

blueprint = Blueprint("related", __name__, url_prefix="/api")
blueprint.before_request(api.refuse_other_sites)
blueprint.after_request(api.allow_listed_sites)

_HEADINGS: dict[Reason, str] = {
    "visitors": "Visitors who opened this also opened",
    "text": "Similar pages",
    "popular": "Often opened",
}
_PERSONAL = "Suggested from what you opened"
# 16 random bytes. A front end's names, such as u17, can be guessed and sent as a cookie.
_OWN_COOKIE = re.compile(r"(?=.*[a-z])(?=.*[A-Z])[\w-]{21}[AQgw]", re.ASCII)


@dataclass(frozen=True, slots=True)
class Offer:
    """A document of a list, with the list's heading and the link that logs its opening."""

    document: RelatedDocument
    heading: str
    click_url: str


@blueprint.get("/related")
@in_turn()
def related() -> Response:
    refuse_unknown_parameters(RelatedParameters.names())
    if not (name := request.args.get("key", "")):
        raise StriverError("Give `key`: a document's key, URL or id.")
    reader, size = callers_mask().reader, number_argument("size", SIZE)
    key = key_in(reader, name)
    found = current_site().recommendations.related(reader, key, size)
    # A script that goes through the documents names no visitor, and so teaches nothing.
    by = asker(visitor) if (visitor := text_argument("visitor")) else None
    _log_shown(found, "api", by, key, opened=key)
    return _answer(_offers(found, "api", by, key), key=key)


@blueprint.get("/recommended")
@in_turn()
def recommended() -> Response:
    refuse_unknown_parameters(RecommendedParameters.names())
    name = text_argument("visitor")
    if name and not (caller().user or caller().may("relay")):
        raise StriverError(
            "Anyone could claim that `visitor`, and learn what they read. Send the user's token, "
            "or a key with the `relay` role."
        )
    by, size = asker(name), number_argument("size", SIZE)
    visitor = by.visitor if name or _is_proven() else ""
    suggested = current_site().recommendations.suggested
    found = suggested(callers_mask().reader, visitor, size, or_popular=True)
    _log_shown(found, "suggestions api", by)
    return _answer(_offers(found, "suggestions api", by if visitor else None))


@blueprint.app_template_global()
def related_offers(key: str) -> list[Offer]:
    """For a document's page, which counts as opened."""
    if not (site := current_site()).settings.related:
        return []
    found = site.recommendations.related(callers_mask().reader, key)
    # A signed address came from a link that logged the open, perhaps under another name.
    _log_shown(found, "document", asker(), key, opened="" if "s" in request.args else key)
    return _offers(found, "document", None, key)


@blueprint.app_template_global()
def suggested_offers(reader: IndexReader | None = None) -> list[Offer]:
    """For the home page or, with its reader, for a search that found nothing."""
    site, is_home = current_site(), reader is None
    if not site.settings.related or (is_home and not _is_proven()):
        return []
    by, reader = asker(), callers_mask().reader if reader is None else reader
    visitor = by.visitor if _is_proven() else ""
    found = site.recommendations.suggested(reader, visitor, or_popular=not is_home)
    _log_shown(found, place := "home" if is_home else "no results", by)
    return _offers(found, place, None)


def _is_proven() -> bool:
    """Whether only this visitor can have sent their name."""
    return bool(caller().user or _OWN_COOKIE.fullmatch(request.cookies.get(COOKIE, "")))


def _detail(found: Sequence[RelatedDocument], place: str) -> dict[str, str]:
    """What the report groups lists by."""
    if not found:
        return {}
    by_visitors = any(each.reason == "visitors" for each in found)
    return {"place": place, "reason": "visitors" if by_visitors else found[0].reason}


def _log_shown(
    found: Sequence[RelatedDocument],
    place: str,
    by: SearchRequest | None,
    source: str = "",
    opened: str = "",
) -> None:
    if by and (found or opened):
        record(RELATED_SHOWN, opened, query=source, detail=_detail(found, place), by=by)


def _offers(
    found: Sequence[RelatedDocument], place: str, by: SearchRequest | None, source: str = ""
) -> list[Offer]:
    """Their links count for `by`, else for whoever follows them."""
    detail = _detail(found, place)
    return [
        Offer(
            each,
            _HEADINGS[each.reason] if source or each.reason == "popular" else _PERSONAL,
            interaction_link(
                RELATED_OPENED, each.key, each.url, query=source, detail=detail, by=by
            ),
        )
        for each in found
    ]


def _answer(offers: Sequence[Offer], **about: str) -> Response:
    results = [
        vars(each.document) | {"heading": each.heading, "click_url": each.click_url}
        for each in offers
    ]
    return api.json_response({**about, "results": results})
