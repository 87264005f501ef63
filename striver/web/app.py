"""The Flask application: routes, error pages and the headers of every response."""

import base64
import hashlib
from importlib import import_module

from flask import Flask, Response, g, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug import exceptions
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.routing import BaseConverter

from striver.core import assets
from striver.core.errors import (
    BadCredentials,
    BlocksUnknown,
    EngineUnavailable,
    NoSuchDocument,
    StoreUnavailable,
    StriverError,
)
from striver.core.kernels import load_kernels
from striver.site import Site
from striver.web import (
    answers,
    api,
    atom,
    clicks,
    curating,
    discovery,
    display,
    documents,
    extracting,
    feeds,
    fixing,
    forms,
    health,
    images,
    interaction_links,
    interests,
    login,
    news,
    operator,
    pages,
    related,
    signin,
    writing,
)
from striver.web.authentication import authenticate
from striver.web.framework import Application
from striver.web.limits import MAX_BODY_BYTES, RateLimit
from striver.web.metric_files import MetricFiles
from striver.web.monitoring import Monitor
from striver.web.proxies import ForwardedHeaders
from striver.web.search_queue import queue_searches
from striver.web.throttle import GuessThrottle

_VIEWS = (
    pages,
    documents,
    clicks,
    interaction_links,
    api,
    answers,
    related,
    news,
    feeds,
    atom,
    discovery,
    health,
    images,
    login,
    signin,
    operator,
    curating,
    fixing,
    extracting,
    interests,
    writing,
)


def create_app(
    site: Site, *, log_queries: bool = False, metric_files: MetricFiles | None = None
) -> Flask:
    """The WSGI application of a site."""
    settings = site.settings
    load_serving_kernels(has_news=settings.news, extracts=bool(settings.extract))
    app = Application(__name__, template_folder=assets.TEMPLATES, static_folder=assets.STATIC)
    app.extensions["striver"] = site
    app.extensions["throttle"] = GuessThrottle()
    app.config.update(
        # Changing either secret signs the operator out.
        SECRET_KEY=site.secrets.sign("session", site.secrets.operator),
        SESSION_COOKIE_NAME="striver_operator",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=signin.SESSION_SECONDS,
        MAX_CONTENT_LENGTH=MAX_BODY_BYTES,
        SEND_FILE_MAX_AGE_DEFAULT=3600,
    )
    theme = f":root{{--brand:{settings.colour}}}"
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals.update(settings=settings, theme=theme, is_operator=signin.is_operator)
    if settings.demo:
        from striver.admin.demo_collection import LABEL_NOTE

        app.jinja_env.globals["demo_labels"] = LABEL_NOTE
    app.jinja_env.globals["has_pictures"] = site.has_pictures
    app.jinja_env.globals.update(forms.TEMPLATE_GLOBALS)
    app.jinja_env.filters.update(display.FILTERS)
    app.url_map.converters["any_text"] = _AnyText
    for module in _VIEWS:
        app.register_blueprint(module.blueprint)
    if site.store.database.file and not settings.engines:
        queue_searches(app)
    Monitor(app, log_queries, metric_files)
    app.before_request(RateLimit(settings.requests_per_minute))
    app.before_request(authenticate)
    if any(engine.kind == "striver" for engine in settings.engines.values()):
        from striver.web.peers import stop_loops

        app.before_request(stop_loops)
    app.after_request(_SafeHeaders(theme))
    app.register_error_handler(exceptions.HTTPException, _error_page)
    app.register_error_handler(StriverError, _refusal)
    if proxies := settings.proxies:
        app.wsgi_app = ForwardedHeaders(app.wsgi_app, proxies)  # type: ignore[method-assign]
    return app


def load_serving_kernels(*, has_news: bool = True, extracts: bool = True) -> None:
    """With those of the modules that a request would import, for the panels and for writes."""
    for module in (
        "striver.serving.topics",
        "striver.indexing.whoosh_postings",
        "striver.mining.classify.dual_descent",
        *(["striver.mining.streams.assignment"] if has_news else []),
        *(["striver.mining.extract.marginals"] if extracts else []),
    ):
        import_module(module)
    load_kernels()


class _AnyText(BaseConverter):
    """A document's id may have slashes anywhere, which `path` does not allow."""

    regex = r"[\s\S]+"
    part_isolating = False
    weight = 200


class _SafeHeaders:
    def __init__(self, inline_style: str) -> None:
        digest = base64.b64encode(hashlib.sha256(inline_style.encode()).digest()).decode()
        self._headers = {
            "Content-Security-Policy": (
                f"default-src 'none'; style-src 'self' 'sha256-{digest}'; script-src 'self'; "
                "connect-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
                "frame-ancestors 'none'"
            ),
            "X-Content-Type-Options": "nosniff",
            # The site that a result leads to is not told the query.
            "Referrer-Policy": "same-origin",
        }

    def __call__(self, response: Response) -> Response:
        headers = response.headers
        if "Cache-Control" not in headers:
            headers.add("Cache-Control", "no-store" if g.get("private") else "private, no-cache")
        for name, value in self._headers.items():
            headers.add(name, value)
        return response


def _refusal(error: StriverError) -> ResponseReturnValue:
    if back_to_form := forms.refuse(error):
        return back_to_form
    if isinstance(error, StoreUnavailable):
        # Its own message may name the database's host.
        message = "The database is unavailable, and nothing was stored. Try again shortly."
        if isinstance(error, BlocksUnknown):
            message = error.EXPLANATION
        return _error_page(exceptions.ServiceUnavailable(message, retry_after=2))
    if isinstance(error, EngineUnavailable):
        return _error_page(exceptions.ServiceUnavailable(str(error), retry_after=2))
    if isinstance(error, NoSuchDocument):
        return _error_page(exceptions.NotFound(str(error)))
    if isinstance(error, BadCredentials):
        if not request.path.startswith("/api/"):
            return login.login_page(error)
        challenge = WWWAuthenticate("bearer")
        return _error_page(exceptions.Unauthorized(str(error), www_authenticate=challenge))
    return _error_page(exceptions.BadRequest(str(error)))


def _error_page(error: exceptions.HTTPException) -> Response:
    status = error.code or 500
    if request.path.startswith("/api/"):
        response = api.json_response({"error": error.description}, status)
    else:
        response = Response(render_template("error.html", error=error), status)
    response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
    return response
