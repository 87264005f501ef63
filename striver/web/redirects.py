"""Sends a visitor straight to the page that the operator chose for their query."""

from urllib.parse import urlsplit

from flask import Response, render_template, request, url_for
from werkzeug.urls import iri_to_uri

from striver.core.keys import stable_number
from striver.web.context import embedding_origin
from striver.web.visitors import cookie_options

COOKIE = "striver_redirected"
RETURN_SECONDS = 120
"""Whoever repeats the search this soon did not want that page, and gets the results."""


def has_just_been_sent(query: str) -> bool:
    return COOKIE in request.cookies and request.cookies[COOKIE] == _mark(query)


def redirect_address(url: str) -> str:
    """A bare path is on the embedding site, as a result's is. No redirect leads to another."""
    parts = urlsplit(url)
    is_search = parts.path in (url_for("pages.search"), url_for("pages.home")) and parts.query
    if is_search and parts.netloc in ("", request.host):
        return parts._replace(query=f"{parts.query}&redirect=false").geturl()
    return url if parts.netloc else embedding_origin() + url


def send_on(url: str, query: str, results_url: str) -> Response:
    address = iri_to_uri(redirect_address(url))
    page = render_template("redirect.html", address=address, results_url=results_url)
    # The pages' `form-action` policy also stops a form's redirects to other hosts, but no refresh.
    if request.referrer or request.headers.get("Sec-Fetch-Site") == "same-origin":
        response = Response(page, headers={"Refresh": f"0; url={address}"})
    else:
        response = Response(page, 302, {"Location": address})
    response.set_cookie(COOKIE, _mark(query), RETURN_SECONDS, **cookie_options())
    return response


def _mark(query: str) -> str:
    """Too short to tell what was searched."""
    return f"{stable_number(query.casefold()) % 0x1000:x}"
