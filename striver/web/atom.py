"""The Atom feeds (RFC 4287): that of all news, and those that visitors made."""

import re
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from flask import Blueprint, Response, render_template, request, url_for

from striver.core.errors import BadCredentials, StoreUnavailable
from striver.web import feeds, news
from striver.web.context import callers_mask, current_site, flag_argument
from striver.web.identity import caller

if TYPE_CHECKING:
    from striver.serving.news.user_views import NewsItem, NewsSummary, NewsView

blueprint = Blueprint("atom", __name__)
blueprint.before_request(news.require_news)

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@blueprint.before_request
def ask_for_login() -> None:
    """Many readers send a password only once they have been asked for it."""
    if flag_argument("login") and not caller().user:
        raise BadCredentials("Give your token as the password, with any user name.")


@blueprint.errorhandler(BadCredentials)
def refused(error: BadCredentials) -> Response:
    challenge = {"WWW-Authenticate": 'Basic realm="feeds", charset="UTF-8"'}
    return Response(str(error), 401, challenge, "text/plain")


@blueprint.get("/news.atom")
def everything() -> Response:
    view = current_site().news.view(callers_mask())
    return _atom("What's new", url_for("news.page"), view, view.items, news.direct_link)


@blueprint.get("/feed.atom")
def followed() -> Response:
    subscription = feeds.requested_subscription()
    owners = feeds.feeds_of(subscription)
    found = owners.followed(subscription)
    with suppress(StoreUnavailable):
        owners.subscriptions.note_fetch(subscription, time.time())
    name, page = owners.name(subscription.interest), url_for("feeds.feed", id=subscription.id)
    link = partial(feeds.learning_link, subscription)
    return _atom(name, page, found.view, found.items, link, subscription.created)


def _atom(
    title: str,
    page: str,
    view: "NewsView",
    items: list["NewsItem"],
    link: Callable[["NewsItem", "NewsSummary"], str],
    created: float = 0,
) -> Response:
    """It has an ETag but no Last-Modified, since it also changes when an entry is withdrawn."""
    body = render_template(
        "feed.xml",
        title=title,
        page=page,
        updated=items[0].time if items else created,
        view=view,
        items=items[: feeds.MOST_ENTRIES],
        link=link,
        absolute=partial(urljoin, request.root_url),
        urn=lambda *parts: uuid.uuid5(uuid.NAMESPACE_URL, repr(parts)).urn,
        timestamp=lambda at: time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at)),
    )
    response = Response(_NOT_XML.sub(" ", body), mimetype="application/atom+xml")
    response.add_etag()
    response.make_conditional(request)
    return response
