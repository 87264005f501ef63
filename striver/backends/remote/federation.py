"""Asking all remote engines at once, under one deadline.

Requests run on one event loop in a thread of its own. Cancelling them there closes their
connections, so an engine that hangs or trickles holds on to nothing past the deadline.
"""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import wait

from striver.backends.remote.background import Background
from striver.backends.remote.kinds import KINDS
from striver.backends.remote.options import EngineOptions
from striver.backends.remote.question import Question
from striver.backends.remote.reading import EngineError
from striver.backends.remote.resting import Rest
from striver.records import Answer

_TIMED_OUT = "timed out"

logger = logging.getLogger(__name__)


class Federation:
    """The remote engines of a site. Safe to share between threads, and to use after a fork."""

    def __init__(
        self,
        engines: Mapping[str, EngineOptions],
        deadline: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`deadline` is in seconds; `clock` times the engines' rests."""
        self._engines = dict(engines)
        self._deadline = deadline
        self._clock = clock
        self._lock = threading.Lock()
        self._askers: dict[int, _Asker] = {}  # By process, since threads do not survive a fork.

    def ask(self, text: str, *, plain: bool = False) -> Callable[[], list[Answer]]:
        """Start every request. The function returned waits for one answer an engine.

        `plain` turns the query language off.
        """
        question = Question.read(text, plain)
        if not question.text or not self._engines:
            return lambda: [Answer(name, total=0) for name in self._engines]
        end = time.monotonic() + self._deadline
        asker = self._asker()
        pending = {
            name: asker.background.start(asker.answer(name, question, end))
            for name in self._engines
        }

        def answers() -> list[Answer]:
            done, _ = wait(pending.values(), timeout=end - time.monotonic())
            return [
                future.result()
                if future in done and not future.cancelled()
                else Answer(name, seconds=self._deadline, problem=_TIMED_OUT)
                for name, future in pending.items()
            ]

        return answers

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


class _Asker:
    """One process's engines and rests. Only its event loop touches them, so there is no lock."""

    def __init__(self, engines: Mapping[str, EngineOptions], clock: Callable[[], float]) -> None:
        self._engines = {name: KINDS[options.kind](options) for name, options in engines.items()}
        self._rests = {name: Rest(clock) for name in engines}
        self.background = Background(engine.connection for engine in self._engines.values())

    async def answer(self, name: str, question: Question, end: float) -> Answer:
        engine, rest = self._engines[name], self._rests[name]
        start = time.monotonic()
        if not rest.admits(end - start):
            return Answer(name, problem=f"resting: {rest.cause}")
        try:
            async with asyncio.timeout(end - start):
                results = await engine.search(question)
        except TimeoutError:
            problem = self._note(name, EngineError(_TIMED_OUT, "", outage=True))
        except EngineError as error:
            problem = self._note(name, error)
        except Exception as error:  # The page must outlive any fault in asking one engine.
            problem = self._note(name, EngineError(f"failed ({type(error).__name__})", ""))
        else:
            rest.answered()
            partial = (
                "partial results" if results.gap and not engine.options.accept_partial else None
            )
            return Answer(name, results.hits, results.total, time.monotonic() - start, partial)
        return Answer(name, seconds=time.monotonic() - start, problem=problem)

    def _note(self, name: str, error: EngineError) -> str:
        # A refusal may be the fault of one visitor's query, which must not bar the others'.
        if not error.outage:
            self._rests[name].answered()
        elif seconds := self._rests[name].failed(error.problem, error.retry_after):
            logger.warning(
                "Engine %s rests for %.0f s: %s. Run `striver check`.", name, seconds, error.problem
            )
        return error.problem
