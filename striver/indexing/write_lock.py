"""One writer at a time for a collection, among all threads and processes."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from striver.core.errors import IndexBusy

_POLL_SECONDS = 0.003


class WriteLock:
    """Threads queue in memory, so that only one of them polls the file."""

    def __init__(self, folder: Path, name: str) -> None:
        self._path, self._name = folder / f".{name}.lock", name
        self._among_threads = threading.Lock()

    @contextmanager
    def held(self, on_wait: Callable[[], object], patience: float) -> Iterator[None]:
        """If it is taken, call `on_wait`, and raise IndexBusy after `patience` seconds."""
        if not (stack := self._acquire(0)):
            on_wait()
            if not (stack := self._acquire(min(patience, threading.TIMEOUT_MAX))):
                raise IndexBusy(
                    f"Another writer, such as `striver sync`, is at work on the collection"
                    f" {self._name}, so nothing was changed. Try again shortly."
                )
        with stack:
            yield

    def _acquire(self, seconds: float) -> ExitStack | None:
        from filelock import FileLock, Timeout

        deadline = time.monotonic() + seconds
        if not self._among_threads.acquire(timeout=seconds):
            return None
        with ExitStack() as stack:
            stack.callback(self._among_threads.release)
            left = max(deadline - time.monotonic(), 0)
            try:
                stack.enter_context(FileLock(self._path).acquire(left, _POLL_SECONDS))
            except Timeout:
                return None
            return stack.pop_all()
