"""The page "What's new"."""

from typing import TYPE_CHECKING

from flask import Blueprint, abort, render_template, request, url_for

from striver.core.keys import safe_url
from striver.serving.news.site_news import NEWS_IS_OFF
from striver.web.context import callers_mask, current_site, number_argument
from striver.web.document_body import PLACE_ID
from striver.web.visitors import give_cookie

if TYPE_CHECKING:
    from striver.serving.news.user_views import NewsItem, NewsSummary

blueprint = Blueprint("news", __name__)
blueprint.after_request(give_cookie)

_TOPICS_A_PAGE, _ITEMS_A_TOPIC = 20, 3


@blueprint.before_request
def require_news() -> None:
    if not current_site().settings.news:
        abort(404, NEWS_IS_OFF)


@blueprint.get("/news")
def page() -> str:
    """All topics or, with `topic`, the whole of the one that has the document with that key."""
    view, number = current_site().news.view(callers_mask()), max(number_argument("page", 1), 1)
    topics, size = list(view.topics.values()), _TOPICS_A_PAGE
    if key := request.args.get("topic"):
        topics = [each for each in topics if any(item.key == key for item in each.items)]
        if not topics:
            abort(404, "That document is not in the news.")
    return render_template(
        "news.html",
        topics=topics[(number - 1) * size : number * size],
        has_more=len(topics) > number * size,
        number=number,
        shown=None if key else _ITEMS_A_TOPIC,
        view=view,
        link=direct_link,
    )


def direct_link(item: "NewsItem", summary: "NewsSummary") -> str:
    passage = summary.place.passage or None
    return safe_url(summary.place.link_in(summary.url)) or url_for(
        "documents.show", key=item.key, passage=passage, _anchor=PLACE_ID if passage else None
    )
