"""An event loop in a thread of its own, for callers that are not asynchronous."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

_NAME_LOOKUP_THREADS = 64

T = TypeVar("T")


class Background:
    """Runs the coroutines that use some connections, and closes those at the end."""

    def __init__(self, closers: Iterable[Callable[[], Awaitable[None]]]) -> None:
        self._closers = list(closers)
        self._loop = asyncio.new_event_loop()
        # Name lookups cannot be cancelled, and one engine's must not hold up another's.
        self._loop.set_default_executor(ThreadPoolExecutor(_NAME_LOOKUP_THREADS))
        self._thread = threading.Thread(target=self._loop.run_forever, name="engines", daemon=True)
        self._thread.start()

    def start(self, job: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(job, self._loop)

    def close(self) -> None:
        """Cancel what still runs, and end the thread."""
        self.start(self._disconnect()).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _disconnect(self) -> None:
        jobs = asyncio.all_tasks() - {asyncio.current_task()}
        for job in jobs:
            job.cancel()
        await asyncio.gather(*jobs, return_exceptions=True)
        for close in self._closers:
            await close()
        await self._loop.shutdown_asyncgens()
