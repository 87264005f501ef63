"""SearXNG, which itself asks several engines: its upstreams."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar
from urllib.parse import unquote

from striver.core.documents import Hit
from striver.core.json_values import items_of, values_at
from striver.engines.engine import HttpEngine
from striver.engines.options import Fields, ResultMapping, SearxngOptions
from striver.engines.question import Question, unknown_operator
from striver.engines.replies import EngineError, EngineReply, ReplyReader, lookup

_READER = ReplyReader("results", score="score")
_MAPPING = ResultMapping(fields=Fields(text="content", date="publishedDate"))
# A word that starts with one of these picks engines, a language or a timeout, or redirects.
_COMMANDS = "!:<"
_UPSTREAMS_SHARE = 0.9  # The rest of the time is for merging and sending their results.
_MAX_PAGES = 10
_OPERATORS = {"url": "site:"}
_SITE = re.compile(r"(https?://)?[\w-]+(\.[\w-]+)+(/\S*)?")


class Searxng(HttpEngine[SearxngOptions]):
    status_advice: ClassVar = {
        403: "In SearXNG's settings.yml, add `json` to `search.formats`.",
        429: "In SearXNG's limiter.toml, add this machine to `botdetection.ip_lists.pass_ip`; "
        "or set `server.limiter: false` in its settings.yml.",
    }
    _upstreams: frozenset[str] = frozenset()
    """Those that have given results. An answer does not list the ones that found nothing."""

    def screen(self, question: Question) -> None:
        super().screen(question)
        question.translated(_OPERATORS)
        for sign, clauses in question.conditions:
            sites = [each for each in clauses if each.field == "url" and sign != "-"]
            if sites and sum(bool(_SITE.fullmatch(each.value)) for each in sites) < len(clauses):
                raise unknown_operator(sites[0])

    async def search(self, question: Question) -> EngineReply:
        typed = question.translated(_OPERATORS).split()
        words = " ".join(word.lstrip(_COMMANDS) for word in typed).strip()
        if not words:
            return EngineReply((), 0)
        seconds = question.seconds * _UPSTREAMS_SHARE
        # Later pages get the same limit, since SearXNG suspends an upstream that misses it.
        params = {"q": words, "format": "json", "timeout_limit": f"{seconds:.3f}"}
        start = time.monotonic()
        first, silent = await self._page(params)
        hits = {hit.document.id: hit for hit in first}
        if first and time.monotonic() - start < seconds / 2:  # Else no second page would fit.
            with suppress(TimeoutError, EngineError):
                async with asyncio.timeout(start + seconds - time.monotonic()):
                    await self._add_later_pages(hits, params)
        missing = ", ".join(f"{name} ({reason})" for name, reason in silent.items())
        # At most times some upstream is suspended, so that alone is no outage.
        if not hits and len(silent) > len(self._upstreams - silent.keys()):
            return EngineReply((), gap=f"no answer from {missing}")
        warning = f"Some of its own engines did not answer: {missing}." if silent else None
        kept = tuple(hit for hit in hits.values() if _is_within_sites(hit, question))
        return EngineReply(kept[: self.options.size], warning=warning)

    async def _add_later_pages(self, hits: dict[str, Hit], params: dict[str, Any]) -> None:
        for number in range(2, _MAX_PAGES + 1):
            if len(hits) >= self.options.size:
                return
            page, _ = await self._page(params | {"pageno": number})
            if not (new := [hit for hit in page if hit.document.id not in hits]):
                return
            # Each page's scores start again from the top, so they would outrank better results.
            hits |= {hit.document.id: replace(hit, score=None) for hit in new}

    async def _page(self, params: dict[str, Any]) -> tuple[tuple[Hit, ...], dict[str, str]]:
        """The hits and, by upstream, why it did not answer."""
        url = f"{self.options.url.rstrip('/').removesuffix('/search')}/search"
        body = await self.get(url, params)
        hits = _READER.read(body, _MAPPING, self.options.size).hits
        self._upstreams |= set(map(str, items_of(values_at(body, "results.engines"))))
        match lookup(body, "unresponsive_engines"):
            case [*pairs]:
                return hits, {str(p[0]): str(p[-1]) for p in pairs if p and isinstance(p, list)}
        return hits, {}


def _is_within_sites(hit: Hit, question: Question) -> bool:
    """Only some upstreams know `site:`; the others take it for a word."""
    address = "." + unquote(hit.document.url or "").lower().partition("://")[2]

    def is_at(site: str) -> bool:
        host, _, path = unquote(site).lower().rpartition("://")[2].partition("/")
        own_host, _, own_path = address.partition("/")
        return own_host.endswith(f".{host}") and own_path.startswith(path)

    return all(
        any(is_at(each.value) for each in clauses)
        for sign, clauses in question.conditions
        if clauses[0].field == "url" and sign != "-"
    )
