"""Named arrays in one memory-mapped file."""

import mmap
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import orjson

from striver.core.arrays import Arrays
from striver.core.files import replacing
from striver.indexing.checksums import CHECKSUM_BYTES, checksum, is_intact

_ALIGNMENT = 64
_TRAILER_BYTES = 8


def save(path: Path, label: str | Callable[[], str], arrays: Arrays) -> None:
    """Write a checksum of the rest, the arrays, their table as JSON, and the table's offset.

    A label that takes time to find is asked for once the arrays are written.
    """
    table = {}
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as file:
        file.write(bytes(CHECKSUM_BYTES))
        for name, array in arrays.items():
            file.write(bytes(-file.tell() % _ALIGNMENT))
            table[name] = (array.dtype.str, array.shape, file.tell())
            file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        offset = file.tell()
        file.write(orjson.dumps({"label": label() if callable(label) else label, "arrays": table}))
        file.write(offset.to_bytes(_TRAILER_BYTES, "little"))
        file.flush()
        file.seek(0)
        file.write(checksum(Path(file.name), CHECKSUM_BYTES).encode())


def load(path: Path, label: str, thorough: bool = False) -> Arrays | None:
    """Map a file's arrays; None if it is absent, damaged, or saved under another label."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        expected = file.read(CHECKSUM_BYTES).decode("latin-1")
        if is_intact(path, expected, thorough, CHECKSUM_BYTES):
            return load_unchecked(path, label)
    return None


def load_unchecked(path: Path, label: str) -> Arrays | None:
    """As `load`, but it takes changed bytes, and files of format 1, which have no checksum."""
    try:
        with path.open("rb") as file:
            memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        offset = int.from_bytes(memory[-_TRAILER_BYTES:], "little")
        contents = orjson.loads(memory[offset:-_TRAILER_BYTES])
        if contents["label"] != label:
            return None
        return {
            name: np.ndarray(shape, dtype, memory, start)
            for name, (dtype, shape, start) in contents["arrays"].items()
        }
    except (FileNotFoundError, ValueError, TypeError, KeyError):
        return None
