"""What every view needs: the site, and the request's parameters."""

import difflib
import re
from collections.abc import Collection

from flask import current_app, g, request

from striver.core.errors import StriverError
from striver.core.records import PAGE_SIZE
from striver.retrieval.mask import Mask
from striver.serving.request import SearchRequest, Window
from striver.site import Site
from striver.text.syntax import clean_text
from striver.web.identity import caller

_LONGEST_NUMBER = 18
# jQuery's cache buster, and the tracking that mailers and social sites append to links.
_ADDED_BY_OTHERS = re.compile(r"_|utm_\w+|\w*clid|mc_[ce]id|_ga|_gl")


def current_site() -> Site:
    site: Site = current_app.extensions["striver"]
    return site


def callers_mask() -> Mask:
    return current_site().searcher.visible(caller().principals)


def _argument(name: str) -> str:
    # Werkzeug makes an exception for each absent name, and a search asks for a dozen.
    if (first_values := g.get("first_values")) is None:
        sent = request.args if request.method == "GET" else request.values
        first_values = g.first_values = sent.to_dict()
    return str(first_values.get(name, ""))


def text_argument(name: str) -> str:
    """A parameter of the URL or the form, on one line; empty if absent."""
    return (text := _argument(name)) and clean_text(text)


def list_argument(name: str) -> tuple[str, ...]:
    """The values of a parameter that may be repeated, without empty ones and repeats."""
    values = request.args.getlist(name)
    return tuple(dict.fromkeys(filter(None, map(clean_text, values)))) if values else ()


def unknown_parameters(known: Collection[str]) -> list[str]:
    """A sentence for each unknown parameter of the URL, with the one that may be meant."""
    sentences = []
    for name in request.args:
        if name not in known and not _ADDED_BY_OTHERS.fullmatch(name):
            close = difflib.get_close_matches(name.lower(), known, 1)
            fix = f" Write `{close[0]}`." if close else ""
            sentences.append(f"There is no parameter `{clean_text(name)[:60]}`.{fix}")
    return sentences


def refuse_unknown_parameters(known: Collection[str]) -> None:
    if unknown := unknown_parameters(known):
        raise StriverError(" ".join(unknown[:3]))


def optional_number(name: str) -> int | None:
    return number_argument(name, 0) if _argument(name).strip() else None


def number_argument(name: str, default: int) -> int:
    text = _argument(name).strip() or str(default)
    if not text.isdecimal() or len(text) > _LONGEST_NUMBER:
        raise StriverError(f"`{name}` must be a whole number, and not a huge one.")
    return int(text)


def flag_argument(name: str, default: bool = False) -> bool:
    text = text_argument(name).lower()
    if text not in ("", "true", "1", "yes", "false", "0", "no"):
        raise StriverError(f"`{name}` must be true or false.")
    return text in ("true", "1", "yes") if text else default


def embedding_origin() -> str:
    """The listed origin of the page that the visitor searches from; empty on Striver's own."""
    if not (listed := current_site().settings.origins):
        return ""
    origin = request.origin or request.args.get("origin", "")
    return origin if origin in listed else ""


def requested_search(pending: bool = False) -> SearchRequest:
    """The request's query, marked results and page, as a search that is not logged."""
    sorts = list_argument("sort")
    if len(sorts) > 1:
        raise StriverError("`sort` takes one field.")
    window = Window(number_argument("page", 1), number_argument("size", PAGE_SIZE))
    text = request.args.get("q", "")
    # After a space, the last word is finished.
    typing = flag_argument("typing") and not text[-1:].isspace()
    return SearchRequest(
        clean_text(text),
        window=window,
        like=list_argument("like"),
        filters=list_argument("filter"),
        sort="".join(sorts),
        facets=list_argument("facet"),
        principals=caller().principals,
        typing=typing,
        pending=pending,
        verbatim=flag_argument("verbatim"),
        follows_redirect=flag_argument("redirect"),
        predicted=flag_argument("predicted"),
    )
