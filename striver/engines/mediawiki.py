"""MediaWiki's Action API."""

import re
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar
from urllib.parse import quote

from striver.core.json_values import values_at
from striver.engines.engine import HttpEngine
from striver.engines.options import Fields, MediaWikiOptions, ResultMapping
from striver.engines.question import Question, unknown_operator
from striver.engines.replies import (
    EngineError,
    EngineReply,
    ReplyReader,
    Row,
    Strip,
    lookup,
    rows_at,
)
from striver.text.markup import tag_stripper

_UNESCAPED_IN_TITLES = ";@$!*(),/~:"  # As the wiki's own links, so that crawled pages merge.
_READER = ReplyReader(
    "query.search", "query.searchinfo.totalhits", advice="Set `url` to the wiki's api.php."
)
_CIRRUS_OPERATORS = {"title": "intitle:", "category": "incategory:"}
_ADVICE = {
    "readapidenied": "The wiki is private: set `token_env` to an OAuth access token that may read.",
    "search-title-disabled": 'Set `what = "text"`.',
    "search-text-disabled": 'Set `what = "title"`.',
}
# Not `cirrussearch-regex-too-busy-error`: regular expressions wait in a queue of their own.
_OUTAGES = (
    "cirrussearch-backend-error",
    "cirrussearch-too-busy",
    "internal_api_error_DBConnectionError",
    "maxlag",
    "ratelimited",
)
_TIMED_OUT = re.compile(r"timed.out")  # `cirrussearch-timed-out` or its twin, as code or as text.
_WIKIMEDIA = re.compile(
    r"\b(wiki(books|data|functions|media|news|pedia|quote|source|versity|voyage)|wiktionary"
    r"|mediawiki)\.org$"
)
_CONTACT_ADVICE = (
    "Wikimedia's wikis limit or block a client that gives no contact: set "
    '`headers = { User-Agent = "Striver (you@example.org)" }`.'
)


class MediaWiki(HttpEngine[MediaWikiOptions]):
    status_advice: ClassVar = {
        403: f"Set `token_env` to a login that may read. {_CONTACT_ADVICE}",
        429: f"Raise the wiki's rate limit for this machine. {_CONTACT_ADVICE}",
    }
    max_query_characters = 300  # CirrusSearch, which most large wikis use, refuses more.
    _has_cirrus: bool | None = None

    def screen(self, question: Question) -> None:
        super().screen(question)
        question.translated(_CIRRUS_OPERATORS)
        for _, clauses in question.conditions:
            # CirrusSearch requires each of its operators, whatever OR stands between them.
            if len(clauses) > 1 and (fielded := [it for it in clauses if it in question.fielded]):
                raise unknown_operator(fielded[0])

    async def search(self, question: Question) -> EngineReply:
        options = self.options
        api = options.url if options.url.endswith(".php") else f"{options.url.rstrip('/')}/api.php"
        has_operators = question.fielded and await self._runs_cirrus(api)
        params = {
            "action": "query",
            "format": "json",
            "formatversion": 2,
            "errorformat": "plaintext",  # Without it, warnings have no codes.
            "list": "search",
            "srsearch": question.translated(_CIRRUS_OPERATORS if has_operators else {}),
            "srwhat": options.what,
            "srlimit": options.size,
            "srnamespace": "|".join(map(str, options.namespaces)),
            "srprop": "snippet|timestamp",
            "meta": "siteinfo",  # Results have no address; this says how to make one.
        }
        body = await self.get(api, params)
        _raise_stated_error(body)
        warnings = str(lookup(body, "warnings"))
        gap = "the search timed out" if _TIMED_OUT.search(warnings) else None
        mapping = ResultMapping(fields=Fields(id="pageid", date="timestamp"), base_url=api)
        page = partial(_page, body, tag_stripper())
        reply = _READER.read(self._within_namespaces(body), mapping, options.size, page, gap)
        return replace(reply, warning=_CONTACT_ADVICE) if self._lacks_contact(body) else reply

    async def _runs_cirrus(self, api: str) -> bool:
        """A wiki's built-in search has no operators, and would take them for words."""
        if self._has_cirrus is None:
            asked = {"action": "query", "format": "json", "meta": "siteinfo"}
            body = await self.get(api, asked | {"siprop": "extensions"})
            _raise_stated_error(body)
            self._has_cirrus = "CirrusSearch" in values_at(body, "query.extensions.name")
        return self._has_cirrus

    def _within_namespaces(self, body: Any) -> Any:
        """A typed prefix such as `Talk:` or `all:` overrides `srnamespace`, and its count."""
        rows, wanted = rows_at(body, _READER.results, _READER.advice), self.options.namespaces
        allowed = [row for row in rows if "ns" not in row or row["ns"] in wanted]
        if len(allowed) == len(rows) or "srnamespace" in self.options.params:
            return body
        return {"query": {"search": allowed}}

    def _lacks_contact(self, body: Any) -> bool:
        headers = map(str.lower, [*self.options.headers, *self.options.headers_env])
        server = str(lookup(body, "query.general.server"))
        return bool(_WIKIMEDIA.search(server)) and "user-agent" not in headers


def _raise_stated_error(body: Any) -> None:
    """Errors come with status 200. Wikis before 1.29 know no `errorformat`, and send `error`."""
    if not (code := str(lookup(body, "errors.code") or lookup(body, "error.code") or "")):
        return
    said = f"{code}: {lookup(body, 'errors.text') or lookup(body, 'error.info')}"
    if code.startswith(_OUTAGES):
        advice = "Its search is overloaded or down: see the wiki's own log."
        raise EngineError("the wiki is busy", advice, said, outage=True)
    advice = _ADVICE.get(code, "Check `what`, `namespaces` and `params`.")
    raise EngineError("the wiki refused", advice, said)


def _page(body: Any, strip_tags: Strip, row: Row) -> Row:
    """Its snippet is HTML, though its title is not."""
    server = lookup(body, "query.general.server") or ""
    path = lookup(body, "query.general.articlepath") or "index.php?title=$1"
    name = quote(str(row.get("title")).replace(" ", "_"), _UNESCAPED_IN_TITLES)
    snippet = strip_tags(str(row.get("snippet") or ""))
    return row | {"url": f"{server}{path}".replace("$1", name), "text": snippet}
