"""The documents that a crawl has in the collection."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import unquote

import orjson

from striver.core.documents import Document
from striver.ingest.source_run import SourceRun
from striver.ingest.sources.crawl.page_cache import CachedPage
from striver.ingest.sources.crawl.scope import Scope
from striver.ingest.sources.page_documents import Sections, in_section
from striver.ingest.sync import Sync, digest_of, stamped_form


class _PageStamp(NamedTuple):
    download: str
    """The digest of the bytes that were served."""
    document: str
    """The digest of what was read from them, which a new date in the footer leaves alone."""
    section: str | None
    """None for a page with categories of its own."""


class IndexedPages:
    """Keeps each content under one address, and in its section."""

    def __init__(self, scope: Scope, sync: Sync, run: SourceRun):
        self._scope, self._sync, self._run, self._options = scope, sync, run, run.source
        self._declared = sync.sink.fields.signature
        self._stamps = {url: _PageStamp(*orjson.loads(text)) for url, text in sync.stamps.items()}
        self._fingerprints: set[str] = set()
        self._duplicates: set[str] = set()
        self._likely = self._sections(self._stamps)

    def has(self, url: str) -> bool:
        """Whether this run has found the page's content, under this address or another."""
        return url in self._sync.found or url in self._duplicates

    def holds(self, url: str, page: CachedPage) -> bool:
        """Whether the index has the page as it was downloaded, under today's declarations."""
        is_current = page.digest.partition("/")[2] == self._declared
        return is_current and url in self._stamps and self._stamps[url].download == page.digest

    def expect(self, urls: Iterable[str]) -> None:
        """Guess the sections from these addresses, so that few documents need a second write."""
        if not self._sync.stamps:
            self._likely = self._sections(urls)

    def keep(self, url: str) -> None:
        """Leave the page as it is, if it is indexed."""
        if url in self._stamps:
            self._sync.keep(url)

    def take(self, url: str, page: CachedPage, document: Document | None) -> None:
        """Index the page, unless another address has the same content."""
        if page.fingerprint in self._fingerprints:
            self._duplicates.add(url)
            return
        self._fingerprints.add(page.fingerprint)
        old, reading = self._stamps.get(url), (self._options.encoding or "") + self._declared
        digest = digest_of(stamped_form(document) + reading.encode()) if document else ""
        if document is None or (old and old.document == digest):
            self.keep(url)
        else:
            section = None if document.categories else self._likely.of(self._scope.path(url))
            self._put(document, _PageStamp(page.digest, digest, section))

    def mend_sections(self) -> None:
        """Write again the pages whose sections were guessed wrongly."""
        sections = self._sections(self._sync.found)
        for url in sorted(self._sync.found):
            stamp, section = self._stamps[url], sections.of(self._scope.path(url))
            if stamp.section not in (None, section) and (document := self._sync.sink.document(url)):
                self._put(replace(document, categories=()), stamp._replace(section=section))

    def _sections(self, urls: Iterable[str]) -> Sections:
        return Sections(map(self._scope.path, urls) if self._options.sections else ())

    def _put(self, document: Document, stamp: _PageStamp) -> None:
        self._stamps[document.id] = stamp
        text = orjson.dumps(tuple(stamp)).decode()
        access = self._run.rules_at(unquote(document.id)).access
        self._sync.put(in_section(document, stamp.section or ""), text, access)
