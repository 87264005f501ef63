"""The pages on which visitors make, read and end their feeds."""

import time
from functools import partial
from typing import TYPE_CHECKING

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from striver.core.keys import safe_url
from striver.core.signing import is_user_pseudonym
from striver.serving.request import SearchRequest
from striver.store.subscriptions import (
    IDLE_DAYS,
    OPENED,
    UNFETCHED_DAYS,
    Subscription,
    TooManyFeeds,
)
from striver.text.syntax import clean_text
from striver.web.context import current_site, text_argument
from striver.web.documents import place_arguments
from striver.web.identity import caller
from striver.web.interaction_links import asker, interaction_link
from striver.web.news import require_news
from striver.web.visitors import automation, give_cookie

if TYPE_CHECKING:
    from striver.serving.news.following import Feeds
    from striver.serving.news.user_views import NewsItem, NewsSummary

blueprint = Blueprint("feeds", __name__)
blueprint.before_request(require_news)
blueprint.after_request(give_cookie)

MOST_ENTRIES = 100


@blueprint.before_request
def refuse_others_posts() -> None:
    if request.method == "POST":
        is_ours = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
        if not is_ours or automation():
            abort(403, "Feeds are made and ended by people, on this site's own pages.")


@blueprint.get("/feeds")
def own_feeds() -> str:
    own = current_site().store.subscriptions.all(asker().visitor)
    feeds = feeds_seen_with(caller().principals)
    return render_template("feeds.html", feeds=[(it, feeds.name(it.interest)) for it in own])


@blueprint.post("/feeds")
def follow() -> ResponseReturnValue:
    filters, names = (
        tuple(dict.fromkeys(filter(None, map(clean_text, request.form.getlist(name)))))
        for name in ("filter", "key")
    )
    feeds, who = feeds_seen_with(caller().principals), asker()
    interest = feeds.interest(text_argument("q"), filters, names)
    try:
        made = feeds.subscriptions.add(who.visitor, who.network, interest, time.time())
    except TooManyFeeds as error:
        abort(429, str(error))
    return redirect(url_for(".feed", id=made.id), 303)


@blueprint.get("/feed")
def feed() -> str:
    subscription = requested_subscription()
    feeds = feeds_of(subscription)
    followed = feeds.followed(subscription)
    return render_template(
        "feed.html",
        subscription=subscription,
        name=feeds.name(subscription.interest),
        followed=followed,
        items=followed.items[:MOST_ENTRIES],
        view=followed.view,
        link=partial(learning_link, subscription),
        is_users=is_user_pseudonym(subscription.visitor),
        days=(UNFETCHED_DAYS, IDLE_DAYS),
    )


@blueprint.post("/feed/reset")
def reset() -> ResponseReturnValue:
    subscription = requested_subscription()
    current_site().store.subscriptions.forget_opened(subscription)
    return redirect(url_for(".feed", id=subscription.id), 303)


@blueprint.post("/feed/end")
def end() -> ResponseReturnValue:
    current_site().store.subscriptions.revoke(text_argument("id"))
    return redirect(url_for(".own_feeds"), 303)


def requested_subscription() -> Subscription:
    found = current_site().store.subscriptions.find(text_argument("id"))
    return found or abort(410, "This feed has ended, or its address is incomplete.")


def feeds_of(subscription: Subscription) -> "Feeds":
    """Restricted documents are shown only to a request that proves anew to be the owner's."""
    user = caller().user
    is_owner = user and current_site().secrets.user_pseudonym(user) == subscription.visitor
    return feeds_seen_with(caller().principals if is_owner else ())


def feeds_seen_with(principals: tuple[str, ...]) -> "Feeds":
    from striver.serving.news.following import Feeds

    site = current_site()
    return Feeds(site.searcher, site.news, site.store.subscriptions, principals)


def learning_link(subscription: Subscription, item: "NewsItem", summary: "NewsSummary") -> str:
    """Opening it teaches the feed, in whichever browser."""
    target = safe_url(summary.place.link_in(summary.url))
    owner = SearchRequest("", subscription.visitor)
    link = interaction_link(OPENED, item.key, target, detail=subscription.detail, by=owner)
    return link if target else link + place_arguments("")(summary.place)
