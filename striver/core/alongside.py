"""Work on a second core. It gains where it is mostly kernels, NumPy or writing to disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

_Result = TypeVar("_Result")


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
