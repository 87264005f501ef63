"""Checks for load balancers and supervisors, and Prometheus metrics."""

import numpy as np
from flask import Blueprint, Response, abort, current_app, request

from striver.core.errors import StoreUnavailable
from striver.serving.request import SearchRequest
from striver.site import Site
from striver.web.api import json_response
from striver.web.context import current_site
from striver.web.limits import is_local
from striver.web.signin import is_operator

blueprint = Blueprint("health", __name__)
_PROBE_CHARACTERS = 40


@blueprint.get("/healthz")
def healthy() -> Response:
    return json_response({"status": "ok"})


@blueprint.get("/readyz")
def ready() -> Response:
    """Ready if there is something to search, and a search works."""
    site, database = current_site(), "ok"
    try:
        with site.searcher.breaker:
            site.store.check()
    except StoreUnavailable:
        database = "unavailable"
    reader = site.index.reader()
    is_ready = bool(len(reader) or site.settings.engines) and can_search(site)
    body = {"ready": is_ready, "database": database, "damaged_collections": len(reader.problems)}
    return json_response(body, 200 if is_ready else 503)


def can_search(site: Site) -> bool:
    """A real search for one of the index's own titles, which asks no engine and is not logged."""
    try:
        reader = site.searcher.visible().reader
        text = "".join(reader.titles(np.array([reader.live.argmax()]))) if len(reader) else ""
        site.searcher.search(
            SearchRequest(text[:_PROBE_CHARACTERS] or "ready", plain=True, local_only=True)
        )
    except StoreUnavailable:
        return False
    except Exception:  # Whatever it is, a visitor would meet it too.
        current_app.logger.exception("The search that tests readiness failed.")
        return False
    return True


@blueprint.get("/metrics")
def metrics() -> Response:
    if not (is_operator() or (is_local() and "X-Forwarded-For" not in request.headers)):
        abort(403, "Ask from this machine, or send the operator's secret as a bearer token.")
    response: Response = current_app.extensions["monitor"].exposition()
    return response
