"""Users' files as bytes or text, gzipped or not."""

import codecs
import gzip
import io
import logging
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from striver.core.errors import StriverError

MAX_BYTES = 64_000_000
"""The most that is held at once: one line of a streamed file, or a whole file read in one go."""
MAX_EXPANSION = 200
"""Past `MAX_BYTES`, how many times its own size gzip may unpack to. Real text stays under 50."""
SAVE_AS_UTF8 = "Save it as UTF-8."
STDIN = "standard input"
"""As a path, this text stands for that stream."""

_BLOCK = 1 << 18
_GZIP = b"\x1f\x8b"

_logger = logging.getLogger(__name__)


def read_lines(
    path: Path | str, encoding: str | None = None, advice: str = SAVE_AS_UTF8
) -> Iterator[str]:
    """Stream a file's lines, as `open` does. `advice` is what to do about a doubtful encoding."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished = ""
    number = 1
    for text in _decoded(stream_bytes(path), path, encoding, advice):
        lines = newlines.decode(text, final=not text).split("\n")
        lines[0] = unfinished + lines[0]
        if len(lines[0]) + (len(lines) > 1) > MAX_BYTES:
            raise StriverError(
                f"{path}, line {number}: the line is over the limit of {megabytes(MAX_BYTES)}."
                " Put each record on a line of its own, or split the record."
            )
        unfinished = lines.pop()
        number += len(lines)
        yield from [line + "\n" for line in lines]
    if unfinished:
        yield unfinished


def read_text(path: Path | str, encoding: str | None = None) -> str:
    """A whole file as text, with plain newlines."""
    return decode(read_bytes(path), path, encoding)


def read_bytes(path: Path | str) -> bytes:
    """A whole file, unpacked if it is gzipped."""
    return join_blocks(stream_bytes(path), path)


def join_blocks(blocks: Iterable[bytes], name: Path | str, limit: int = MAX_BYTES) -> bytes:
    """The blocks as one, reading no further than the limit."""
    whole = bytearray()
    for block in blocks:
        whole += block
        if len(whole) > limit:
            raise StriverError(f"{name}: over the size limit of {megabytes(limit)}. Split it up.")
    return bytes(whole)


def gunzipped(content: bytes, name: str) -> bytes:
    """The bytes, unpacked if they are gzipped."""
    if not content.startswith(_GZIP):
        return content
    stream = gzip.GzipFile(fileobj=io.BytesIO(content))
    try:
        return join_blocks(iter(lambda: stream.read(_BLOCK), b""), name)
    except (OSError, EOFError, zlib.error) as error:
        raise StriverError(f"{name}: the gzip file is cut short or damaged.") from error


def decode(
    content: bytes, name: Path | str, encoding: str | None = None, advice: str = SAVE_AS_UTF8
) -> str:
    """The text that the bytes hold, with plain newlines."""
    return io.StringIO("".join(_decoded([content], name, encoding, advice)), newline=None).read()


def megabytes(size: int) -> str:
    """A limit as messages state it."""
    return f"{size / 1e6:g} MB"


def _open(path: Path | str) -> io.BufferedReader:
    stream: Any = sys.stdin.buffer if path == STDIN else io.FileIO(path)
    return io.BufferedReader(stream)


def stream_bytes(path: Path | str) -> Iterator[bytes]:
    """A file in blocks, unpacked if it is gzipped. Each ends with a line, unless that is huge."""
    try:
        with _open(path) as file:
            packed = file.peek(2).startswith(_GZIP)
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


def _decoded(
    blocks: Iterable[bytes], name: Path | str, encoding: str | None, advice: str
) -> Iterator[str]:
    """Each block's text, then an empty string. Plain ASCII says nothing about the encoding."""
    decoder = codecs.getincrementaldecoder(encoding or "ascii")()
    line, guessed = 1, False
    try:
        for number, block in enumerate(blocks):
            if not encoding and not (block.isascii() and b"\0" not in block):
                encoding = _detect(block)
                decoder = codecs.getincrementaldecoder(encoding)()
                guessed = not encoding.lower().startswith("utf")
            if guessed:
                _refuse_mixture(block)
            if text := decoder.decode(block).removeprefix("" if number else "\ufeff"):
                yield text
            line += block.count(b"\n")
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise StriverError(f"{name}, line {line}: not text in one encoding. {advice}") from error
    if guessed:
        _logger.warning("%s: read as %s, which is a guess. %s", name, encoding, advice)


def _detect(block: bytes) -> str:
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    guess = chardet.detect(block, encoding_era=era, max_bytes=len(block), prefer_superset=True)
    return guess["encoding"] or "utf-8"


def _refuse_mixture(block: bytes) -> None:
    """An older encoding decodes almost any bytes, so it would garble UTF-8 without an error."""
    text = block.decode(errors="ignore")
    characters = len(text) - len(text.encode("ascii", errors="ignore"))
    if characters >= max(1, len(block) - len(text.encode())):
        block.decode("utf-8")  # Names the stray byte, if it is in this block.
        block.decode("ascii")
