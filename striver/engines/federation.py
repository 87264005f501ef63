"""Asking all remote engines at once, under one deadline.

Requests run on one event loop in a thread of its own. Cancelling them there closes their
connections, so an engine that hangs or trickles holds on to nothing past the deadline.
"""

import asyncio
import logging
import os
import threading
import time
from collections import ChainMap
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from typing import Any

from striver.core.circuit_breaker import CircuitBreaker
from striver.core.documents import Answer, Document, EngineCopy, Hit
from striver.core.errors import EngineUnavailable
from striver.core.fields import FieldKind
from striver.core.keys import hit_key
from striver.core.selection import Selection
from striver.engines.background import Background
from striver.engines.collection_field import (
    COLLECTION,
    counted_as_collection,
    is_chosen,
    within_collection,
)
from striver.engines.engine import Engine
from striver.engines.kinds import KINDS
from striver.engines.options import EngineOptions, IndexMapping
from striver.engines.question import LARGEST_SPARE_SHARE, Question
from striver.engines.replies import EngineError, EngineReply, LeftOut
from striver.text.syntax import Query, parse

TOLERATED_FAILURES, FIRST_PAUSE, LONGEST_PAUSE = 3, 2.0, 60.0

_TIMED_OUT = "timed out"
_EVERYTHING = Selection()
_REMEMBERED_USERS = 1000
_SECONDS_PER_HIT = 0.001

_Search = tuple[str, str | None]
"""An engine, and the facet that it only counts, if so."""
_Request = Callable[[Engine[Any]], Awaitable[EngineReply]]

logger = logging.getLogger(__name__)


class Federation:
    """The remote engines of a site. Safe to share between threads, and to use after a fork."""

    def __init__(
        self,
        engines: Mapping[str, EngineOptions],
        deadline: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`deadline` is in seconds; `clock` times the circuit breakers."""
        self._engines = dict(engines)
        self._deadline = deadline
        self._clock = clock
        self._lock = threading.Lock()
        self._askers: dict[int, _Asker] = {}  # By process, since threads do not survive a fork.

    def names(self, principals: tuple[str, ...] = ()) -> list[str]:
        """The engines that exist for this user. Each is a value of the field `collection`."""
        return [
            name
            for name, options in self._engines.items()
            if options.access is None or not set(options.access).isdisjoint(principals)
        ]

    def fields(self, principals: tuple[str, ...] = ()) -> dict[str, FieldKind]:
        """The fields that any of this user's engines can filter by, with their kinds.

        The engines are asked each time, since another node may just have written a new field.
        """
        if not (names := self.names(principals)):
            return {}
        asker, end = self._asker(), time.monotonic() + self._deadline * LARGEST_SPARE_SHARE
        asked = [asker.background.start(asker.fields(name, principals, end)) for name in names]
        kinds = dict(ChainMap(*(future.result() for future in asked)))
        kinds[COLLECTION] = "keyword"
        return kinds

    def ask(
        self, query: Query, selection: Selection = _EVERYTHING, principals: tuple[str, ...] = ()
    ) -> Callable[[], list[Answer]]:
        """Start every request. The function returned waits for one answer an engine.

        An engine that does not exist for this user has none. An empty query browses.
        """
        names, end = self.names(principals), time.monotonic() + self._deadline
        if not query.text and selection != _EVERYTHING:
            query = parse("", may_browse=True)
        # A facet that offers other values than its chosen ones is counted by a search of its own.
        selections = {None: selection} | selection.sideways()
        pending: dict[_Search, Future[Answer]] = {}
        for name in names:
            kind = KINDS[self._engines[name].kind]
            question = Question.of(query, self._deadline, kind.max_query_characters)
            question = replace(question, principals=principals)
            for facet, each in selections.items() if question.text or question.is_browsing else ():
                if is_chosen(each, name) and (kind.has_fields or facet in (None, COLLECTION)):
                    asked = replace(question, selection=within_collection(each))
                    search = self._asker().search(
                        name, replace(asked, only_counts=bool(facet)), end
                    )
                    pending[name, facet] = self._asker().background.start(search)

        def answers() -> list[Answer]:
            # The deadline is the page's, so the wait leaves time to rank the hits already in.
            spare = self._deadline * LARGEST_SPARE_SHARE
            early = _finished(pending, end - spare)
            hits = sum(len(answer.hits) for answer in early.values())
            done = _finished(pending, end - min(spare, hits * _SECONDS_PER_HIT))
            by_name = {
                name: Answer(name, seconds=self._deadline, problem=_TIMED_OUT)
                if (name, None) in pending
                else Answer(name, total=0)
                for name in names
            }
            for (name, facet), answer in done.items():
                answer = counted_as_collection(answer, selections[facet])
                if facet is None:
                    by_name[name] = answer
                elif facet in answer.facets:
                    counts = {**by_name[name].facets, facet: answer.facets[facet]}
                    by_name[name] = replace(by_name[name], facets=counts)
            return list(by_name.values())

        return answers

    def can_fetch(self, name: str) -> bool:
        """Whether this engine's kind can give whole documents."""
        return KINDS[self._engines[name].kind].fetch is not Engine.fetch

    def document(
        self, key: str, principals: tuple[str, ...] = (), copy: EngineCopy | None = None
    ) -> Document | None:
        """The whole of a result, if its engine has it. Only a URL's key needs a `copy`."""
        name, id = copy or key.partition(":")[::2]
        if not id or name not in self.names(principals):
            return None
        asker = self._asker()
        fetching = asker.answer(
            name, lambda engine: engine.fetch(id, principals), time.monotonic() + self._deadline
        )
        answer = asker.background.start(fetching).result()
        if answer.problem and not answer.hits:
            raise EngineUnavailable(
                f"{name}, which has this document, gave no answer: {answer.problem}. Try again."
            )
        found = (hit.document for hit in answer.hits)
        return next((document for document in found if hit_key(name, document) == key), None)

    def close(self) -> None:
        """Drop this process's connections and end its thread."""
        with self._lock:
            asker = self._askers.pop(os.getpid(), None)
        if asker:
            asker.background.close()

    def _asker(self) -> "_Asker":
        with self._lock:
            if os.getpid() not in self._askers:
                self._askers[os.getpid()] = _Asker(self._engines, self._clock)
            return self._askers[os.getpid()]


def _notes(name: str, question: Question, answer: Answer) -> Iterator[str]:
    if question.is_cut:
        yield f"Only the first {len(question.text):,} characters were searched in {name}."
    uncounted = [each for each in question.selection.facets if each not in answer.facets]
    if uncounted and answer.hits and not question.selection.is_offer:
        yield f"The counts by {', '.join(uncounted)} leave out {name}."


def _restricted(hit: Hit, access: tuple[str, ...] | None) -> Hit:
    """The hit, with its engine's access list unless it has one of its own."""
    if access is None or hit.document.access is not None:
        return hit
    return replace(hit, document=replace(hit.document, access=access))


def _finished(pending: Mapping[_Search, Future[Answer]], end: float) -> dict[_Search, Answer]:
    wait(pending.values(), timeout=end - time.monotonic())
    return {
        search: future.result()
        for search, future in pending.items()
        if future.done() and not future.cancelled()
    }


class _Asker:
    """One process's engines and breakers. Only its event loop touches them, so there is no lock."""

    def __init__(self, engines: Mapping[str, EngineOptions], clock: Callable[[], float]) -> None:
        self._engines = {name: KINDS[options.kind](options) for name, options in engines.items()}
        self._breakers = {
            name: CircuitBreaker(TOLERATED_FAILURES, FIRST_PAUSE, LONGEST_PAUSE, clock)
            for name in engines
        }
        self._last_fields: dict[tuple[str, tuple[str, ...]], Mapping[str, FieldKind]] = {}
        self.background = Background(engine.close for engine in self._engines.values())

    async def search(self, name: str, question: Question, end: float) -> Answer:
        try:
            self._engines[name].screen(question)
            answer = await self.answer(name, lambda engine: engine.search(question), end)
        except LeftOut as reason:
            return Answer(name, left_out=str(reason))
        notes = () if answer.problem else _notes(name, question, answer)
        return replace(answer, note=" ".join(notes) or None)

    async def fields(
        self, name: str, principals: tuple[str, ...], end: float
    ) -> dict[str, FieldKind]:
        """Of an engine that does not answer, the declared ones and those that it last had."""
        engine, key = self._engines[name], (name, principals)
        if len(self._last_fields) >= _REMEMBERED_USERS and key not in self._last_fields:
            self._last_fields.clear()
        # The search that follows reports any failure, and counts it.
        with suppress(Exception):
            if self._breakers[name].is_closed:
                async with asyncio.timeout(end - time.monotonic()):
                    self._last_fields[key] = await engine.fields(principals)
        declared = engine.options.typed_fields if isinstance(engine.options, IndexMapping) else {}
        kinds = {name: each.type or "keyword" for name, each in declared.items()}
        return {**kinds, **self._last_fields.get(key, {})}

    async def answer(self, name: str, request: _Request, end: float) -> Answer:
        engine, breaker = self._engines[name], self._breakers[name]
        start = time.monotonic()
        if not breaker.admits(end - start):
            return Answer(name, problem=f"resting: {breaker.cause}")
        try:
            async with asyncio.timeout(end - start):
                results = await request(engine)
        except LeftOut:
            breaker.succeeded()
            raise
        except TimeoutError:
            problem = self._note(name, EngineError(_TIMED_OUT, "", outage=True))
        except EngineError as error:
            problem = self._note(name, error)
        except Exception as error:  # The page must outlive any fault in asking one engine.
            problem = self._note(name, EngineError(f"failed ({type(error).__name__})", ""))
        else:
            breaker.succeeded()
            gap = "partial results" if results.gap and not engine.options.accept_partial else None
            hits = tuple(_restricted(hit, engine.options.access) for hit in results.hits)
            seconds = time.monotonic() - start
            answer = Answer(name, hits, results.total, seconds, gap, facets=results.facets)
            return replace(answer, is_steady=engine.is_steady)
        return Answer(name, seconds=time.monotonic() - start, problem=problem)

    def _note(self, name: str, error: EngineError) -> str:
        # A refusal may be the fault of one visitor's query, which must not bar the others'.
        if not error.outage:
            self._breakers[name].succeeded()
        elif seconds := self._breakers[name].failed(error.problem, error.retry_after):
            logger.warning(
                "Engine %s rests for %.0f s: %s. Run `striver check`.", name, seconds, error.problem
            )
        return error.problem
