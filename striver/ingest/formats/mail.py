"""One e-mail, by the standard library. Its attachments go to the other readers."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from email import message_from_bytes, policy
from email.headerregistry import HeaderRegistry
from email.message import Message
from email.utils import parsedate_to_datetime

from w3lib.encoding import resolve_encoding

from striver.core.errors import StriverError
from striver.ingest import limits
from striver.ingest.formats.file_types import BY_MEDIA_TYPE, BY_SUFFIX, ending_of
from striver.ingest.formats.joining import all_content, joined
from striver.ingest.formats.page import (
    DEFAULT_READING,
    Page,
    ReadOptions,
    one_line,
    property_fields,
    summary_fields,
)
from striver.ingest.formats.registry import read_page

# All headers are read as text: the parsers of addresses and dates fail on much real mail.
_POLICY = policy.default.clone(header_factory=HeaderRegistry(use_default_map=False))
_NAMED_ADDRESS = re.compile(r"(.+?) *<.*>|\S+(?: at \S+)? \((.+)\)")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_TRANSFER = "content-transfer-encoding"
_NOT_ATTACHED = ("", "old_office", "mbox")
_Part = tuple[str, Page]


def read(content: bytes, options: ReadOptions = DEFAULT_READING) -> Page:
    """The text, then each attachment under its name. No header but the subject is text."""
    message = _parse(content)
    if not any(name in message for name in ("from", "subject", "date", "content-type")):
        raise StriverError("not an e-mail: it has no headers. Save it again as EML.")
    page, date = joined(_Parts(options).of(message)), None
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(_header(message, "date")).date().isoformat()
    sender = _header(message, "from")
    if named := _NAMED_ADDRESS.fullmatch(sender):
        sender = named[1] or named[2]
    return replace(
        page,
        title=_header(message, "subject"),
        date=date,
        fields=summary_fields([], [_header(message, "keywords")])
        + property_fields(
            author=[sender.strip("\"'<> ")], language=[_header(message, "content-language")]
        ),
        metadata={it: (text,) for it in ("from", "to", "cc") if (text := _header(message, it))},
    )


def _parse(content: bytes) -> Message:
    return message_from_bytes(content.removeprefix(codecs.BOM_UTF8).lstrip(), policy=_POLICY)


def _header(message: Message, name: str) -> str:
    return one_line(str(message.get(name, "")))


class _Parts:
    """The parts of one message, and of those within it."""

    def __init__(self, options: ReadOptions) -> None:
        self._options, self._attachments = options, 0

    def of(self, part: Message) -> Iterator[_Part]:
        media, name = part.get_content_type(), one_line(part.get_filename() or "")
        if media in _ENCRYPTED:
            yield "", Page(omissions=("its content is encrypted, and is not read.",))
        elif media == "multipart/alternative" and (forms := _children(part)):
            # The richest form comes last. Some are left empty, or are a calendar's entry.
            texts = [it for it in forms if it.get_content_type().endswith(("/plain", "/html"))]
            pages = (
                joined(self.of(it)) for it in reversed(forms) if it in texts or it.is_multipart()
            )
            yield "", next((it for it in pages if it.text or it.omissions), Page())
        elif media == "multipart/signed":
            yield from (it for signed in _children(part)[:1] for it in self.of(signed))
        elif media in ("message/rfc822", "message/global"):
            yield from (self._attached_message(it) for it in _children(part))
        elif media.startswith("multipart/") and part.is_multipart():
            yield from (it for child in _children(part) for it in self.of(child))
        elif not name and media.startswith(("text/plain", "text/html", "multipart/")):
            yield "", self._read("its text", "html" if media == "text/html" else "plain", part)
        elif not (media.startswith("image/") and "content-id" in part):  # As a logo is.
            yield name, self._attachment(name, part)

    def _attached_message(self, message: Message) -> _Part:
        self._count()
        return _header(message, "subject"), joined(self.of(message))

    def _attachment(self, name: str, part: Message) -> Page:
        ending = ending_of(name)
        found = BY_SUFFIX.get(ending) or BY_MEDIA_TYPE.get(part.get_content_type())
        kind = "plain" if ending in (".csv", ".tsv") else found.reader if found else ""
        if kind == "mail":
            return joined([self._attached_message(_parse(_payload(part)))])
        self._count()
        if kind in _NOT_ATTACHED:
            return Page(unread=(ending,))
        try:
            page = self._read(name or "an attachment", kind, part)
        except StriverError as error:
            return Page(omissions=(str(error),))
        return replace(page, omissions=tuple(f"{name}: {it}" for it in page.omissions))

    def _read(self, name: str, kind: str, part: Message) -> Page:
        content, charset = _payload(part), part.get_content_charset() or ""
        # Much mail that is called ASCII is not.
        charset = "" if "ascii" in charset else resolve_encoding(charset) or charset
        content = all_content(content) if kind == "html" else content
        return read_page(name, kind, content, charset, self._options)

    def _count(self) -> None:
        self._attachments += 1
        if self._attachments > limits.MAX_ATTACHMENTS:
            raise StriverError(f"over the limit of {limits.MAX_ATTACHMENTS} attachments.")


def _children(part: Message) -> list[Message]:
    payload = part.get_payload()
    return [it for it in payload if isinstance(it, Message)] if part.is_multipart() else []


def _payload(part: Message) -> bytes:
    if (encoding := _header(part, _TRANSFER)).lower() in ("base64", "quoted-printable"):
        # With a space after its name, it would not be decoded.
        part.replace_header(_TRANSFER, encoding)
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""
