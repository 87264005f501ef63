"""The pictures of an HTML page, and of what is rendered as one."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode
from xxhash import xxh3_128_hexdigest

from striver.core.documents import Figure
from striver.ingest.formats.directives import robot_rules
from striver.ingest.formats.html_boxes import ancestors
from striver.ingest.formats.html_content import is_description
from striver.ingest.formats.page import Page, one_line
from striver.ingest.limits import MAX_ID
from striver.ingest.pictures.figures import LONGEST_CAPTION, keeping_text, mark, placed
from striver.ingest.pictures.naming import is_picture_file

INLINE = re.compile(r"data:image/[\w.+-]+;base64,([A-Za-z0-9+/=]+)")

_MAY_SHOW = re.compile("<(?:img|object|embed)", re.IGNORECASE)
_BOX = re.compile(r"figure|float|thumb|caption|imageblock")
_CAPTIONS = "figcaption, [class*=caption], .title"
_DECORATIVE = "[role=presentation], [role=none], [aria-hidden=true], object img"
_LEVELS = 4
# Lazy loaders keep the address in an attribute of their own, and a placeholder in `src`.
_ADDRESSES = ("data-src", "data-lazy-src", "data-original", "src", "data")


@keeping_text
def with_html_figures(page: Page, source: str, read: Callable[[str], Page]) -> Page:
    """`read` is what made the page of the source."""
    rules = robot_rules(it for name in ("robots", "striver") for it in page.metadata.get(name, ()))
    if page.noindex or "noimageindex" in rules or not _MAY_SHOW.search(source):
        return page
    tree = LexborHTMLParser(source, scripting=True)
    decorative = {node.mem_id for node in tree.css(_DECORATIVE)}
    nodes = (it for it in tree.css("img, object, embed") if it.mem_id not in decorative)
    found = [(node, figure) for node in nodes if (figure := _figure(node, page.base))]
    for number, (node, _) in enumerate(found):
        node.insert_before(mark(number))
    return placed(page, read(tree.html or ""), [it for _, it in found]) if found else page


def inline_digest(encoded: str) -> str:
    return xxh3_128_hexdigest(encoded.encode())


def _figure(node: LexborNode, base: str) -> Figure | None:
    said = {name: (value or "").strip() for name, value in node.attributes.items()}
    address = next(filter(None, map(said.get, _ADDRESSES)), "")
    address = address or said.get("srcset", "").partition(" ")[0].rstrip(",")
    digest = inline_digest(inline[1]) if (inline := INLINE.fullmatch(address)) else ""
    if not digest and (not address or len(address) > MAX_ID or address.startswith("data:")):
        return None
    if node.tag != "img" and not is_picture_file(re.split("[?#]", address)[0]):
        return None
    address = address.replace("\\", "/")  # As browsers do; pages written on Windows rely on it.
    with suppress(ValueError):
        address = urljoin(base, address) if base else address
    box = _box(node)
    labels = (one_line(said.get(name, "")) for name in ("alt", "aria-label", "title"))
    caption = box and next((it for it in box.css(_CAPTIONS) if not it.css_first("img")), None)
    anchored = (box or node).css_first("[id], a[name]")
    return Figure(
        address="" if digest else address,
        part=digest and f"inline:{digest}",
        digest=digest,
        label=" ".join(dict.fromkeys(filter(is_description, labels)))[:LONGEST_CAPTION],
        caption=one_line(caption.text())[:LONGEST_CAPTION].rstrip("¶# ") if caption else "",
        style=said.get("class", "")[:LONGEST_CAPTION],
        anchor=(anchored and (anchored.id or anchored.attrs.get("name"))) or "",
    )


def _box(node: LexborNode) -> LexborNode | None:
    """The nearest element that sets the picture apart with a caption."""
    for box in islice(ancestors(node), _LEVELS):
        if box.tag == "body":
            break
        is_box = box.tag == "figure" or _BOX.search(box.attrs.get("class") or "")
        if is_box and box.css_first(_CAPTIONS):
            return box
    return None
