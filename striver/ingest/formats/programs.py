"""Other programs that readers call."""

import os
import signal
import subprocess
from tempfile import TemporaryDirectory

from striver.core.errors import StriverError
from striver.ingest import limits

_PREPARING_SECONDS = 2  # For drawing the next page, which a scan's size does not foretell.


def output_of(command: list[str], content: bytes = b"") -> bytes:
    """What the program makes of the content. Its time does not count against the parser's."""
    left = signal.alarm(0)
    try:
        # In an empty folder, a document that includes files by name finds none.
        with TemporaryDirectory() as empty:
            done = subprocess.run(
                command,
                input=content,
                capture_output=True,
                timeout=limits.PROGRAM_SECONDS,
                cwd=empty,
                env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # Each core has a parser already.
            )
    except subprocess.TimeoutExpired as error:
        raise StriverError(f"{command[0]} took over {limits.PROGRAM_SECONDS} s.") from error
    finally:
        signal.alarm(left and left + _PREPARING_SECONDS)
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise StriverError(f"{command[0]} failed. {said[-200:]}".strip())
    return done.stdout
