"""The process that parses pages, so that a file that crashes a parser costs only itself."""

import gc
import resource
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from striver.core.errors import StriverError
from striver.ingest.formats.registry import read_page
from striver.ingest.limits import PARSER_BYTES


def serve(connection: Connection) -> None:
    """Answer each request with a page or a message, until the other end closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)  # A page's nodes are many, and in no cycles.
    with suppress(ValueError):  # A lower limit is in force already.
        resource.setrlimit(resource.RLIMIT_DATA, (PARSER_BYTES, PARSER_BYTES))
    with suppress(EOFError, OSError):
        while True:
            seconds, name, *request = connection.recv()
            signal.alarm(seconds)  # Ends this process even inside a library's compiled code.
            try:
                answer: object = read_page(name, *request)
            except StriverError as error:
                answer = str(error)
            except Exception as error:  # Each library has its own ways to fail on a damaged file.
                answer = f"{name}: cannot be read ({type(error).__name__}: {str(error)[:200]})."
            signal.alarm(0)
            connection.send(answer)


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
