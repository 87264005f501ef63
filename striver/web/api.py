"""The JSON API."""

import orjson
from flask import Blueprint, Response, abort, current_app, g, request

from striver.core.errors import NotShown, StriverError
from striver.serving.response import respond
from striver.serving.texts import PART_CHARACTERS, VisibleDocuments
from striver.text.syntax import clean_text
from striver.web.clicks import click_links, store_click
from striver.web.context import (
    current_site,
    flag_argument,
    number_argument,
    optional_number,
    refuse_unknown_parameters,
    requested_search,
    text_argument,
)
from striver.web.identity import caller
from striver.web.parameters import SearchParameters, TextParameters
from striver.web.pending import log_pending, pending_token
from striver.web.search_queue import in_turn
from striver.web.text_links import granted_copy, text_links
from striver.web.visitors import by_visitor, give_cookie

blueprint = Blueprint("api", __name__, url_prefix="/api")


def json_response(value: object, status: int = 200, mimetype: str = "application/json") -> Response:
    return Response(orjson.dumps(value), status, content_type=mimetype)


@blueprint.before_request
def refuse_other_sites() -> None:
    origin = request.origin
    if origin and origin not in (request.host_url.rstrip("/"), *current_site().settings.origins):
        abort(403, f"Pages on {origin} may not use the API. Add it to `origins` in striver.toml.")


@blueprint.after_request
def allow_listed_sites(response: Response) -> Response:
    response.headers.add("Vary", "Origin")
    if request.origin in current_site().settings.origins:
        response.access_control_allow_origin = request.origin
        response.headers["Access-Control-Allow-Headers"] = "Authorization, Content-Type"
        response.access_control_allow_credentials = True
        response.access_control_max_age = 3600  # Else each keystroke's search would ask first.
    return response


@blueprint.after_app_request
def allow_any_site(response: Response) -> Response:
    """A page that is not listed may load the dialog, and learn why it is refused."""
    if request.endpoint in ("static", "api.check_origin"):
        response.access_control_allow_origin = "*"
    return response


@blueprint.get("/origin")
def check_origin() -> Response:
    return json_response({"allowed": True})


@blueprint.get("/openapi.json")
def description() -> Response:
    from striver.web.openapi import describe

    needs_login = current_site().settings.login.required
    return json_response(describe(current_app.url_map, request.script_root, needs_login))


@blueprint.get("/search")
@in_turn()
def search() -> Response:
    refuse_unknown_parameters(SearchParameters.names())
    asked = requested_search(pending=flag_argument("typing"))
    if flag_argument("log", default=True) and not asked.is_empty:
        asked = by_visitor(asked, text_argument("visitor"))
    listed = current_site().searcher.serve(asked)
    results, token = respond(listed), pending_token(listed)
    g.results = results if asked.visitor and not asked.pending else None
    query = results.corrected or results.query
    click_url = click_links(listed.pending or results.impression, token, query=query)
    body = results.to_json(click_url, text_links(listed, results))
    return give_cookie(json_response(body | {"pending": token} if asked.pending else body))


@blueprint.get("/document")
@in_turn()
def document() -> Response:
    refuse_unknown_parameters(TextParameters.names())
    key, id, collection = (request.args.get(name, "") for name in ("key", "id", "collection"))
    if bool(key) == bool(id) or (key and collection):
        raise StriverError("Give either `key`, or `id` with any `collection`.")
    visible = VisibleDocuments(current_site().searcher, caller().principals)
    if key:
        shown = visible.by_key(key, granted_copy(key, request.args.get("grant", "")))
    else:
        shown = visible.by_id(id, collection or None)
    part = shown.part(
        optional_number("offset"),
        number_argument("limit", PART_CHARACTERS),
        optional_number("passage"),
        flag_argument("subsections"),
    )
    return json_response(shown.to_json(part))


@blueprint.get("/fields")
@in_turn()
def fields() -> Response:
    return json_response({"fields": current_site().searcher.fields(caller().principals)})


@blueprint.post("/impression")
@in_turn()
def impression() -> Response:
    match json_body():
        case {"pending": str(token)}:
            return json_response({"impression": log_pending(token)})
    raise StriverError('Send JSON with the "pending" of a search that had typing=true.')


@blueprint.post("/click")
def click() -> Response:
    match json_body():
        case {"impression": str(impression), "id": str() | int() as result}:
            impression = clean_text(impression)
        case {"pending": str(token), "id": str() | int() as result}:
            with in_turn():
                impression = log_pending(token)
        case _:
            raise StriverError('Send JSON with the search\'s "impression" and the result\'s "id".')
    # Else whoever was passed an impression's id could ask which restricted results it had.
    principals = None if caller().may("relay") else caller().principals
    store_click(impression, str(result), principals)
    return json_response({"stored": True})


@blueprint.errorhandler(NotShown)
def not_shown(error: NotShown) -> Response:
    return json_response({"error": str(error)}, 404)


def json_body() -> object:
    """Whatever its content type: a browser's beacon sends text/plain."""
    try:
        return orjson.loads(request.get_data())
    except orjson.JSONDecodeError:
        return None
