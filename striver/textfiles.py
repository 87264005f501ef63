"""Users' files as bytes or text: gzipped or not, in UTF-8, UTF-16 or Windows-1252."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from striver.errors import StriverError

MAX_BYTES = 64_000_000
"""The most that is held at once: one line of a streamed file, or a whole file read in one go."""
MAX_EXPANSION = 200
"""Past `MAX_BYTES`, how many times its own size gzip may unpack to. Real text stays under 50."""

USUAL_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")

_BLOCK = 1 << 18


def read_lines(path: Path | str) -> Iterator[str]:
    """Stream a file's lines. They keep a plain newline at their end, as with `open`."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished = ""
    number = 1
    try:
        for text in _decoded(_blocks(path), USUAL_ENCODINGS):
            lines = io.StringIO(newlines.decode(text, final=not text), newline="\n").readlines()
            if not lines:
                continue
            lines[0] = unfinished + lines[0]
            if len(lines[0]) > MAX_BYTES:
                raise StriverError(
                    f"{path}, line {number}: the line is over the limit of {megabytes(MAX_BYTES)}."
                    " Put each record on a line of its own, or split the record."
                )
            unfinished = "" if lines[-1].endswith("\n") else lines.pop()
            number += len(lines)
            yield from lines
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            number += error.object.count(b"\n", 0, error.start)
        raise _not_text(f"{path}, line {number}") from error
    if unfinished:
        yield unfinished


def read_text(path: Path | str) -> str:
    """A whole file as text, with plain newlines."""
    return decode(read_bytes(path), path)


def read_bytes(path: Path | str) -> bytes:
    """A whole file, unpacked if it is gzipped."""
    return join_blocks(_blocks(path), path)


def join_blocks(blocks: Iterable[bytes], name: Path | str, limit: int = MAX_BYTES) -> bytes:
    """The blocks as one, reading no further than the limit."""
    whole = bytearray()
    for block in blocks:
        whole += block
        if len(whole) > limit:
            raise StriverError(f"{name}: over the size limit of {megabytes(limit)}. Split it up.")
    return bytes(whole)


def decode(content: bytes, name: Path | str, encodings: Iterable[str] = USUAL_ENCODINGS) -> str:
    """The text that the bytes hold, with plain newlines."""
    try:
        return io.StringIO("".join(_decoded([content], encodings)), newline=None).read()
    except UnicodeError as error:
        raise _not_text(name) from error


def megabytes(size: int) -> str:
    """A limit as messages state it."""
    return f"{size / 1e6:g} MB"


def _blocks(path: Path | str) -> Iterator[bytes]:
    try:
        with Path(path).open("rb") as file:
            packed = file.peek(2).startswith(b"\x1f\x8b")
            stream = gzip.GzipFile(fileobj=file) if packed else file
            size = 0
            # Ending a block with its line keeps half a character from misleading the detector.
            while block := stream.read(_BLOCK) + stream.readline(_BLOCK):
                size += len(block)
                if size > MAX_BYTES and file.seekable() and size > MAX_EXPANSION * file.tell():
                    raise StriverError(
                        f"{path}: unpacks to over {MAX_EXPANSION} times its size."
                        " If that is right, unpack it first."
                    )
                yield block
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise StriverError(
            f"{path}: the gzip file is cut short or damaged. Copy it again."
        ) from error
    except OSError as error:
        raise StriverError(
            f"{path}: {error.strerror}. Check the path and its permissions."
        ) from error


def _decoded(blocks: Iterable[bytes], encodings: Iterable[str]) -> Iterator[str]:
    """Each block's text, then an empty string. Plain ASCII says nothing about the encoding."""
    decoder = None
    for block in blocks:
        if decoder is None and not (block.isascii() and b"\0" not in block):
            import chardet

            guess = chardet.detect(
                block, max_bytes=len(block), include_encodings=encodings, prefer_superset=True
            )
            decoder = codecs.getincrementaldecoder(guess["encoding"] or "utf-8")()
        if text := decoder.decode(block) if decoder else block.decode("ascii"):
            yield text
    yield decoder.decode(b"", final=True) if decoder else ""


def _not_text(place: Path | str) -> StriverError:
    return StriverError(f"{place}: this is not text in one encoding. Save it as UTF-8.")
