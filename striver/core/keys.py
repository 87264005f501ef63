"""A document's key: the one name it keeps across engines, rebuilds and the click log.

A web page's key is its canonical URL without the scheme (`//host/path`), a site-relative URL is
its own key (`/path`), and any other document is `collection:id`.
"""

import hashlib
import re
import unicodedata
from urllib.parse import parse_qs, quote, unquote_to_bytes, urlsplit

from striver.core.documents import Document

_TRACKING = re.compile(r"(utm_\w+|gclid|fbclid|msclkid|mc_cid|mc_eid)(=|$)", re.IGNORECASE)
_DEFAULT_PORTS = {"http": 80, "https": 443}
_KEY_PARTS = re.compile(r"(//[^/]*)?([^?#]*)(\?[^#]*)?(#.*)?", re.DOTALL)
_ONE_SPELLING = re.compile(r"[\w./:~-]*(#[\w./:~-]*)?", re.ASCII)
_IN_A_STEP = "!$&'()*+,;=:@"
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_INDEX_FILES = ("index.html", "index.htm")
_HOST, _PORT = r"(?:[a-z0-9-]{1,63}\.)*+[a-z0-9-]{1,63}", r":(?!0)[1-5]?[0-9]{1,4}"
_PLAINLY_SAFE = re.compile(rf"/(?!/)|https?://{_HOST}(?:{_PORT})?/")
_ORIGIN = rf"https?://(?:www\.)?+({_HOST}(?:(?!:80/|:443/){_PORT})?)"
_PLAIN_URL = re.compile(rf"(?:{_ORIGIN}|(?!//))(/[\w./:~-]*)(?:#[\w.-]*)?", re.ASCII)
"""One whose host and path are its key as they stand."""
_MISREAD_BY_BROWSERS = re.compile(r"[\x00-\x1f\x7f\\]")


def safe_url(url: str | None) -> str | None:
    """The URL if a page may link to it: http, https, or a path from the site's root."""
    url = (url or "").strip()
    if _MISREAD_BY_BROWSERS.search(url):
        return None
    if _PLAINLY_SAFE.match(url):
        return url
    try:
        parts = urlsplit(url)
        _ = parts.port  # Raises unless the port is a number.
        (parts.hostname or "").encode("idna")  # Raises unless a redirect can name the host.
    except ValueError:
        return None
    if parts.scheme in _DEFAULT_PORTS and parts.hostname:
        return url
    return url if url.startswith("/") and not url.startswith("//") else None


def url_key(url: str | None) -> str | None:
    """The key shared by all spellings of a page's URL, or None if it cannot be linked to."""
    if url and (plain := _PLAIN_URL.fullmatch(url)):
        return f"//{plain[1]}{plain[2]}" if plain[1] else plain[2]
    if not (url and (url := safe_url(url))):
        return None
    parts = urlsplit(url)
    query = "&".join(pair for pair in parts.query.split("&") if pair and not _TRACKING.match(pair))
    host = ""
    if parts.hostname:
        port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
        host = f"//{parts.hostname.removeprefix('www.')}{port}"
    return canonical_key(f"{host}{parts.path or '/'}{'?' if query else ''}{query}")


def canonical_key(key: str) -> str:
    """One spelling of a URL's key: the host in ASCII, and escapes only where a URI needs them.

    So `/wiki/Köln` and `/wiki/K%c3%b6ln` are one page (RFC 3986, 6.2.2; RFC 3987, 3.1).
    """
    if not key.startswith("/") or _ONE_SPELLING.fullmatch(key):
        return key
    host, path, query, fragment = next(_KEY_PARTS.finditer(key)).groups("")
    if not host.isascii():
        name, colon, port = unicodedata.normalize("NFKC", host[2:]).partition(":")
        host = f"//{'.'.join(map(_ascii_label, name.split('.')))}{colon}{port}"
    # In a query, an escaped delimiter such as %26 differs from the delimiter itself.
    query = quote(query, f"{_IN_A_STEP}/?%[]", errors="replace")
    query = _ESCAPE.sub(lambda escape: quote(unquote_to_bytes(escape[0]), ""), query)
    return f"{host}{_escaped(path)}{query}{fragment[:1]}{_escaped(fragment[1:])}"


def _ascii_label(label: str) -> str:
    # The standard library's "idna" codec would turn ß into ss, as browsers no longer do.
    return label if label.isascii() else f"xn--{label.encode('punycode').decode()}"


def _escaped(path: str) -> str:
    steps = path.encode(errors="replace").split(b"/")
    return "/".join(quote(unquote_to_bytes(step), _IN_A_STEP) for step in steps)


def hit_key(engine: str, document: Document) -> str:
    """The key of a remote result. Fragments are dropped, so that engines agree on the page."""
    return url_key(document.url) or f"{engine}:{document.id}"


def document_key(collection: str, document: Document) -> str:
    """The key of an indexed document. Sections indexed by their anchors stay apart."""
    return address_key(document.url) or f"{collection}:{document.id}"


def address_key(url: str | None) -> str | None:
    """As `url_key`, with any fragment."""
    if not (url and (page := url_key(url))):
        return None
    fragment = url.strip().partition("#")[2]
    return canonical_key(f"{page}#{fragment}") if fragment else page


def page_key(key: str) -> str:
    """The key of the page that a section is on; any other key as it is."""
    return key.partition("#")[0] if key.startswith("/") else key


def same_page(key: str) -> list[str]:
    """The key, and those under which web servers give the same page: /hr, /hr/, /hr/index.html."""
    if not key.startswith("/"):
        return [key]
    host, path, query, fragment = next(_KEY_PARTS.finditer(key)).groups("")
    parent, _, name = path.rpartition("/")
    folder = parent if name in ("", *_INDEX_FILES) else path
    paths = [path, folder, *(f"{folder}/{each}" for each in ("", *_INDEX_FILES))]
    return [f"{host}{each}{query}{fragment}" for each in dict.fromkeys(paths) if each]


def linked_key(url: str) -> str | None:
    """The key in one of Striver's own links: to a document's page, or a result's click link."""
    parts = urlsplit(safe_url(url) or "")
    name = {"document": "key", "click": "k"}.get(parts.path.rpartition("/")[2])
    return next(iter(parse_qs(parts.query).get(name or "", ())), None)


def keys_at(url: str) -> list[str]:
    """Every key that a document at this address may have, with its host or without."""
    page = url_key(url) or ""
    pages = [page, page[page.index("/", 2) :]] if key_host(page) else [page]
    sections = [canonical_key(f"{each}#{url.partition('#')[2]}") for each in pages]
    spellings = [key for each in (*sections, *pages) for key in same_page(each)]
    return [*spellings, *filter(None, [linked_key(url)])]


def key_host(key: str) -> str:
    """The host name in a key; empty where it has none."""
    if not key.startswith("//"):
        return ""
    return key[2 : key.index("/", 2)].partition(":")[0]


def stable_number(*parts: object) -> int:
    """A 63-bit number that depends on the parts alone, in every process."""
    digest = hashlib.blake2b(repr(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1
