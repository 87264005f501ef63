"""Jobs in processes of their own, of which a lock on a file lets one run at a time."""

import fcntl
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def unless_locked(file: Path) -> Iterator[int | None]:
    """The descriptor that holds the lock; None if another has it."""
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        held = None
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = descriptor
        yield held
    finally:
        os.close(descriptor)  # A child that has inherited the lock keeps it.


def start_module(
    module: str, *arguments: object, lock: int, stdin: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    """It keeps the lock until it ends. The caller must wait for it."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *map(str, arguments)],
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        pass_fds=[lock],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
