"""Trying each engine as a search would, and naming the setting to change."""

import asyncio
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from striver.engines.engine import Engine
from striver.engines.kinds import KINDS
from striver.engines.options import EngineOptions, IndexMapping, ResultMapping
from striver.engines.question import Question
from striver.engines.replies import EngineError, EngineReply
from striver.text.syntax import parse

Status = Literal["ok", "warning", "problem"]

_COMMON_WORD = "help"
_CLOSING_TAG = re.compile(r"</(p|div|span|a|b|em|strong)>")


@dataclass(frozen=True, slots=True)
class Finding:
    """The state of one source. With a warning it works, though perhaps not as meant."""

    source: str
    status: Status
    message: str


def diagnose(
    engines: Mapping[str, EngineOptions], deadline: float, query: str | None = None
) -> list[Finding]:
    """Try all engines at once: with `query`, else with words of their own where they list any."""
    patience = 2 + 5 * deadline  # Long enough to tell a slow engine from a silent one.

    async def one(name: str, engine: Engine[Any]) -> Finding:
        try:
            async with asyncio.timeout(patience):
                status, message = await _examine(engine, deadline, query)
        except TimeoutError:
            status = "problem"
            message = f"No answer in {patience:g} s. Check `url`, or raise `deadline`."
        except EngineError as error:
            status, message = "problem", engine.explain(error)
        except RecursionError:
            status, message = "problem", "The answer is nested too deeply. Check `url` and `kind`."
        finally:
            await engine.close()
        return Finding(f"engine {name}", status, message)

    async def every() -> list[Finding]:
        return await asyncio.gather(
            *(one(name, KINDS[options.kind](options)) for name, options in engines.items())
        )

    return asyncio.run(every())


async def _examine(engine: Engine[Any], deadline: float, query: str | None) -> tuple[Status, str]:
    sample = await engine.sample()
    if sample and not sample.hits and not sample.gap:
        return "warning", "The index is empty. Add documents to it, or check `url`."
    if not query and sample and sample.hits:
        document = sample.hits[0].document
        query = " ".join(f"{document.title} {document.text}".split()[:3])
    query = query or _COMMON_WORD
    question = Question.of(parse(query, plain=True), deadline, engine.max_query_characters)
    question = replace(question, principals=None)
    results, seconds = await _timed_search(engine, question)
    if seconds > deadline:  # The first search also pays for connecting and for cold caches.
        results, seconds = await _timed_search(engine, question)
    if seconds > deadline:
        return "problem", (
            f"A search took {seconds:.2f} s, and `deadline` is {deadline:g} s. "
            "Raise it, or lower this engine's `size`."
        )
    if results.gap and not engine.options.accept_partial:
        advice = "Such pages teach nothing. Mend the engine, or set `accept_partial = true`."
        raise EngineError("partial results", advice, results.gap)
    summary = f'{len(results.hits)} results for "{query}" in {seconds * 1000:.0f} ms.'
    doubt = (sample and sample.warning) or results.warning or _doubt(engine.options, results)
    return ("warning", f"{summary} {doubt}") if doubt else ("ok", summary)


async def _timed_search(engine: Engine[Any], question: Question) -> tuple[EngineReply, float]:
    start = time.monotonic()
    return await engine.search(question), time.monotonic() - start


def _doubt(options: EngineOptions, results: EngineReply) -> str | None:
    documents = [hit.document for hit in results.hits]
    if not documents:
        return "Try --query with words that it should find."
    if not isinstance(options, ResultMapping):
        return None
    if not any(document.title for document in documents):
        return "None has a title: set `fields.title`."
    if not any(document.text for document in documents):
        return "None has text for a snippet: set `fields.text` to a stored field."
    if not isinstance(options, IndexMapping) and not any(each.url for each in documents):
        return "None has an address to open: set `fields.url`, `base_url` or `link`."
    if not options.html and any(_CLOSING_TAG.search(d.title + d.text) for d in documents):
        return "They contain HTML tags: set `html = true` to strip them."
    return None
