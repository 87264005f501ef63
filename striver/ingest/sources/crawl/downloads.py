"""One address, requested and read."""

import mimetypes
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from striver.core.decoding import gunzipped
from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.ingest.formats.directives import first_refresh, robot_rules
from striver.ingest.formats.file_types import (
    BY_MEDIA_TYPE,
    BY_SUFFIX,
    MAN_PAGE,
    FileType,
    filetype_of,
    is_among,
    is_man_page,
    may_be_man_page,
)
from striver.ingest.formats.page import ReadOptions
from striver.ingest.formats.registry import SPHINX_INDEX
from striver.ingest.formats.tables import RECORD_SUFFIXES, suffix_of
from striver.ingest.options import SourceSettings
from striver.ingest.parsers import Parsers
from striver.ingest.sources.crawl.fetching import Fetcher, Reply
from striver.ingest.sources.crawl.page_cache import CachedPage
from striver.ingest.sources.crawl.scope import Scope, resolve
from striver.ingest.sources.gaps import MEDIA, Gaps
from striver.ingest.sources.page_documents import page_document, published
from striver.ingest.sync import Sync, digest_of

GONE = (404, 410)
CLOSED = (401, 403)
_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_VAGUE_TYPES = ("", "text/plain", "application/octet-stream")
# What servers call the newer formats, by what those are built on.
_CONTAINERS = ("application/zip", "application/x-zip-compressed", "application/json")
_GZIP = ("application/gzip", "application/x-gzip")
_ARCHIVES = (".zip", ".tar", ".tgz", ".bz2", ".xz", ".exe", ".dmg", ".iso", ".whl")


@dataclass(frozen=True, slots=True)
class Download:
    """What an address gave: a page, a redirect, a problem, or nothing worth indexing."""

    page: CachedPage | None = None
    document: Document | None = None
    """Absent if the page has not changed."""
    redirect: str | None = None
    problem: str | None = None
    gone: bool = False
    """Whether the problem is the server's last word, and no passing failure."""
    is_source_listing: bool = False
    malformed: tuple[str, ...] = ()
    """What was wrong in a page that could be read."""


class _Directives(NamedTuple):
    """What an answer's headers say of the page, beside its content."""

    rules: tuple[str, ...]
    canonical: str
    refresh: str
    redirects: bool


def may_be_page(url: str) -> bool:
    """Pictures and archives are not worth a request. A query makes any address a possible page."""
    suffix = "" if "?" in url else suffix_of(url)
    media_type = mimetypes.types_map.get(suffix, "")
    return suffix not in _ARCHIVES and not media_type.startswith(MEDIA)


def conditions_of(reply: Reply) -> dict[str, str]:
    """The headers that will ask whether it has changed."""
    headers = reply.headers
    return {ask: headers[name] for name, ask in _VALIDATORS.items() if name in headers}


class Downloader:
    """Requests and reads pages; any thread may use it."""

    def __init__(
        self,
        fetcher: Fetcher,
        scope: Scope,
        parsers: Parsers,
        sync: Sync,
        options: SourceSettings,
        gaps: Gaps,
    ):
        self._fetcher, self._scope, self._parsers = fetcher, scope, parsers
        self._encoding, self._formats, self._gaps = options.encoding or "", options.formats, gaps
        self._pictures = options.pictures
        self._declared, self._publisher = (
            sync.sink.fields.signature,
            partial(sync.publisher, options),
        )

    def download(self, url: str, earlier: CachedPage | None) -> Download:
        """With `earlier`, a page that is still the same is neither downloaded nor parsed."""
        try:
            conditions = earlier.conditions if earlier else None
            reply = self._fetcher.get(url, conditions, lambda media: self._reads(_kind(url, media)))
            directives = self._directives(reply)
            if earlier and reply.status == 304:
                if "noindex" in directives.rules:
                    return Download(earlier._replace(conditions={}, digest="", fingerprint=""))
                # Pages with directives in their headers get no conditions, so these are new.
                return self.download(url, None) if any(directives) else Download(earlier)
            if reply.redirect:
                return Download(redirect=reply.redirect)
            if reply.status != 200:
                problem = f"{url}: the server answered {reply.status}."
                return Download(problem=problem, gone=reply.status in (*GONE, *CLOSED))
            if directives.redirects:
                return Download(redirect=directives.refresh)
            return self._read(reply, directives, earlier)
        except StriverError as error:
            return Download(problem=str(error))

    def _reads(self, kind: FileType | None) -> bool:
        return kind is not None and is_among(kind, self._formats)

    def _directives(self, reply: Reply) -> _Directives:
        url = reply.url
        rules = tuple(sorted(robot_rules(reply.headers.getlist("X-Robots-Tag"))))
        refresh = first_refresh([reply.header("Refresh")])
        canonical, onward = (self._other(url, link) for link in (reply.canonical, refresh.address))
        return _Directives(rules, canonical, onward, bool(onward) and refresh.redirects)

    def _other(self, url: str, link: str | None) -> str:
        """Where the link leads, unless that is the page itself."""
        target = link and self._target(url, link)
        return target if target and target != url else ""

    def _read(self, reply: Reply, directives: _Directives, earlier: CachedPage | None) -> Download:
        url, rules = reply.url, directives.rules
        kind = _kind(url, reply.media_type)
        content = reply.content and gunzipped(reply.content, url)
        if kind == MAN_PAGE and content is not None and not is_man_page(content):
            kind = None
        if content is None or kind is None:
            self._gaps.add_file(url, kind, self._formats)
            return Download()
        conditions = conditions_of(reply)
        if any(directives):  # A 304 need not repeat them, so it would not show that they have gone.
            conditions = {}
        said = "".join([*rules, directives.canonical, directives.refresh, self._encoding])
        said += "pictures" if self._pictures else ""
        digest = digest_of(content + said.encode())
        digest += f"/{self._declared}" if self._declared else ""
        if earlier and earlier.digest == digest:
            return Download(earlier._replace(conditions=conditions))
        reading = ReadOptions(finds_figures=self._pictures and "noimageindex" not in rules)
        charset = self._encoding or reply.charset
        page = self._parsers.read(url, kind.reader, content, charset, reading)
        self._gaps.add_page(url, page)
        self._gaps.look_for_pictures(kind.reader, content)
        target = partial(self._target, (page.base and resolve(url, page.base)) or url)
        indexable = (page.text or page.title) and not page.noindex and "noindex" not in rules
        problems: tuple[str, ...] = ()
        if indexable:
            filetype = filetype_of(url.partition("?")[0], kind, reply.media_type)
            page = published(page, url, filetype, self._publisher())
            problems = page.problems
        document = page_document(page, url, url, target)
        followed = () if "nofollow" in rules else map(target, page.leads)
        leads = dict.fromkeys([*followed, directives.refresh])
        if page.expires or problems:  # It has to be read again, however little it changes.
            conditions, digest = {}, ""
        cached = CachedPage(
            conditions,
            digest,
            fingerprint=digest_of(f"{page.title}\n{page.text}".encode()) if indexable else "",
            canonical=self._canonical(url, directives.canonical or target(page.canonical or url)),
            barren=False,
            leads=[lead for lead in leads if lead and lead in self._scope],
        )
        return Download(
            cached, document, is_source_listing=page.is_source_listing, malformed=problems
        )

    def _target(self, base: str, link: str) -> str | None:
        url = resolve(base, link)
        return url and self._scope.own_spelling(url)

    def _canonical(self, url: str, canonical: str | None) -> str | None:
        """A canonical link outside the scope is ignored, as on a mirror or an older version.

        So is one to the home page, which a faulty template puts on every page.
        """
        if not canonical or canonical == url or canonical not in self._scope:
            return None
        is_home = canonical.removeprefix(self._scope.prefix) in ("", "index.html")
        return None if is_home and self._scope.path(url) not in ("", "index.html") else canonical


def _kind(url: str, media_type: str) -> FileType | None:
    """The page's format. Servers call much plain text, from Markdown to logs and source code."""
    if url.endswith(f"/{SPHINX_INDEX}"):
        return FileType("sphinx")
    suffix = suffix_of(path := url.partition("?")[0])
    named, declared = BY_SUFFIX.get(suffix), BY_MEDIA_TYPE.get(media_type)
    if may_be_man_page(path) and media_type in (*_VAGUE_TYPES, *_GZIP):
        # A download such as `release-1.2` is not fetched to find out.
        return MAN_PAGE if media_type.startswith("text/") or "/man" in path else None
    if media_type in _VAGUE_TYPES and suffix:
        return named
    if named and named.group and (media_type in _CONTAINERS or (declared and declared.group)):
        return named
    # Windows calls CSV a workbook.
    return None if declared and declared.group and suffix in RECORD_SUFFIXES else declared
