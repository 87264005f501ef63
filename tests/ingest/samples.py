"""Small files for the readers' tests. Those in `files/` were saved by LibreOffice."""

import io
import zipfile
from email.message import EmailMessage
from pathlib import Path

import pypdfium2

from striver.ingest.formats.file_types import type_by_name
from striver.ingest.formats.page import ReadOptions
from striver.ingest.formats.registry import read_page

FILES = Path(__file__).parent / "files"
MAN_PAGE = r""".\" A comment.
.TH BREW 1 2024-03-25
.SH NAME
brew \- make caf\('e coffee
.SH OPTIONS
.TP
.B \-\-strong
Use more beans.
"""


def sample(name):
    return (FILES / name).read_bytes()


def read(name, content=None, **options):
    content = sample(name) if content is None else content
    content = content.encode() if isinstance(content, str) else content
    reading = ReadOptions(keeps_markup=True, **options)
    return read_page(name, type_by_name(name).reader, content, options=reading)


def outline(page):
    return [
        (*it.breadcrumb, it.heading, it.page, page.text[it.start : it.end]) for it in page.passages
    ]


def fields(page):
    return {field.name: field.values for field in page.fields}


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def edited(name, *replacements, added=None):
    """The sample with each (old, new) replaced in all of its parts, and with further parts."""
    with zipfile.ZipFile(FILES / name) as archive:
        parts = {it: archive.read(it) for it in archive.namelist()}
    for old, new in replacements:
        assert any(old.encode() in it for it in parts.values()), old
        parts = {at: it.replace(old.encode(), new.encode()) for at, it in parts.items()}
    return zipped(parts | (added or {}))


def email(subject="Lunch", text="Soup today.", attached=(), **headers):
    message = EmailMessage()
    for name, value in {"From": "canteen@example.org", "Subject": subject, **headers}.items():
        message[name.replace("_", "-")] = value
    message.set_content(text)
    for name, content in attached:
        if isinstance(content, EmailMessage):
            message.add_attachment(content)
        else:
            message.add_attachment(content, "application", "octet-stream", filename=name)
    return message


def mailbox(*messages):
    return b"".join(b"From - Mon Mar 25 10:00:00 2024\n" + bytes(it) + b"\n" for it in messages)


def scanned(content, after=None, rotation=0):
    """A picture of the PDF's page, as a page of its own after those of another PDF."""
    page, scan = pypdfium2.PdfDocument(content)[0], pypdfium2.PdfDocument.new()
    if after:
        scan.import_pages(pypdfium2.PdfDocument(after))
    picture = pypdfium2.PdfImage.new(scan)
    picture.set_bitmap(page.render(2, grayscale=True))
    picture.set_matrix(pypdfium2.PdfMatrix().scale(*page.get_size()))
    sheet = scan.new_page(*page.get_size())
    sheet.insert_obj(picture)
    sheet.gen_content()
    sheet.set_rotation(rotation)
    scan.save(file := io.BytesIO())
    return file.getvalue()
