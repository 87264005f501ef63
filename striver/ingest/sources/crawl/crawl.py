"""A crawl: breadth first, and in a fixed order, so that the same site gives the same documents."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from striver.core.alongside import map_ahead
from striver.core.errors import StriverError
from striver.core.http import AGENT, ProxyFailure
from striver.ingest.options import AUTHORIZATION_ENV, SourceSettings
from striver.ingest.parsers import Parsers
from striver.ingest.source_run import SourceRun
from striver.ingest.sources.crawl.downloads import Download, Downloader, may_be_page
from striver.ingest.sources.crawl.fetching import Fetcher
from striver.ingest.sources.crawl.indexed_pages import IndexedPages
from striver.ingest.sources.crawl.page_cache import CachedPage, read_cache, write_cache
from striver.ingest.sources.crawl.scope import Scope
from striver.ingest.sources.crawl.site_files import read_robots, sitemap_urls
from striver.ingest.sources.crawl.traps import Traps, repeats_itself
from striver.ingest.sources.folder_contents import GENERATED_FOLDERS
from striver.ingest.sources.gaps import Gaps
from striver.ingest.sources.locations import name_in_index
from striver.ingest.sources.page_documents import listings_note
from striver.ingest.sources.unrecorded import doubtful_pages, refuse_doubtful
from striver.ingest.sync import Extent, SourceRules, Sync, digest_of

_SMALL_SITE = 3
MAX_REDIRECTS = 10
FAILURES_IN_A_ROW = 20
LONGEST_DELAY = 60
_TELLING_DEPTH = 3  # By here a crawl has met most sections.


class _Step(NamedTuple):
    """An address to request, and how the crawl came to it."""

    url: str = ""
    depth: int = 0
    redirects: int = 0
    barren: int = 0
    is_start: bool = False


class CrawlSource:
    """A web site. `cache` is a folder for what each crawl saw."""

    def __init__(self, run: SourceRun, parsers: Parsers, cache: Path | None):
        self.name = name_in_index(run.source)
        self._run, self._parsers, self._cache = run, parsers, cache

    def held(self, sync: Sync) -> dict[str, SourceRules]:
        return {url: self._run.rules_at(unquote(url)) for url in sync.stamps}

    def scan(self, sync: Sync) -> Iterator[Extent]:
        run, scope, options = self._run, _scope(self._run), self._run.source
        key = digest_of(f"{scope.prefix}{options.encoding or ''}".encode())
        file = self._cache and self._cache / f"{key}.json"
        reading = ",".join(
            [*options.formats, *["pictures"] * options.pictures, self._parsers.scan_reading()]
        )
        earlier = read_cache(file, reading) if file else {}
        with closing(open_fetcher(scope, options)) as fetcher:
            pages = _Crawl(scope, sync, run, fetcher, self._parsers, earlier).run()
        if run.unrecorded:
            refuse_doubtful(scope.prefix, doubtful_pages(run, sync))
        if not sync.found and not sync.stamps:
            raise StriverError(
                f"{scope.start}: nothing to index. Its pages are empty, are drawn by JavaScript,"
                " or ask not to be indexed."
            )
        excluded = {url for url in sync.stamps.keys() - sync.found if is_excluded(run, url)}
        yield Extent(scope.prefix, excluded, 0, fewest=0)
        held = sync.stamps.keys() - excluded
        # A site under maintenance may answer every address with one page.
        yield Extent(scope.prefix, held, len(sync.found), 1 if len(held) <= _SMALL_SITE else 2)
        if len(sync.found) == 1:
            sync.summary.notes.append(
                f"Only one page was found below {scope.prefix}. --scope URL widens the crawl."
            )
        if file and pages != earlier:
            write_cache(file, pages, reading)


class _Crawl:
    def __init__(
        self,
        scope: Scope,
        sync: Sync,
        run: SourceRun,
        fetcher: Fetcher,
        parsers: Parsers,
        earlier: dict[str, CachedPage],
    ):
        self._scope, self._sync, self._run, self._fetcher = scope, sync, run, fetcher
        self._options = options = run.source
        self._indexed = IndexedPages(scope, sync, run)
        self._gaps = Gaps()
        self._downloader = Downloader(fetcher, scope, parsers, sync, options, self._gaps)
        self._traps = Traps()
        self._earlier = earlier
        self._pages: dict[str, CachedPage] = {}
        self._considered: set[str] = set()
        self._queued: set[str] = set()
        self._next: list[_Step] = []
        self._stand_ins: dict[str, str] = {}  # By address: the page's canonical one.
        self._cut: dict[str, str] = {}  # Why the crawl stopped somewhere: the first such address.
        self._dead: list[str] = []
        self._listings: list[str] = []
        self._failures = 0
        self._whole = True  # Until an indexed page fails, and may hide others.
        try:
            self._robots = read_robots(fetcher, scope)
        except ProxyFailure:
            raise
        except StriverError as error:
            raise _down(str(error)) from error
        fetcher.delay = min(self._robots.crawl_delay(AGENT) or 0, LONGEST_DELAY)

    def run(self) -> dict[str, CachedPage]:
        scope, options, summary = self._scope, self._options, self._sync.summary
        self._queue_start(_Step(scope.start, is_start=True))
        while self._next and self._next[0].is_start:
            self._crawl_level()
        listed = sitemap_urls(self._fetcher, scope, self._robots, summary.skipped)
        within = (url for url in map(scope.own_spelling, listed) if url in scope)
        if options.max_depth:
            self._queue(islice(within, options.max_pages), _Step(depth=1))
        self._crawl_all()
        if not (options.prune and self._whole):
            # No link leads to these any more, but only their server can say that they have gone.
            unfound = sorted(self._sync.stamps.keys() - self._sync.found)
            self._queue(unfound, _Step(depth=options.max_depth + 1), known=True)
            self._crawl_all()
        self._index_stand_ins()
        self._indexed.mend_sections()
        summary.notes += [f"{why} It first did at {url}" for why, url in self._cut.items()]
        summary.notes += listings_note(self._listings)
        self._gaps.report(summary)
        if dead := self._dead:
            summary.notes.append(
                f"Some linked pages are missing or closed ({len(dead):,}, such as {dead[0]})."
            )
        return self._pages

    def _queue_start(self, step: _Step) -> None:
        if not self._robots.can_fetch(step.url, AGENT):
            raise _forbidden(step.url)
        self._considered.add(step.url)
        self._queued.add(step.url)
        self._next.append(step)

    def _queue(self, urls: Iterable[str], way: _Step, known: bool = False) -> None:
        """Queue the addresses that were all reached in this way."""
        for url in urls:
            if url in self._considered:
                continue
            wanted = self._is_wanted(url)
            if wanted and not may_be_page(url):
                self._gaps.add_file(url)
                wanted = False
            if wanted and way.depth > self._options.max_depth and not known:
                self._cut.setdefault(f"The crawl met --max-depth {self._options.max_depth}.", url)
                continue
            self._considered.add(url)
            if wanted and len(self._queued) < self._options.max_pages:
                self._queued.add(url)
                self._next.append(way._replace(url=url))
            elif wanted:
                self._cut.setdefault(f"The crawl met --max-pages {self._options.max_pages}.", url)
                if not self._options.prune:
                    self._indexed.keep(url)

    def _is_wanted(self, url: str) -> bool:
        path = self._scope.path(url)
        return (
            url in self._scope
            and GENERATED_FOLDERS.isdisjoint(path.split("/"))
            and not repeats_itself(path)
            and not is_excluded(self._run, url)
            and self._robots.can_fetch(url, AGENT)
        )

    def _crawl_all(self) -> None:
        while self._next:
            self._crawl_level()

    def _crawl_level(self) -> None:
        # Of two addresses with the same content, the one that is indexed keeps its place.
        steps = sorted(self._next, key=lambda step: step.url not in self._sync.stamps)
        self._next = []
        if steps[0].depth <= _TELLING_DEPTH:
            self._indexed.expect(self._queued)
        connections = 1 if self._fetcher.delay else self._options.connections
        downloads = map_ahead(self._download, (step.url for step in steps), connections)
        for step, download in zip(steps, downloads, strict=True):
            self._take(step, download)

    def _download(self, url: str) -> Download:
        earlier = self._earlier.get(url)
        usable = earlier and (
            not earlier.fingerprint or earlier.canonical or self._indexed.holds(url, earlier)
        )
        return self._downloader.download(url, earlier if usable else None)

    def _take(self, step: _Step, download: Download) -> None:
        self._failures = self._failures + 1 if download.problem and not download.gone else 0
        if download.problem:
            self._take_problem(step, download, download.problem)
        elif download.redirect:
            self._take_redirect(step, download.redirect)
        elif page := download.page:
            if download.document:
                page = page._replace(barren=self._traps.is_barren(step.url, download.document.text))
            self._pages[step.url] = page
            self._listings += [step.url] * download.is_source_listing
            self._sync.summary.skipped += download.malformed
            if step.is_start and is_excluded(self._run, step.url):
                pass  # Only its links are wanted.
            elif page.canonical:
                self._queue([page.canonical], _Step(depth=step.depth))
                self._stand_ins[step.url] = page.canonical
            elif page.fingerprint:
                self._indexed.take(step.url, page, download.document)
            self._follow(step, page)

    def _follow(self, step: _Step, page: CachedPage) -> None:
        barren = step.barren + page.barren
        if page.barren and self._traps.ends_here(step.url, barren):
            self._cut.setdefault("The crawl left an endless run of similar pages.", step.url)
        elif step.depth <= self._options.max_depth:
            self._queue(page.leads, _Step(depth=step.depth + 1, barren=barren))

    def _take_problem(self, step: _Step, download: Download, problem: str) -> None:
        if step.is_start:
            raise _down(problem)
        if self._failures >= FAILURES_IN_A_ROW:
            self._failures = 0
            if outage := self._download(self._scope.start).problem:
                raise _down(outage)
        if download.gone and step.url not in self._sync.stamps:
            self._dead.append(step.url)
        elif not download.gone:
            self._sync.summary.skipped.append(problem)
            self._whole = self._whole and step.url not in self._sync.stamps
            self._indexed.keep(step.url)
            if earlier := self._earlier.get(step.url):
                self._pages[step.url] = earlier
                self._follow(step, earlier)

    def _take_redirect(self, step: _Step, target: str) -> None:
        if step.is_start and target not in self._scope:
            raise StriverError(
                f"{step.url} redirects to {target}, which is outside the crawl, so nothing was"
                " changed. If that is the site, index that address."
            )
        target = self._scope.own_spelling(target)
        onward = step._replace(url=target, redirects=step.redirects + 1)
        if step.redirects >= MAX_REDIRECTS or target == step.url:
            self._take(step, Download(problem=f"{step.url}: redirects without end."))
        elif step.is_start:
            self._queue_start(onward)
        elif target in self._scope:
            self._queue([target], onward, known=True)

    def _index_stand_ins(self) -> None:
        """Index a page after all if its canonical address gave nothing."""
        covered = set()
        for url, canonical in self._stand_ins.items():
            page = self._pages[url]
            if canonical in covered or self._indexed.has(canonical) or not page.fingerprint:
                continue
            earlier = page if self._indexed.holds(url, page) else None
            download = self._downloader.download(url, earlier)
            if download.page and download.page.fingerprint:
                self._indexed.take(url, download.page, download.document)
                covered.add(canonical)
            elif download.problem:
                self._take_problem(_Step(url), download, download.problem)


def check_start_page(run: SourceRun) -> None:
    """Raise what a crawl would, if its first page cannot be had."""
    scope = _scope(run)
    with closing(open_fetcher(scope, run.source)) as fetcher:
        robots, url = read_robots(fetcher, scope), scope.start
        for _ in range(MAX_REDIRECTS):
            if not robots.can_fetch(url, AGENT):
                raise _forbidden(url)
            reply = fetcher.get(url, wanted=lambda _: False)
            if not reply.redirect or reply.redirect not in scope:
                break
            url = reply.redirect
    if reply.status != 200:
        raise _down(f"{url}: the server answered {reply.status}.")


def _scope(run: SourceRun) -> Scope:
    whole = Scope(run.source.location, run.source.scope)
    return Scope(run.part, whole.prefix) if run.part else whole


def open_fetcher(scope: Scope, options: SourceSettings) -> Fetcher:
    variable = options.authorization_env
    login = os.environ.get(variable, "").strip() if variable else ""
    # Without its login, a site's pages would all seem to have gone.
    if variable and not login:
        raise StriverError(
            f"{scope.prefix} needs a login, so nothing was changed. Put the Authorization header's"
            f" value in {variable}."
        )
    return Fetcher(scope.origin, round(options.max_megabytes * 1e6), login)


def is_excluded(run: SourceRun, url: str) -> bool:
    """An address may stand for a file or for a folder, and a pattern may name its query."""
    if not run.exclusions:
        return False
    path, _, query = url.partition("?")
    path = unquote(path)
    forms = [f"{path}index.html" if path.endswith("/") else f"{path}/"]
    forms += [f"{path}?{query}/", f"{path}?{unquote(query)}/"] if query else []
    return any(map(run.exclusions.excludes, forms))


def _forbidden(url: str) -> StriverError:
    return StriverError(
        f"robots.txt forbids {url}, so nothing was changed."
        f" Add `User-agent: {AGENT}` and `Allow: /` to it, or index the site's folder."
    )


def _down(problem: str) -> StriverError:
    return StriverError(
        f"{problem} Nothing was changed. Check the address, and that the site is up. If it needs"
        f" a login, put the Authorization header's value in {AUTHORIZATION_ENV}."
    )
