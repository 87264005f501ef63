"""Parsing on several cores."""

import os
import subprocess
import sys
from collections.abc import Callable
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from queue import LifoQueue

from striver.core.errors import StriverError
from striver.ingest import limits
from striver.ingest.formats.page import DEFAULT_READING, Page, ReadOptions


class Parsers:
    """Worker processes that any thread may use. Each starts when it is first needed.

    `on_start` is called as the first one does: the caller will now have time to spare.
    """

    def __init__(
        self, language: str = DEFAULT_READING.language, on_start: Callable[[], None] = lambda: None
    ) -> None:
        self.language, self._on_start = language, on_start
        self._processes: list[subprocess.Popen[bytes]] = []
        self._idle: LifoQueue[Connection | None] = LifoQueue(min(os.cpu_count() or 1, 4))
        while not self._idle.full():
            self._idle.put(None)

    def __len__(self) -> int:
        return self._idle.maxsize

    def scan_reading(self) -> str:
        """Changes when scans would be read otherwise, as after Tesseract is installed."""
        from striver.ingest.formats.ocr import data_for

        return data_for(self.language)

    def read(
        self,
        name: str,
        kind: str,
        content: bytes,
        charset: str = "",
        options: ReadOptions = DEFAULT_READING,
    ) -> Page:
        """As `read_page`, within the limits on time and memory."""
        seconds = round(limits.PARSER_SECONDS * (1 + len(content) / 1e6))
        options = options._replace(language=self.language)
        worker = self._idle.get()
        try:
            worker = worker or self._start()
            worker.send((seconds, name, kind, content, charset, options))
            answer = worker.recv()
        except (EOFError, OSError) as error:
            worker = None
            raise StriverError(
                f"{name}: the parser crashed, or took over {seconds} s. Check that the file opens."
            ) from error
        finally:
            self._idle.put(worker)
        if not isinstance(answer, Page):
            raise StriverError(answer)
        return answer

    def close(self) -> None:
        """End the workers."""
        for process in self._processes:
            process.kill()
            process.wait()

    def _start(self) -> Connection:
        # `multiprocessing` would fork a threaded process, or run the caller's script again.
        ours, theirs = Pipe()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "striver.ingest.worker", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            )
        self._processes.append(process)
        if process is self._processes[0]:
            self._on_start()
        return ours
