"""Finds out who is calling: from a bearer token, a login proxy's headers or the login cookie."""

import ipaddress
from contextlib import suppress

from flask import g, request
from werkzeug.exceptions import TooManyRequests

from striver.core.errors import BadCredentials, StriverError
from striver.core.login_settings import LoginSettings
from striver.core.principals import ROLES, Role
from striver.core.tokens import NamedUser, is_token, named_user, read_token
from striver.store.api_keys import is_api_key
from striver.web.context import current_site
from striver.web.identity import Caller, require
from striver.web.signin import bearer_token, is_operator, sent_secret

TOKEN_COOKIE = "striver_token"
_SEARCH: frozenset[Role] = frozenset(["search"])
# These show no document, or ask for the operator's secret themselves.
_OPEN_BLUEPRINTS = ("health", "signin", "operator", "curating", "interests", "login")
_OPEN_ENDPOINTS = ("static", "discovery.robots", "api.check_origin")


def authenticate() -> None:
    """A `before_request` hook. Bad credentials are refused, never taken for none."""
    is_open = request.blueprint in _OPEN_BLUEPRINTS or request.endpoint in _OPEN_ENDPOINTS
    # A browser sends no credentials when it asks whether it may send them.
    if is_open or request.method == "OPTIONS":
        return
    login = current_site().settings.login
    anyones = frozenset[Role]() if login.required else _SEARCH
    if request.blueprint in ("clicks", "interactions"):
        # A click link leads only to the address that it holds, and a front end's links have no
        # token. Who follows it matters only to the log.
        with suppress(StriverError, TooManyRequests):
            g.caller = _known_caller(login, anyones) or Caller()
        return
    g.caller = found = _known_caller(login, anyones) or Caller(roles=anyones)
    if found.is_known:
        g.private = True
    # Views that write ask for their role, so that a key for writing needs none for searching.
    if not (found.may("write") and request.method not in ("GET", "HEAD")):
        require("search")


def _known_caller(login: LoginSettings, anyones: frozenset[Role]) -> Caller | None:
    site, proxied = current_site(), _proxys_user(login)
    if (bearer := _feed_password() or bearer_token()) is not None:
        try:
            return _bearer(bearer, anyones)
        except (BadCredentials, TooManyRequests):
            # A login proxy may pass on a token of its own beside the user's name.
            if not proxied or is_api_key(bearer):
                raise
    if proxied:
        return _searcher(proxied)
    if token := request.cookies.get(TOKEN_COOKIE):
        return _searcher(read_token(site.secrets.token, token))
    # A browser sends the operator's cookie by itself, so that must not be enough to write.
    return Caller(roles=_SEARCH, is_known=True) if login.required and is_operator() else None


def _feed_password() -> str | None:
    """Feed readers can send nothing but a password. Any other may be a login proxy's."""
    sent = request.authorization if request.blueprint == "atom" else None
    password = (sent.password or "").strip() if sent and sent.type == "basic" else ""
    return password if is_token(password) or is_api_key(password) else None


def _bearer(bearer: str, anyones: frozenset[Role]) -> Caller:
    site = current_site()
    if is_token(bearer):
        return _searcher(read_token(site.secrets.token, bearer))
    if is_api_key(bearer):
        with site.searcher.breaker:
            key = site.store.api_keys.find(bearer)
        if key is None:
            raise BadCredentials("The key has been revoked, or is not one of this site's.")
        roles = anyones.union(key.roles, _SEARCH if "relay" in key.roles else ())
        return Caller(roles=roles, is_known=True)
    if sent_secret():
        return Caller(roles=frozenset(ROLES), is_known=True)
    raise BadCredentials(
        "The bearer token is none of this site's tokens or keys. If it is a login proxy's, "
        "name that proxy in `[login]`, or have it remove the Authorization header."
    )


def _searcher(user: NamedUser) -> Caller:
    return Caller(user.name, user.principals, _SEARCH, is_known=True)


def _proxys_user(login: LoginSettings) -> NamedUser | None:
    if not (name := _header(login.user_header)):
        return None
    # The connection's own address, since X-Forwarded-For is only another header.
    environ = request.environ.get("werkzeug.proxy_fix.orig", request.environ)
    address = ipaddress.ip_address(environ.get("REMOTE_ADDR") or "::")
    address = getattr(address, "ipv4_mapped", None) or address
    if not any(address in network for network in login.proxy_addresses):
        raise BadCredentials(
            f"{login.user_header} came from {address}, which is not in `login.proxy_addresses`."
        )
    return named_user(name, _header(login.groups_header).split(login.group_separator))


def _header(name: str | None) -> str:
    """WSGI reads a header's bytes as Latin-1, but proxies write names in UTF-8."""
    try:
        return request.headers.get(name, "").encode("latin-1").decode().strip() if name else ""
    except UnicodeError:
        raise BadCredentials(f"The header {name} is not in UTF-8.") from None
