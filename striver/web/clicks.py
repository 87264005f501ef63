"""Signed click links. They need no store to redirect, and lead nowhere else."""

from collections.abc import Callable
from contextlib import suppress

from flask import Blueprint, Response, abort, request

from striver.core.documents import Place, Version
from striver.core.errors import NotShown, StoreUnavailable
from striver.core.keys import url_key
from striver.core.signing import same
from striver.serving.response import Result
from striver.web.context import current_site, embedding_origin
from striver.web.documents import document_url, place_arguments
from striver.web.escaping import quoted
from striver.web.pending import log_pending
from striver.web.search_queue import in_turn
from striver.web.visitors import automation

blueprint = Blueprint("clicks", __name__)
DAMAGED_LINK = "This link is damaged, or is not one of this site's. Please search again."
_LONG_KEY = 100
_LONGEST_TOKEN = 3000


def click_links(
    impression: str | None, pending: str | None = None, *, query: str = ""
) -> Callable[[Result, Place | Version], str]:
    """Gives each result the link that logs a click on it, then opens it.

    With the token of a `pending` search, the link logs that search first.
    """
    sign, logged, origin = current_site().secrets.sign, impression or "", embedding_origin()
    start = f"{request.script_root}/click?i={logged}"
    start += f"&p={pending}" if pending and len(pending) <= _LONGEST_TOKEN else ""
    arguments_of = place_arguments(query)

    def link(result: Result, place: Place | Version) -> str:
        key, target = result.key, result.link_to(place) or ""
        target = origin + target if target.startswith("/") else target
        opened = []  # Another version that has no URL. The click is still the result's.
        if isinstance(place, Version):
            opened, place = [] if target else [place.key], place.place
        signature = sign("click", logged, key, target, *opened)
        # A long URL is not written twice: a proxy's limit on a request is often 8 KB.
        written = "" if len(key) > _LONG_KEY and key == url_key(target) else key
        url = f"{start}&u={quoted(target)}&k={quoted(written)}&s={signature}"
        for each in opened:
            url += f"&v={quoted(each)}"
        return url if target else url + arguments_of(place)

    return link


def store_click(impression: str, result: str, seen_by: tuple[str, ...] | None = None) -> None:
    """Returns once it is on the disk. Searches go on meanwhile."""
    site = current_site()
    with in_turn():
        site.searcher.click(impression, result, flag=automation(), seen_by=seen_by, durable=False)
    with site.searcher.breaker:
        site.store.database.sync()


@blueprint.get("/click")
def follow() -> Response:
    site = current_site()
    impression, key, target, signature = (request.args.get(name, "") for name in "ikus")
    key, opened = key or url_key(target) or "", request.args.getlist("v")
    if not same(signature, site.secrets.sign("click", impression, key, target, *opened)):
        abort(400, DAMAGED_LINK)
    if impression:
        # The visitor reaches their page even if the click cannot be stored.
        with suppress(NotShown, StoreUnavailable):
            if (pending := request.args.get("p")) and not automation():
                # It may be logged already, by a script that has a token.
                with suppress(NotShown), in_turn():
                    log_pending(pending)
            store_click(impression, key)
    location = target or document_url(opened[0] if opened else key)
    return Response(status=302, headers={"Location": location, "Cache-Control": "no-store"})
