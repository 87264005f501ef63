"""The page for a document that has no URL of its own."""

import posixpath
from collections.abc import Callable
from functools import cache, partial
from urllib.parse import unquote, urlencode, urlsplit

from flask import Blueprint, render_template, request, url_for

from striver.core.documents import Document, EngineCopy, Place
from striver.core.escaping import escaper
from striver.core.keys import safe_url
from striver.core.signing import same
from striver.indexing.reader import IndexReader
from striver.ingest.sources.page_documents import LINK_ENDINGS
from striver.serving.texts import VisibleDocuments
from striver.text.highlighting import Highlighter
from striver.text.syntax import parse
from striver.web.context import current_site, number_argument, text_argument
from striver.web.document_body import ID_PREFIX, PLACE_ID, render_body
from striver.web.identity import caller
from striver.web.visitors import give_cookie

blueprint = Blueprint("documents", __name__)
blueprint.after_request(give_cookie)

_in_query = escaper("", space="+")
_LONGEST_QUERY = 200  # It is in each link of a page of results.
_PLACE_ARGUMENTS = ("q", "passage", "words", "picture")


def place_arguments(query: str) -> Callable[[Place], str]:
    """Gives what a click link adds, so that `document_url` leads to a place."""
    start = f"&q={_in_query(query[:_LONGEST_QUERY])}" if query else ""

    def arguments(place: Place) -> str:
        if not (place.fragment or place.passage):
            return start
        words = place.fragment.partition(":~:text=")[2].partition(",")[0]
        words = words and f"&words={_in_query(unquote(words)[:_LONGEST_QUERY])}"
        return start + (f"&passage={place.passage}" if place.passage else "") + words

    return arguments


def thumbnail_url(key: str) -> str:
    return f"{url_for('images.thumbnail')}?key={_in_query(key)}"


def document_url(key: str) -> str:
    """The document's page, at the place that this request's arguments name."""
    place = {name: request.args[name] for name in _PLACE_ARGUMENTS if name in request.args}
    arguments = {"key": key, "s": current_site().secrets.sign("document", key), **place}
    anchor = f"#{PLACE_ID}" if place.keys() - {"q"} else ""
    return f"{url_for('documents.show')}?{urlencode(arguments, safe=':/')}{anchor}"


@blueprint.get("/document")
def show() -> str:
    """From the index or the document's engine. No file is read."""
    site, key = current_site(), request.args.get("key", "")
    visible = VisibleDocuments(site.searcher, caller().principals)
    is_signed = same(request.args.get("s", ""), site.secrets.sign("document", key))
    shown = visible.by_key(key, EngineCopy(*key.partition(":")[::2]) if is_signed else None)
    key, found, mask = shown.key, shown.document, visible.mask
    query = parse(text_argument("q"))
    highlighter = Highlighter(query, mask.reader.analyzer)
    link = cache(partial(_link, mask.reader, key.partition(":")[0], found))
    place = number_argument("passage", 0), text_argument("words")
    picture = text_argument("picture")
    return render_template(
        "document.html",
        document=found,
        key=key,
        fields=shown.fields,
        extracted=shown.extracted,
        query=query,
        title=highlighter.marked(found.title or found.id),
        body=render_body(found, highlighter, link, *place, picture and thumbnail_url(picture)),
        back=_results_url("images.grid" if picture else "pages.search", query.text),
    )


def _link(reader: IndexReader, collection: str, document: Document, address: str) -> str | None:
    """Where a link of the document leads. One to a file that is not there to be seen is none."""
    if address.startswith(("http://", "https://", "mailto:")):
        return address if address.startswith("mailto:") else safe_url(address)
    path, _, anchor = address.partition("#")
    anchor = anchor and f"#{ID_PREFIX}{anchor}"
    if not (path := unquote(path.partition("?")[0])):
        return anchor or None
    folder = document.id.partition("/")[0] if path[0] == "/" else posixpath.dirname(document.id)
    keys = [f"{collection}:{posixpath.normpath(f'{folder}/{path}')}{it}" for it in LINK_ENDINGS]
    key = next(filter(reader.find(keys).__contains__, keys), None)
    return key and url_for("documents.show", key=key) + anchor


def _results_url(endpoint: str, query: str) -> str | None:
    """The list that the visitor came from, with its page and filters; else the query's first."""
    path = url_for(endpoint)
    if (referrer := request.referrer or "").startswith(f"{request.host_url}{path[1:]}?"):
        return f"{path}?{urlsplit(referrer).query}"
    return url_for(endpoint, q=query) if query else None
