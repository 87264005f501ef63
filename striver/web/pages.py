"""The visitors' pages."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from flask import (
    Blueprint,
    Response,
    current_app,
    g,
    render_template,
    request,
    stream_with_context,
    url_for,
)

from striver.core.fields import field_name
from striver.serving.request import Window
from striver.serving.response import respond
from striver.serving.stages import Listed
from striver.web.clicks import click_links
from striver.web.context import (
    SEARCH_PARAMETERS,
    current_site,
    embedding_origin,
    requested_search,
    text_argument,
    unknown_parameters,
)
from striver.web.facets import (
    facet_boxes,
    field_label,
    filter_label,
    listed_fields,
    offered_facets,
    orders,
    with_range,
)
from striver.web.pending import as_its_visitor
from striver.web.search_queue import in_turn
from striver.web.signin import is_operator
from striver.web.visitors import by_visitor, give_cookie

blueprint = Blueprint("pages", __name__)
blueprint.after_request(give_cookie)
blueprint.add_app_template_global(embedding_origin)
blueprint.add_app_template_global(field_label)
blueprint.add_app_template_global(listed_fields)
blueprint.add_app_template_global(filter_label)

_PARAMETERS = SEARCH_PARAMETERS | {"category", "topic", "pending", "range", "from", "to"}
_PANELS_GO_HERE = "<!-- panels -->"


@blueprint.get("/")
def home() -> Response:
    if text_argument("q") or text_argument("filter") or text_argument("sort"):
        return search()
    return Response(
        render_template("home.html", documents=len(current_site().searcher.visible().reader))
    )


@blueprint.get("/search")
@in_turn()
def search() -> Response:
    site, asked = current_site(), requested_search()
    if asked.is_empty and "q" not in request.args:
        return home()
    if field := field_name(text_argument("range")):
        asked = with_range(asked, field, text_argument("from"), text_argument("to"))
    filters = {name: value for name in ("category", "topic") if (value := text_argument(name))}
    asked = replace(
        by_visitor(asked),
        window=Window(asked.window.page),
        facets=offered_facets(site.settings.fields),
        drill_sideways=True,
        category=filters.get("category"),
        topic=filters.get("topic"),
    )
    if pending := text_argument("pending"):
        asked = as_its_visitor(asked, pending)
    listed = site.searcher.serve(asked)
    g.results = results = respond(listed)
    if is_operator():  # Only the operator, who corrects categories there, waits for the panels.
        listed.panels = site.searcher.panels(listed)
    kept = {
        "q": asked.text,
        "like": asked.like,
        "filter": asked.filters,
        "sort": asked.sort or None,
        "typing": "true" if asked.typing else None,
        "verbatim": "true" if asked.verbatim else None,
        "pending": pending or None,
        **filters,
    }
    context = {"query": asked, "filters": filters, "link": partial(_search_url, **kept)}
    reader = listed.mask.reader
    page = render_template(
        "results.html",
        results=results,
        kept_parameters=kept,
        unknown_parameters=unknown_parameters(_PARAMETERS)[:3],
        facets=list(facet_boxes(results.facets, asked, results.total, reader)),
        orders=orders(results.facets, reader),
        click_url=click_links(results.impression, query=results.corrected or results.query),
        liked=listed.candidates.documents(asked.like),
        empty_site=not (results.total or site.settings.engines or len(site.index.reader())),
        panels=listed.panels if is_operator() else None,
        **context,
    )
    if asked.robot or not site.settings.panels or not (results.total or filters):
        return Response(page)
    parts = stream_with_context(_results_then_panels(page, listed, context))
    return Response(parts, headers={"X-Accel-Buffering": "no"})


def _results_then_panels(page: str, listed: Listed, context: dict[str, Any]) -> Iterator[str]:
    """The browser has the results before work on the panels starts."""
    before, _, after = page.partition(_PANELS_GO_HERE)
    yield before
    try:
        with in_turn():
            panels = current_site().searcher.panels(listed)
        yield render_template("panels.html", panels=panels, **context)
    except Exception:
        # It is too late for an error page, and the results are good without panels.
        current_app.logger.exception("The panels failed.")
    yield after


@blueprint.app_template_global("search_url")
def _search_url(**parameters: Any) -> str:
    return url_for("pages.search", **parameters, origin=embedding_origin() or None)
