"""Template filters."""

from collections.abc import Callable
from urllib.parse import unquote

from markupsafe import Markup, escape

from striver.core.documents import Marked, Place
from striver.core.fields import field_text, whole_field_text
from striver.core.keys import safe_url
from striver.core.times import moment


def marked(text: Marked) -> Markup:
    """The text, escaped, with its matches in <mark>."""
    parts, done, whole = [], 0, text.text
    is_plain = escape(whole) == whole
    shown: Callable[[str], str] = str if is_plain else escape
    for start, end in text.marks:
        parts += [shown(whole[done:start]), "<mark>", shown(whole[start:end]), "</mark>"]
        done = end
    return Markup("".join([*parts, shown(whole[done:])]))


def address(url: str | None) -> str:
    """A URL as a result shows it; empty if it is not one that a page may link to."""
    return unquote((safe_url(url) or "").removeprefix("https://").removeprefix("http://"))


def trail(place: Place, most: int = 3) -> str:
    """A place's last few headings, after its page's number if it has one."""
    page = [f"Page {place.page}"] if place.page else []
    return " › ".join([*page, *place.breadcrumb[-most:]])


FILTERS = {
    each.__name__: each
    for each in (marked, address, trail, moment, safe_url, field_text, whole_field_text)
}
