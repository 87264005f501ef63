"""Whether a file still holds the bytes that were written."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from xxhash import xxh3_64

CHECKSUM_BYTES = 16
ALWAYS_READ_BYTES = 4_000_000
"""A smaller file is read each time it is checked, which takes under a millisecond."""

NOTE_SUFFIX = ".checked"

FileState = tuple[int, int, int, int] | None


def file_state(path: str | Path) -> FileState:
    """Changes with every write, even if the time of modification is put back."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def checksum(path: Path, start: int = 0) -> str:
    """The XXH3 hash of a file from `start` on, in hexadecimal."""
    with path.open("rb") as file:
        file.seek(start)
        return hashlib.file_digest(file, xxh3_64).hexdigest()


def is_intact(path: Path, expected: str, thorough: bool = False, start: int = 0) -> bool:
    """Whether a file has this checksum.

    A large file is read once for each state, which a `.checked` file beside it remembers.
    `thorough` reads it anyway, and so also finds what a failing disk has changed.
    """
    if (state := file_state(path)) is None:
        return False
    if state[0] < ALWAYS_READ_BYTES:
        return checksum(path, start) == expected
    note, passed = _note_of(path), f"{expected} {state}".encode()
    with suppress(OSError):
        if not thorough and note.read_bytes() == passed:
            return True
    intact = checksum(path, start) == expected
    with suppress(OSError):
        note.write_bytes(passed if intact else b"")
    return intact


def move(path: Path, target: Path) -> None:
    """Rename a file. That changes its state, but one that has been checked need not be again."""
    noted = ""
    with suppress(FileNotFoundError):
        noted = _note_of(path).read_text()
    expected, _, state = noted.partition(" ")
    is_checked = state == str(file_state(path))
    path.rename(target)
    if is_checked:
        _note_of(target).write_text(f"{expected} {file_state(target)}")


def _note_of(path: Path) -> Path:
    return path.with_name(path.name + NOTE_SUFFIX)
