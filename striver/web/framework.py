"""Flask, without the work that it would repeat for each request to no effect."""

from collections.abc import Callable, MutableMapping
from typing import Any

from flask import Flask, Request, has_request_context, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask.templating import Environment

_KEPT_URLS = 256


class _Sessions(SecureCookieSessionInterface):
    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        """Making the signer is slow, and only the operator has a cookie for it."""
        if self.get_cookie_name(app) not in request.environ.get("HTTP_COOKIE", ""):
            return self.session_class()
        return super().open_session(app, request)

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure

    def get_cookie_path(self, app: Flask) -> str:
        return request.script_root or "/"


class _Templates(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja would chain the two, and go through the chain for each import and inclusion."""
        return {**self.globals, **(d or {})}


class Application(Flask):
    session_interface = _Sessions()
    jinja_environment = _Templates

    def __init__(self, import_name: str, **options: Any) -> None:
        super().__init__(import_name, **options)
        self._fixed_urls: dict[tuple[str, str, str | None], str] = {}

    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """No view or hook is a coroutine, so none needs inspecting."""
        return func

    def url_for(self, /, endpoint: str, **values: Any) -> str:
        """The paths of static files and of routes without parameters are built once."""
        given = {name for name, value in values.items() if value is not None}
        is_fixed = given == ({"filename"} if endpoint == "static" else set())
        if not (is_fixed and endpoint[0] != "." and has_request_context()):
            return super().url_for(endpoint, **values)
        key = request.script_root, endpoint, values.get("filename")
        if (url := self._fixed_urls.get(key)) is None:
            if len(self._fixed_urls) >= _KEPT_URLS:  # A proxy's header may name any root.
                self._fixed_urls.clear()
            url = self._fixed_urls[key] = super().url_for(endpoint, **values)
        return url
