"""An existing Whoosh index, such as Haystack's, searched in a thread of its own."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

from striver.core.fields import FieldKind
from striver.engines.engine import Engine
from striver.engines.options import WhooshOptions
from striver.engines.question import Question
from striver.engines.replies import EngineError, EngineReply

if TYPE_CHECKING:
    from striver.engines.whoosh_search import WhooshSearch

T = TypeVar("T")


class WhooshEngine(Engine[WhooshOptions]):
    has_fields = True
    is_steady = True

    def __init__(self, options: WhooshOptions) -> None:
        super().__init__(options)
        # Whoosh's searcher is not thread-safe. A search that is cancelled in the queue never runs.
        self._thread = ThreadPoolExecutor(1, "whoosh")
        self._open: WhooshSearch | None = None

    async def search(self, question: Question) -> EngineReply:
        return await self._run(lambda index: index.search(question))

    async def fields(self, principals: tuple[str, ...]) -> Mapping[str, FieldKind]:
        return await self._run(lambda index: index.schema.kinds)

    async def sample(self) -> EngineReply:
        return await self._run(lambda index: index.sample())

    async def fetch(self, id: str, principals: tuple[str, ...]) -> EngineReply:
        return await self._run(lambda index: index.fetch(id, principals))

    async def close(self) -> None:
        self._thread.submit(self._release)
        self._thread.shutdown(wait=False)

    async def _run(self, job: Callable[["WhooshSearch"], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(lambda: job(self._current())))

    def _current(self) -> "WhooshSearch":
        from striver.engines.whoosh_search import WhooshSearch

        try:
            if self._open is None or not self._open.index.is_current:
                earlier = self._open
                self._release()
                self._open = WhooshSearch(self.options, earlier)
        except EngineError:
            raise
        except ImportError as error:
            advice = "Its schema uses a module that Striver's Python lacks: install it there."
            raise EngineError("cannot open the index", advice, str(error)) from None
        except Exception as error:  # Unpickling a damaged file may raise anything.
            advice = "Set `path` to a Whoosh index's folder that may be read; check `index_name`."
            raise EngineError("cannot open the index", advice, str(error)) from None
        return self._open

    def _release(self) -> None:
        if self._open:
            self._open.index.close()
            self._open = None
