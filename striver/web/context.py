"""What every view needs: the site, and the request's parameters."""

from flask import current_app, request

from striver.core.errors import StriverError
from striver.core.records import PAGE_SIZE
from striver.serving.request import SearchRequest, Window
from striver.site import Site
from striver.text.syntax import clean_text
from striver.web.identity import caller

_LONGEST_NUMBER = 18


def current_site() -> Site:
    site: Site = current_app.extensions["striver"]
    return site


def text_argument(name: str) -> str:
    """A parameter of the URL or the form, on one line; empty if absent."""
    return clean_text(request.values.get(name, ""))


def number_argument(name: str, default: int) -> int:
    text = request.values.get(name, "").strip() or str(default)
    if not text.isdecimal() or len(text) > _LONGEST_NUMBER:
        raise StriverError(f"`{name}` must be a whole number, and not a huge one.")
    return int(text)


def flag_argument(name: str) -> bool:
    text = text_argument(name).lower()
    if text not in ("", "true", "1", "yes", "false", "0", "no"):
        raise StriverError(f"`{name}` must be true or false.")
    return text in ("true", "1", "yes")


def embedding_origin() -> str:
    """The listed origin of the page that the visitor searches from; empty on Striver's own."""
    origin = request.origin or request.args.get("origin", "")
    return origin if origin in current_site().settings.origins else ""


def requested_search() -> SearchRequest:
    """The request's query, marked results and page, as a search that is not logged."""
    like = tuple(dict.fromkeys(map(clean_text, request.args.getlist("like"))))
    window = Window(number_argument("page", 1), number_argument("size", PAGE_SIZE))
    text = request.args.get("q", "")
    # After a space, the last word is finished.
    typing = flag_argument("typing") and not text[-1:].isspace()
    return SearchRequest(
        clean_text(text),
        window=window,
        like=like,
        principals=caller().principals,
        typing=typing,
        verbatim=flag_argument("verbatim"),
    )
