"""Starts the process that merges a collection's segments after quick writes.

A thread would share the interpreter with the searches, and slow each of them many times over.
"""

import subprocess
import threading
from contextlib import AbstractContextManager
from pathlib import Path

from striver.core.job_processes import start_module, unless_locked
from striver.indexing.options import IndexOptions

MERGER = "merger"
_OPTIONS = set(IndexOptions.model_fields) - {"synonyms"}


class Mergers:
    """The merging processes that this one has started. A collection has one at most."""

    def __init__(self, folder: Path, options: IndexOptions) -> None:
        self._folder, self._options = folder, options
        self._running: set[subprocess.Popen[bytes]] = set()

    def unless_running(self, name: str, job: str) -> AbstractContextManager[int | None]:
        """The descriptor that holds the collection's lock on a job; None if another has it."""
        return unless_locked(self._folder / f".{name}.{job}")

    def start(self, name: str) -> None:
        """Have the collection merged, unless that is under way."""
        with self.unless_running(name, MERGER) as lock:
            if lock is None:
                return
            arguments = self._folder / name, self._options.model_dump_json(include=_OPTIONS)
            process = start_module(
                "striver.indexing.merging", *arguments, lock=lock, stdin=subprocess.PIPE
            )
        self._running.add(process)
        threading.Thread(target=self._reap, args=(process,), daemon=True).start()

    def finish(self) -> None:
        """Wait until they have done what is due."""
        for process in list(self._running):
            _close_input(process)
            process.wait()

    def _reap(self, process: subprocess.Popen[bytes]) -> None:
        process.wait()
        _close_input(process)
        self._running.discard(process)


def _close_input(process: subprocess.Popen[bytes]) -> None:
    if process.stdin:
        process.stdin.close()
