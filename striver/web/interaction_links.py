"""Records what visitors do beside the results, and the signed links that do so on their way."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson
from flask import Blueprint, Response, abort, request

from striver.core.errors import StoreUnavailable
from striver.core.signing import same
from striver.serving.pipeline import REPEAT_SECONDS
from striver.serving.request import SearchRequest
from striver.store.interactions import Interaction
from striver.web.clicks import DAMAGED_LINK
from striver.web.context import current_site, embedding_origin
from striver.web.documents import document_url
from striver.web.escaping import quoted
from striver.web.visitors import automation, by_visitor, give_cookie

blueprint = Blueprint("interactions", __name__)
blueprint.after_request(give_cookie)

# The kind, the key, the target, the query, the detail, the visitor and their network.
_SIGNED = "ekutdwn"


def asker(name: str = "") -> SearchRequest:
    """Who makes this request, as a search would log them; `name` is the API's `visitor`."""
    return by_visitor(SearchRequest(""), name)


def record(
    kind: str,
    key: str = "",
    *,
    query: str = "",
    detail: Mapping[str, Any] | None = None,
    by: SearchRequest | None = None,
) -> bool:
    """Store an interaction of `by`, else of whoever asks. Returns whether it counted.

    Robots and prefetches do not count, and a repeat within half an hour is stored once. The
    request goes on if the database is down.
    """
    if automation():
        return False
    site, by = current_site(), by or asker()
    event = Interaction(kind, time.time(), by.visitor, by.network, query, key, detail or {})
    with suppress(StoreUnavailable), site.searcher.breaker:
        site.store.interactions.add(event, once_within=REPEAT_SECONDS)
        return True
    return False


def interaction_link(
    kind: str,
    key: str,
    target: str | None,
    *,
    query: str = "",
    detail: Mapping[str, Any] | None = None,
    by: SearchRequest | None = None,
) -> str:
    """A link that records the interaction, then opens `target` or else the document's page.

    It counts for `by`, else for whoever follows it. As with a click link, `place_arguments` may
    be appended to one that has no target.
    """
    target = target or ""
    target = embedding_origin() + target if target.startswith("/") else target
    values = [kind, key, target, query, orjson.dumps(detail).decode() if detail else ""]
    values += [by.visitor, by.network] if by else ["", ""]
    signature = current_site().secrets.sign("interaction", *values)
    pairs = zip(_SIGNED, values, strict=True)
    written = "".join([f"{name}={quoted(value)}&" for name, value in pairs if value])
    return f"{request.script_root}/open?{written}s={signature}"


@blueprint.get("/open")
def follow() -> Response:
    values = [request.args.get(name, "") for name in _SIGNED]
    if not same(request.args.get("s", ""), current_site().secrets.sign("interaction", *values)):
        abort(400, DAMAGED_LINK)
    kind, key, target, query, detail, visitor, network = values
    # Without a network a name would count in full, however many one client invents.
    by = SearchRequest("", visitor, network=network or asker().network) if visitor else None
    record(kind, key, query=query, detail=orjson.loads(detail or "{}"), by=by)
    location = target or document_url(key)
    return Response(status=302, headers={"Location": location, "Cache-Control": "no-store"})
