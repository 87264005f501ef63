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
_LAST_MERGES = 2
_NICENESS = 5


def main(folder: Path, options: IndexOptions) -> None:
    index = LocalIndex(folder.parent, options)
    deadline, pause = time.monotonic() + _IDLE_SECONDS, 0.0
    while time.monotonic() < deadline and not select.select([sys.stdin], [], [], pause)[0]:
        pause = 0.0 if index.merge(folder.name) else _POLL_SECONDS
        deadline = deadline if pause else time.monotonic() + _IDLE_SECONDS
    # Its parent may be waiting, while other processes' writes never let the work end.
    for _ in range(_LAST_MERGES):
        index.merge(folder.name)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.nice(_NICENESS)
    try:
        main(Path(sys.argv[1]), IndexOptions.model_validate_json(sys.argv[2]))
    except (StriverError, OSError) as error:
        sys.exit(f"The segments of {sys.argv[1]} were not merged: {error}")
