"""Asking all remote engines at once, under one deadline.

Requests run on one event loop in a thread of its own. Cancelling them there closes their
connections, so an engine that hangs or trickles holds on to nothing past the deadline.
"""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import Any

from striver.core.circuit_breaker import CircuitBreaker
from striver.core.documents import Answer, Document
from striver.core.keys import hit_key
from striver.core.selection import Selection
from striver.engines.background import Background
from striver.engines.engine import Engine
from striver.engines.kinds import KINDS
from striver.engines.options import EngineOptions
from striver.engines.question import LARGEST_SPARE_SHARE, Question
from striver.engines.replies import EngineError, EngineReply
from striver.text.syntax import Query

TOLERATED_FAILURES, FIRST_PAUSE, LONGEST_PAUSE = 3, 2.0, 60.0

_TIMED_OUT = "timed out"
_EVERYTHING = Selection()
_SECONDS_PER_HIT = 0.001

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

    def fields(self, principals: tuple[str, ...] = ()) -> set[str]:
        """The fields that any of this user's engines can filter by."""
        return {"collection"} if self.names(principals) else set()

    def ask(
        self, query: Query, selection: Selection = _EVERYTHING, principals: tuple[str, ...] = ()
    ) -> Callable[[], list[Answer]]:
        """Start every request. The function returned waits for one answer an engine."""
        names = self.names(principals)
        if selection.filters or selection.sort:
            reason = "it cannot apply filters or sort"
            return lambda: [Answer(name, left_out=reason) for name in names]
        questions = {
            name: Question.of(query, self._deadline, KINDS[options.kind].max_query_characters)
            for name, options in self._engines.items()
            if name in names
        }
        if not any(question.text for question in questions.values()):
            return lambda: [Answer(name, total=0) for name in names]
        end = time.monotonic() + self._deadline
        asker = self._asker()
        pending = {
            name: asker.background.start(asker.search(name, question, end))
            for name, question in questions.items()
        }

        def answers() -> list[Answer]:
            # The deadline is the page's, so the wait leaves time to rank the hits already in.
            spare = self._deadline * LARGEST_SPARE_SHARE
            early = _finished(pending, end - spare)
            hits = sum(len(answer.hits) for answer in early.values())
            done = _finished(pending, end - min(spare, hits * _SECONDS_PER_HIT))
            return [
                done.get(name) or Answer(name, seconds=self._deadline, problem=_TIMED_OUT)
                for name in pending
            ]

        return answers

    def document(self, key: str, principals: tuple[str, ...] = ()) -> Document | None:
        """The whole of a result that has no address of its own, if its engine can give it."""
        name, _, id = key.partition(":")
        if name not in self.names(principals):
            return None
        asker = self._asker()
        fetching = asker.answer(
            name, lambda engine: engine.fetch(id), time.monotonic() + self._deadline
        )
        found = (hit.document for hit in asker.background.start(fetching).result().hits)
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


def _finished(pending: Mapping[str, Future[Answer]], end: float) -> dict[str, Answer]:
    wait(pending.values(), timeout=end - time.monotonic())
    return {
        name: future.result()
        for name, future in pending.items()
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
        self.background = Background(engine.connection for engine in self._engines.values())

    async def search(self, name: str, question: Question, end: float) -> Answer:
        answer = await self.answer(name, lambda engine: engine.search(question), end)
        if question.is_cut and not answer.problem:
            note = f"Only the first {len(question.text):,} characters were searched in {name}."
            return replace(answer, note=note)
        return answer

    async def answer(self, name: str, request: _Request, end: float) -> Answer:
        engine, breaker = self._engines[name], self._breakers[name]
        start = time.monotonic()
        if not breaker.admits(end - start):
            return Answer(name, problem=f"resting: {breaker.cause}")
        try:
            async with asyncio.timeout(end - start):
                results = await request(engine)
        except TimeoutError:
            problem = self._note(name, EngineError(_TIMED_OUT, "", outage=True))
        except EngineError as error:
            problem = self._note(name, error)
        except Exception as error:  # The page must outlive any fault in asking one engine.
            problem = self._note(name, EngineError(f"failed ({type(error).__name__})", ""))
        else:
            breaker.succeeded()
            partial = (
                "partial results" if results.gap and not engine.options.accept_partial else None
            )
            return Answer(name, results.hits, results.total, time.monotonic() - start, partial)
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
