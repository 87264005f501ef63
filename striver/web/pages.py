"""The visitors' pages."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from flask import (
    Blueprint,
    Response,
    current_app,
    g,
    render_template,
    request,
    stream_with_context,
)

from striver.core.fields import field_name
from striver.core.selection import Filter
from striver.indexing.recategorising import CATEGORY
from striver.serving.request import SearchRequest, Window
from striver.serving.response import respond
from striver.serving.stages import Listed
from striver.web.answers import has_box, render_box
from striver.web.clicks import click_links
from striver.web.context import (
    callers_mask,
    current_site,
    embedding_origin,
    list_argument,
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
    predicted_among,
    with_range,
)
from striver.web.identity import caller
from striver.web.marks import Marks
from striver.web.parameters import ListParameters
from striver.web.pending import as_its_visitor
from striver.web.redirects import has_just_been_sent, redirect_address, send_on
from striver.web.search_links import SearchLinks, search_url
from striver.web.search_queue import in_turn
from striver.web.visitors import by_visitor, give_cookie

blueprint = Blueprint("pages", __name__)
blueprint.after_request(give_cookie)
blueprint.add_app_template_global(embedding_origin)
blueprint.add_app_template_global(search_url)
blueprint.add_app_template_global(redirect_address)
blueprint.add_app_template_global(field_label)
blueprint.add_app_template_global(listed_fields)
blueprint.add_app_template_global(filter_label)

_PARAMETERS = {
    *ListParameters.names(),
    "category",
    "topic",
    "mark",
    "pending",
    "voted",
    "range",
    "from",
    "to",
}
_ANSWER_GOES_HERE, _TOPICS_GO_HERE = "<!-- answer -->", "<!-- topics -->"
_Render = Callable[[Listed, dict[str, Any]], str]


@blueprint.get("/")
def home() -> Response:
    if text_argument("q") or text_argument("filter") or text_argument("sort"):
        return search()
    site = current_site()
    engines = site.searcher.engines.names(caller().principals) if site.settings.engines else []
    documents = len(callers_mask().reader)
    return Response(render_template("home.html", documents=documents, engines=engines))


@blueprint.get("/search")
@in_turn()
def search() -> Response:
    site, asked = current_site(), _page_search()
    if asked.is_empty and "q" not in request.args:
        return home()
    listed = site.searcher.serve(asked)
    g.results = results = respond(listed)
    if listed.redirect and listed.is_redirected:
        return send_on(listed.redirect, asked.text, search_url(q=asked.text, redirect="false"))
    reader, shown = listed.mask.reader, [result.key for result in results]
    marks = Marks.of(listed.candidates, asked.like, list_argument("mark"), shown)
    by_category = listed.selected.selection.has_filter(CATEGORY)
    kept = {
        "q": asked.text,
        "like": list(marks.liked),
        "mark": list(marks.marked),
        "filter": asked.filters,
        "predicted": "true" if asked.predicted and by_category else None,
        "topic": asked.topic,
        "sort": asked.sort or None,
        "typing": "true" if asked.typing else None,
        "verbatim": "true" if asked.verbatim else None,
        "redirect": "false" if listed.redirect or "redirect" in request.args else None,
        "pending": text_argument("pending") or None,
    }
    context = {"query": asked, "results": results, "link": SearchLinks(**kept)}
    later = {_ANSWER_GOES_HERE: render_box} if has_box(listed) else {}
    if site.settings.panels and not asked.robot and (results.total or asked.topic):
        later[_TOPICS_GO_HERE] = _render_topics
    page = render_template(
        "results.html",
        kept_parameters=kept,
        awaits_answer=_ANSWER_GOES_HERE in later,
        unknown_parameters=unknown_parameters(_PARAMETERS)[:3],
        facets=list(facet_boxes(results.facets, asked, results.total, reader)),
        orders=orders(results.facets, reader),
        click_url=click_links(results.impression, query=results.corrected or results.query),
        marks=marks,
        reader=reader,
        predicted=predicted_among(listed, shown),
        empty_site=not (results.total or site.settings.engines or len(listed.mask.reader)),
        **context,
    )
    if not later:
        return Response(page)
    parts = stream_with_context(_results_then_rest(page, later, listed, context))
    return Response(parts, headers={"X-Accel-Buffering": "no"})


def _page_search() -> SearchRequest:
    """The search that the page's address asks for, with the facets of its side bar."""
    settings, asked = current_site().settings, requested_search()
    if field := field_name(text_argument("range")):
        asked = with_range(asked, field, text_argument("from"), text_argument("to"))
    is_exact = any(Filter.parse(each).field == CATEGORY for each in asked.filters)
    categories = [str(Filter(CATEGORY, name)) for name in list_argument("category")]
    topic = text_argument("topic") or None
    published = callers_mask().reader.added_fields if settings.extract else ()
    extracted = (name for name in published if settings.extract[name].facet)
    asked = replace(
        by_visitor(asked),
        window=Window(asked.window.page),
        filters=tuple(dict.fromkeys((*asked.filters, *categories))),
        predicted=asked.predicted or bool(categories) or not is_exact,
        # Topics are found after filtering, so a further filter would make other ones.
        facets=() if topic else (*extracted, *offered_facets(settings.fields, settings.panels)),
        drill_sideways=True,
        topic=topic,
        follows_redirect=(asked.follows_redirect or "redirect" not in request.args)
        and not (asked.window.start or has_just_been_sent(asked.text)),
    )
    return as_its_visitor(asked, token) if (token := text_argument("pending")) else asked


def _results_then_rest(
    page: str, later: Mapping[str, _Render], listed: Listed, context: dict[str, Any]
) -> Iterator[str]:
    """The browser has the results before work on the other parts starts."""
    for place, render in later.items():
        before, _, page = page.partition(place)
        yield before
        try:
            yield render(listed, context)
        except Exception:
            # It is too late for an error page, and the results are good without this part.
            current_app.logger.exception("The %s failed.", place.strip("<!-> "))
    yield page


def _render_topics(listed: Listed, context: dict[str, Any]) -> str:
    with in_turn():
        topics = current_site().searcher.topics(listed).offered
    return render_template("topics.html", topics=topics, **context)
