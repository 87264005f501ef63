"""A mailbox as its messages (RFC 4155). `mailbox.mbox` can neither stream nor read gzip."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from email.parser import BytesHeaderParser
from hashlib import sha256

from striver.core.decoding import MAX_BYTES, megabytes
from striver.core.errors import StriverError
from striver.ingest.formats import mail
from striver.ingest.formats.joining import joined
from striver.ingest.formats.page import DEFAULT_READING, Page, ReadOptions

# With its time, as not every program escapes a sentence that starts with "From ".
_SEPARATOR = re.compile(rb"(\xef\xbb\xbf)?From (.* \d\d?:\d\d.* \d{4}\b.*|- *\r?|\r?)\n")
_ESCAPED = re.compile(rb"^>(>*From )", re.MULTILINE)
_HEADERS_END = re.compile(rb"\n\r?\n")
_EXPUNGED = re.compile(r"[0-9a-f]{3}[89a-f]", re.IGNORECASE)  # Thunderbird's flag 0x0008.
_UNWANTED_LABELS = {"trash", "spam", "draft", "drafts"}


def read(content: bytes, options: ReadOptions = DEFAULT_READING) -> Page:
    """All the messages as one page, each under its subject, for a crawl's one address."""
    pages = (_message(it, at, options) for at, (_, it) in enumerate(messages([content]), 1))
    return joined((page.title, page) for page in pages)


def messages(blocks: Iterable[bytes], where: str = "") -> Iterator[tuple[str, bytes]]:
    """Each message that is not deleted, once, with a name that other messages do not change."""
    seen: set[str] = set()
    for message in _split(blocks, where):
        headers = BytesHeaderParser().parsebytes(_HEADERS_END.split(message, 1)[0])
        labels = {it.strip() for it in str(headers.get("x-gmail-labels", "")).lower().split(",")}
        if (
            _EXPUNGED.match(str(headers.get("x-mozilla-status", "")))
            or "D" in str(headers.get("x-status", ""))
            or labels & _UNWANTED_LABELS
        ):
            continue
        # Flags in the other headers change when a message is read or moved.
        identifier = str(headers.get("message-id", "")).strip()
        said = [identifier, *(str(headers.get(it, "")) for it in ("from", "date", "subject"))]
        body = b"".join(_HEADERS_END.split(message, 1)[1:]).replace(b"\r", b"").strip()
        whole = _digest(ascii(said).encode() + body)
        key = _digest(ascii(identifier).encode()) if identifier else whole
        if whole not in seen:
            yield whole if key in seen else key, message
        seen.update((key, whole))


def _message(content: bytes, number: int, options: ReadOptions) -> Page:
    try:
        page = mail.read(content, options)
    except StriverError as error:
        page = Page(omissions=(str(error),))
    return replace(page, omissions=tuple(f"message {number}: {it}" for it in page.omissions))


def _split(blocks: Iterable[bytes], where: str) -> Iterator[bytes]:
    message: bytearray | None = None
    for line in (line for block in blocks for line in io.BytesIO(block)):
        if _SEPARATOR.match(line):
            if message:
                yield _ESCAPED.sub(rb"\1", message)
            message = bytearray()
        elif message is not None:
            message += line
            if len(message) > MAX_BYTES:
                raise StriverError(f"{where}a message is over {megabytes(MAX_BYTES)}. Remove it.")
        elif line.strip():
            raise StriverError(f"{where}not a mailbox. Export it again as mbox.")
    if message:
        yield _ESCAPED.sub(rb"\1", message)


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]
