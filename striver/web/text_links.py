"""The addresses of results' texts. For an engine's result, the address is signed."""

from collections.abc import Callable

from flask import request

from striver.core.documents import EngineCopy
from striver.core.signing import same
from striver.serving.response import Result, Results
from striver.serving.stages import Listed
from striver.serving.texts import engine_copies
from striver.web.context import current_site
from striver.web.escaping import quoted


def text_links(search: Listed, results: Results) -> Callable[[Result], str | None]:
    """Gives each result its `text_url`; None where no engine can give the text."""
    copies = engine_copies(current_site().searcher, search, results)
    start = f"{request.script_root}/api/document?key="

    def link(result: Result) -> str | None:
        url = start + quoted(result.key)
        if result.key not in copies:
            return url
        copy = copies[result.key]
        return f"{url}&grant={quoted(_grant(result.key, copy))}" if copy else None

    return link


def granted_copy(key: str, grant: str) -> EngineCopy | None:
    """None unless this site made the grant, and for this key."""
    engine, _, id = grant.partition(":")[2].partition(":")
    copy = EngineCopy(engine, id)
    return copy if grant and same(grant, _grant(key, copy)) else None


def _grant(key: str, copy: EngineCopy) -> str:
    return ":".join([current_site().secrets.sign("text", key, *copy), *copy])
