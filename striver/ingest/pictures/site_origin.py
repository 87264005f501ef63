"""A crawl's pictures, within its scope, its limits and the site's rules for robots."""

from collections import defaultdict
from urllib.parse import unquote

import orjson

from striver.core.errors import StriverError
from striver.core.http import AGENT
from striver.ingest.access import Access
from striver.ingest.formats.directives import robot_rules
from striver.ingest.pictures.origins import Fetched
from striver.ingest.source_run import SourceRun
from striver.ingest.sources.crawl.crawl import (
    FAILURES_IN_A_ROW,
    LONGEST_DELAY,
    MAX_REDIRECTS,
    is_excluded,
    open_fetcher,
)
from striver.ingest.sources.crawl.downloads import CLOSED, GONE, conditions_of
from striver.ingest.sources.crawl.scope import Scope, resolve
from striver.ingest.sources.crawl.site_files import read_robots


class SiteOrigin:
    """As `PictureOrigin`. It holds connections until it is closed."""

    def __init__(self, run: SourceRun) -> None:
        self.left_out: defaultdict[str, set[str]] = defaultdict(set)
        self._run, self._scope = run, Scope(run.source.location, run.source.scope)
        self._fetcher = open_fetcher(self._scope, run.source)
        self._robots = read_robots(self._fetcher, self._scope)
        self._fetcher.delay = min(self._robots.crawl_delay(AGENT) or 0, LONGEST_DELAY)
        self.threads = 1 if self._fetcher.delay else run.source.connections
        self._located: set[str] = set()
        self._failures = 0

    def locate(self, page: str, address: str) -> str | None:
        url = self._allowed(resolve(page, address))
        if url and url not in self._located and len(self._located) >= self._run.source.max_pages:
            self.left_out["come after --max-pages of them"].add(url)
            return None
        self._located.update([url] if url else ())
        return url

    def fetch(self, location: str, version: str) -> Fetched | None:
        if self._failures >= FAILURES_IN_A_ROW:
            raise StriverError(f"{location}: not requested, as the server seems to be down.")
        self._failures += 1
        fetched = self._fetch(location, version)
        self._failures = 0
        return fetched

    def access(self, location: str) -> Access:
        return self._run.rules_at(unquote(location)).access

    def url(self, location: str) -> str | None:
        return location

    def close(self) -> None:
        self._fetcher.close()

    def _fetch(self, location: str, version: str) -> Fetched | None:
        url: str | None = location
        for _ in range(MAX_REDIRECTS):
            if url is None:
                return None
            reply = self._fetcher.get(url, orjson.loads(version or "{}"))
            rules = robot_rules(reply.headers.getlist("X-Robots-Tag"))
            if reply.status in (*GONE, *CLOSED) or rules & {"noindex", "noimageindex"}:
                return None
            if reply.status in (200, 304):
                is_same = reply.status == 304
                now = version if is_same else orjson.dumps(conditions_of(reply)).decode()
                return Fetched(now, None if is_same else reply.content)
            if not reply.redirect:
                raise StriverError(f"{url}: the server answered {reply.status}.")
            url = self._allowed(reply.redirect)
        raise StriverError(f"{location}: redirects without end.")

    def _allowed(self, url: str | None) -> str | None:
        url = url and self._scope.own_spelling(url)
        if url and url not in self._scope:
            self.left_out["lie outside the crawl's --scope"].add(url)
            return None
        is_open = url and self._robots.can_fetch(url, AGENT) and not is_excluded(self._run, url)
        return url if is_open else None
