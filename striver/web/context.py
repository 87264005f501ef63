"""What every view needs: the site, and the request's parameters."""

from flask import current_app, request

from striver.errors import StriverError
from striver.records import PAGE_SIZE
from striver.retrieval import Query, clean_text
from striver.site import Site
from striver.visits import Window

MAX_LIKED = 20


def current_site() -> Site:
    site: Site = current_app.extensions["striver"]
    return site


def text_argument(name: str) -> str:
    """A parameter of the URL or the form, on one line; empty if absent."""
    return clean_text(request.values.get(name, ""))


def number_argument(name: str, default: int) -> int:
    try:
        return int(request.values.get(name) or default)
    except ValueError:
        raise StriverError(f"`{name}` must be a whole number.") from None


def requested_query() -> Query:
    like = list(dict.fromkeys(map(clean_text, request.args.getlist("like"))))
    if len(like) > MAX_LIKED:
        raise StriverError(f"Mark at most {MAX_LIKED} results.")
    return current_site().retriever.query(request.args.get("q", ""), like=like)


def requested_window() -> Window:
    return Window(number_argument("page", 1), number_argument("size", PAGE_SIZE))
