"""Work on a second core. It gains where it is mostly kernels, NumPy or writing to disk."""

import gc
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_background = threading.Lock()


@contextmanager
def tuned_for_indexing() -> Iterator[None]:
    """Settings of the whole interpreter, for a command that makes many lasting objects.

    A thread that feeds a parser or a kernel needs the interpreter's lock for a moment at a time,
    and would wait 5 ms for each turn while its core idles. Documents are in no cycles, so the
    garbage collector would search them in vain.
    """
    interval, thresholds = sys.getswitchinterval(), gc.get_threshold()
    sys.setswitchinterval(0.001)
    gc.set_threshold(1_000_000, 100)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        gc.freeze()  # With the next line, it makes all objects old, so that none is searched yet.
        gc.unfreeze()
        gc.set_threshold(*thresholds)


def in_background(work: Callable[[], object]) -> None:
    """Start work that only saves time later: nobody gets its result, or hears of its failure.

    One piece runs at a time, since two threads that import libraries can meet half-made modules.
    """

    def run() -> None:
        with _background, suppress(Exception):
            work()

    threading.Thread(target=run).start()


@contextmanager
def alongside(work: Callable[[], _Result], is_long: bool) -> Iterator[Callable[[], _Result]]:
    """Start the work, and yield what waits for its result. Ask for that once, within the block.

    Short work is not worth a thread, and is done when it is asked for.
    """
    if not is_long:
        yield work
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(work).result


def map_ahead(
    work: Callable[[_Item], _Result], items: Iterable[_Item], threads: int, ahead: int = 16
) -> Iterator[_Result]:
    """Each item's result in turn. To bound memory, each thread is only `ahead` items further on."""
    from concurrent.futures import Future, ThreadPoolExecutor

    pending: deque[Future[_Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= ahead * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
