"""What browsers and crawlers ask a search site for."""

from flask import Blueprint, Response, render_template, request

from striver.web.api import json_response
from striver.web.context import callers_mask, current_site, text_argument

blueprint = Blueprint("discovery", __name__)
MAX_PREFIX = 200


@blueprint.get("/opensearch.xml")
def description() -> Response:
    body = render_template("opensearch.xml")
    return Response(body, mimetype="application/opensearchdescription+xml")


@blueprint.get("/suggest")
def suggest() -> Response:
    """Completions in the format of OpenSearch Suggestions 1.1."""
    site = current_site()
    prefix, has_engines = text_argument("q")[:MAX_PREFIX], bool(site.settings.engines)
    completions = site.completer.complete(prefix, callers_mask(), has_engines)
    # Browsers drop an answer that does not repeat exactly what they sent.
    body = [request.args.get("q", ""), completions]
    return json_response(body, mimetype="application/x-suggestions+json")


@blueprint.get("/robots.txt")
def robots() -> Response:
    paths = ("search", "click", "open?", "images?", "thumbnail?", "api/", "operator")
    rules = "".join(f"Disallow: {request.script_root}/{path}\n" for path in paths)
    return Response(f"User-agent: *\n{rules}", mimetype="text/plain")
