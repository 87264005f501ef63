"""Who is asking: a visitor's name for the log, and whether they are a person."""

import ipaddress
import re
import secrets
from dataclasses import replace
from datetime import timedelta
from functools import lru_cache
from typing import Any

from flask import Response, g, request

from striver.core.errors import StriverError
from striver.core.networks import network_label, period_at
from striver.serving.request import SearchRequest
from striver.web.context import current_site, text_argument
from striver.web.identity import caller
from striver.web.parameters import MAX_VISITOR

COOKIE = "striver_visitor"
COOKIE_LIFE = timedelta(days=180)
_KEPT_ADDRESSES = 256
_PREFIX_BITS = {4: 24, 6: 48}
# HTTP libraries and headless browsers are absent on purpose: front ends relay people with them.
_CRAWLER = re.compile(
    r"(?<!cu)bot\b|bot[/_-]|crawl|spider|slurp|preview|externalhit|^whatsapp|embedly|scrapy"
    r"|linkchecker|mediapartners|googleother|inspectiontool|ia_archiver|pingdom|ms-office",
    re.IGNORECASE,
)
_PURPOSE_HEADERS = ("HTTP_SEC_PURPOSE", "HTTP_PURPOSE", "HTTP_X_PURPOSE", "HTTP_X_MOZ")


def automation() -> str | None:
    """Why this request is no person's choice, if it is not."""
    if request.method == "HEAD":
        return "HEAD request"
    environ = request.environ
    purposes = " ".join([environ.get(name, "") for name in _PURPOSE_HEADERS]).lower()
    if "prefetch" in purposes or "preview" in purposes:
        return "prefetch"
    return "robot" if _CRAWLER.search(environ.get("HTTP_USER_AGENT", "")) else None


def by_visitor(search: SearchRequest, name: str = "") -> SearchRequest:
    """The search as made by the signed-in user, else the named visitor, else the cookie's."""
    if len(name) > MAX_VISITOR:
        raise StriverError(f"`visitor` is longer than {MAX_VISITOR} characters.")
    name = name or request.cookies.get(COOKIE, "")
    keys, user = current_site().secrets, caller().user
    visitor = keys.user_pseudonym(user) if user else keys.pseudonym(name or _new_name())
    source = visitor if user or caller().may("relay") else _network() or visitor
    digest = keys.sign("network", period_at(search.time), source)[:12]
    return replace(
        search,
        visitor=visitor,
        network=network_label(search.time, digest),
        first=not (user or name),
        impression=text_argument("impression") or None,
        # A browser may load a page ahead of time and then show it, so only its clicks tell.
        robot=automation() not in (None, "prefetch"),
    )


def give_cookie(response: Response) -> Response:
    """Name a new visitor, so that their next request is known as theirs."""
    if not request.args.get("visitor") and COOKIE not in request.cookies:
        response.set_cookie(COOKIE, _new_name(), COOKIE_LIFE, **cookie_options())
    return response


def cookie_options() -> dict[str, Any]:
    path = request.script_root or "/"
    return {"path": path, "secure": request.is_secure, "httponly": True, "samesite": "Lax"}


def _network() -> str | None:
    """The prefix of the client's address; None where the settings vouch for its visitors."""
    address, trusted = _address(request.remote_addr or ""), current_site().settings.trusted_networks
    if address is None:
        return "unknown"
    if trusted and any(address in network for network in trusted):
        return None
    return address.packed[: _PREFIX_BITS[address.version] // 8].hex()


@lru_cache(_KEPT_ADDRESSES)
def _address(written: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    # Some proxies add the port, which a client can vary at will.
    if with_port := re.fullmatch(r"\[(.+)\](?::\d+)?|([\d.]+):\d+", written):
        written = with_port[1] or with_port[2]
    try:
        address = ipaddress.ip_address(written)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _new_name() -> str:
    return str(g.setdefault("new_visitor", secrets.token_urlsafe(16)))
