"""The process that `merger` starts. It ends once writes pause, or its input is closed."""

import os
import select
import signal
import sys
import time
from pathlib import Path

from striver.core.errors import StriverError
from striver.indexing.local_index import LocalIndex
from striver.indexing.options import IndexOptions

_IDLE_SECONDS = 10
_POLL_SECONDS = 0.2
_NICENESS = 5


def main(folder: Path, options: IndexOptions) -> None:
    index = LocalIndex(folder.parent, options)
    deadline, is_last = time.monotonic() + _IDLE_SECONDS, False
    while True:
        if index.merge(folder.name):
            deadline = time.monotonic() + _IDLE_SECONDS
        elif is_last:
            return
        else:
            is_closed = select.select([sys.stdin], [], [], _POLL_SECONDS)[0]
            is_last = bool(is_closed) or time.monotonic() > deadline


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.nice(_NICENESS)
    try:
        main(Path(sys.argv[1]), IndexOptions.model_validate_json(sys.argv[2]))
    except (StriverError, OSError) as error:
        sys.exit(f"The segments of {sys.argv[1]} were not merged: {error}")
