"""A mailbox on the disk as one document for each message. It streams, so it may be of any size."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from hashlib import sha256

from striver.core.alongside import map_ahead
from striver.core.decoding import stream_bytes
from striver.core.errors import StriverError
from striver.ingest.formats.page import Page, ReadOptions
from striver.ingest.parsers import Parsers
from striver.ingest.sync import digest_of


def mailbox_digest(path: str) -> str:
    whole = sha256()
    for block in stream_bytes(path):
        whole.update(block)
    return digest_of(whole.digest())


def read_mailbox(
    path: str, parsers: Parsers, report: Callable[[Page], None]
) -> Iterator[tuple[str, Page]]:
    """Each message's name and page. One that cannot be read is reported, and costs no other."""
    from striver.ingest.formats.mbox import messages

    def read(numbered: tuple[int, tuple[str, bytes]]) -> tuple[str, Page]:
        number, (key, content) = numbered
        name = f"message {number}"
        try:
            page = parsers.read(name, "mail", content, options=ReadOptions(keeps_markup=True))
        except StriverError as error:
            return key, Page(omissions=(str(error),))
        return key, replace(page, omissions=tuple(f"{name}: {it}" for it in page.omissions))

    numbered = enumerate(messages(stream_bytes(path), f"{path}: "), 1)
    for key, page in map_ahead(read, numbered, len(parsers)):
        report(page)
        if page.text or page.title:
            yield key, page
