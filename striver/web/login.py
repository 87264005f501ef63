"""Moves a searcher's token into a cookie, since a browser adds no header to a link."""

from urllib.parse import quote

from flask import Blueprint, Response, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from striver.core.errors import BadCredentials
from striver.core.tokens import read_token
from striver.web.authentication import TOKEN_COOKIE
from striver.web.context import current_site
from striver.web.identity import caller
from striver.web.signin import local_path, this_page
from striver.web.visitors import cookie_options

blueprint = Blueprint("login", __name__)
blueprint.add_app_template_global(caller)

MAX_COOKIE_TOKEN = 4000  # Browsers drop a cookie of over 4,096 bytes, without a word.


@blueprint.route("/login", methods=["GET", "POST"])
def log_in() -> ResponseReturnValue:
    """From any page: under a strict referrer policy, a browser does not say which it was."""
    g.private = True
    if not (token := request.values.get("token", "").strip()):
        raise BadCredentials("Sign in to search as yourself.")
    read_token(current_site().secrets.token, token)
    if len(token) > MAX_COOKIE_TOKEN:
        abort(
            400,
            f"A browser keeps no token of over {MAX_COOKIE_TOKEN:,} characters. The site's "
            "operator must leave out the groups that no document names.",
        )
    response = redirect(_next_page(), 303)
    # It outlasts its token, so that the user is told, and not shown less in silence.
    response.set_cookie(TOKEN_COOKIE, token, **cookie_options())
    return response


@blueprint.post("/logout")
def log_out() -> ResponseReturnValue:
    response = redirect(url_for("pages.home"), 303)
    response.delete_cookie(TOKEN_COOKIE, **cookie_options())
    return response


@blueprint.app_template_global()
def has_token_cookie() -> bool:
    return TOKEN_COOKIE in request.cookies


@blueprint.app_template_global()
def login_url() -> str | None:
    """The site's own login page, told where to come back to."""
    if not (url := current_site().settings.login.url):
        return None
    return f"{url}{'&' if '?' in url else '?'}next={quote(_next_page())}"


def login_page(error: BadCredentials) -> Response:
    page = render_template("login.html", problem=str(error), next=_next_page())
    return Response(page, 401, {"WWW-Authenticate": "Bearer"})


def _next_page() -> str:
    page = request.values.get("next", "") if request.blueprint == "login" else this_page()
    return local_path(page) or url_for("pages.home")
