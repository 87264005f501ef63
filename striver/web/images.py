"""The grid of pictures, its route in the API, and the thumbnails."""

from collections.abc import Callable
from dataclasses import replace

from flask import Blueprint, Response, render_template, request

from striver.serving.images.picture_results import GRID_SIZE, OPENED, Picture, PictureResults
from striver.serving.request import SearchRequest, Window
from striver.web import api
from striver.web.context import (
    current_site,
    flag_argument,
    number_argument,
    refuse_unknown_parameters,
    text_argument,
    unknown_parameters,
)
from striver.web.documents import place_arguments, thumbnail_url
from striver.web.escaping import quoted
from striver.web.identity import caller
from striver.web.interaction_links import asker, interaction_link
from striver.web.parameters import PictureParameters
from striver.web.search_queue import in_turn
from striver.web.visitors import give_cookie

blueprint = Blueprint("images", __name__)


@blueprint.get("/images")
@in_turn()
def grid() -> Response:
    asked = _requested()
    results = current_site().pictures.serve(
        replace(asked, window=Window(asked.window.page, GRID_SIZE))
    )
    page = render_template(
        "images.html",
        results=results,
        verbatim="true" if asked.verbatim else None,
        click_url=_click_links(results),
        thumbnail_url=thumbnail_url,
        unknown_parameters=unknown_parameters(("q", "page", "verbatim"))[:3],
    )
    return give_cookie(Response(page))


@api.blueprint.get("/images")
@in_turn()
def images() -> Response:
    refuse_unknown_parameters(PictureParameters.names())
    results, visitor = current_site().pictures.serve(_requested()), text_argument("visitor")
    click_url = _click_links(results, asker(visitor) if visitor else None)
    return api.json_response(results.to_json(thumbnail_url, click_url))


@blueprint.get("/thumbnail")
def thumbnail() -> Response:
    """A browser must ask each time, so that a picture goes when its document does."""
    pictures, key = current_site().pictures, text_argument("key")
    pictures.require_visible(key, caller().principals)
    is_held = request.if_none_match.contains(tag := key.removeprefix("/"))
    response = (
        Response(status=304) if is_held else Response(pictures.webp(key), mimetype="image/webp")
    )
    response.set_etag(tag)
    return response


def _requested() -> SearchRequest:
    return SearchRequest(
        text_argument("q"),
        window=Window(number_argument("page", 1), number_argument("size", GRID_SIZE)),
        verbatim=flag_argument("verbatim"),
        principals=caller().principals,
    )


def _click_links(
    results: PictureResults, by: SearchRequest | None = None
) -> Callable[[Picture], str]:
    """Without a URL, a picture opens its document's page or, if it is loose, its thumbnail."""
    arguments_of = place_arguments(results.searched)

    def link(picture: Picture) -> str:
        detail = {"rank": picture.rank, "picture": picture.key}
        # Relative, since a path from the root would be taken for one of the embedding site.
        own = None if picture.document else f"thumbnail?key={quoted(picture.key)}"
        target = picture.link or own
        key = picture.key if target else picture.document or ""
        url = interaction_link(OPENED, key, target, query=results.searched, detail=detail, by=by)
        return url if target else f"{url}{arguments_of(picture.place)}&picture={picture.key}"

    return link
