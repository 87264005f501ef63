"""What a site tells crawlers: robots.txt and sitemaps."""

from collections import deque
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import TYPE_CHECKING

from protego import Protego

from striver.core.decoding import MAX_BYTES, decode, gunzipped
from striver.core.errors import StriverError
from striver.core.http import AGENT
from striver.ingest.sources.crawl.fetching import Fetcher, Reply
from striver.ingest.sources.crawl.scope import Scope, resolve

if TYPE_CHECKING:
    from lxml.etree import _Element

_MAX_REDIRECTS = 5
_MAX_SITEMAPS = 50_000  # As many as one index may list.
_ROOTS = ("urlset", "sitemapindex", "rss", "RDF", "feed")
_ENTRIES = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")


def read_robots(fetcher: Fetcher, scope: Scope) -> Protego:
    """As RFC 9309: an absent file allows everything, and a server's failure nothing.

    The rules are the site's own even if a redirect leads to another host.
    """
    url = f"{scope.origin}/robots.txt"
    reply = _follow(fetcher, url, lambda _: True)
    if reply.status >= 500 or reply.status == 429:
        raise StriverError(f"{url}: the server answered {reply.status}.")
    return Protego.parse((reply.content or b"").decode("utf-8-sig", errors="replace"))


def sitemap_urls(
    fetcher: Fetcher, scope: Scope, robots: Protego, skipped: list[str]
) -> Iterator[str]:
    """The addresses in the site's sitemaps; a sitemap that fails is added to `skipped`."""
    named = [resolve(scope.prefix, link) for link in robots.sitemaps]
    guessed = {f"{scope.prefix}sitemap.xml", f"{scope.origin}/sitemap.xml"} - set(named)
    waiting = deque([*filter(None, named), *sorted(guessed)])
    read: set[str] = set()
    while waiting and len(read) < _MAX_SITEMAPS:
        url = scope.own_spelling(waiting.popleft())
        if url in read or not scope.on_host(url) or not robots.can_fetch(url, AGENT):
            continue
        read.add(url)
        try:
            reply = _follow(fetcher, url, scope.on_host)
            if reply.content is None:
                raise StriverError(f"{url}: the server answered {reply.status}.")
            is_index, links = parse_sitemap(url, reply.content)
        except StriverError as error:
            if url not in guessed:
                skipped.append(str(error))
            continue
        found = filter(None, (resolve(url, link) for link in links))
        if is_index:
            waiting.extend(found)
        else:
            yield from found
    if waiting:
        skipped.append(f"{waiting[0]}: past the limit of {_MAX_SITEMAPS:,} sitemaps.")


def parse_sitemap(url: str, content: bytes) -> tuple[bool, list[str]]:
    """Whether it lists sitemaps, and its addresses: of XML, RSS, Atom or text, gzipped or not."""
    from lxml import etree

    content = gunzipped(content, url)
    try:
        if b"<" not in content:
            return False, [link for link in decode(content, url).split("\n") if "://" in link]
        entries = etree.iterparse(BytesIO(content.lstrip()), tag=_ENTRIES, resolve_entities=False)
        links: list[str] = []
        for _, entry in entries:
            links += _addresses(entry)
            entry.clear()  # The whole tree would take ten times the file's size.
    except etree.XMLSyntaxError as error:
        raise StriverError(f"{url}: not a sitemap ({error}).") from error
    root = etree.QName(entries.root).localname
    if root not in _ROOTS:
        raise StriverError(f"{url}: not a sitemap (it starts with <{root}>).")
    return root == "sitemapindex", links


def _addresses(entry: "_Element") -> list[str]:
    """A sitemap's `loc`, else a feed's links to the entry itself, else RSS's permanent `guid`."""
    for tag in ("{*}loc", "{*}link", "{*}guid"):
        addresses = [
            resolve(part.base, address) if part.base else address
            for part in entry.iterchildren(tag)
            if (address := (part.get("href") or part.text or "").strip())
            and part.get("rel", "alternate") == "alternate"
            and part.get("isPermaLink") != "false"
        ]
        if addresses:
            return list(filter(None, addresses))
    return []


def _follow(fetcher: Fetcher, url: str, may_go: Callable[[str], bool]) -> Reply:
    """A sitemap may have 50 MiB, however small the pages are."""
    reply = fetcher.get(url, max_bytes=MAX_BYTES)
    for _ in range(_MAX_REDIRECTS):
        if reply.redirect is None or not may_go(reply.redirect):
            break
        reply = fetcher.get(reply.redirect, max_bytes=MAX_BYTES)
    return reply
