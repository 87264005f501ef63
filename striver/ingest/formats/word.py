"""Word's DOCX."""

from io import BytesIO
from zipfile import BadZipFile, ZipFile

import docx
from docx.text.paragraph import Paragraph

from striver.errors import StriverError
from striver.ingest.page import Page, one_line, tidy
from striver.textfiles import MAX_BYTES, megabytes

_MAX_UNPACKED = 2 * MAX_BYTES


def read(content: bytes) -> Page:
    """The body with its tables; page headers and footers stay out."""
    try:
        with ZipFile(BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED:
                raise StriverError(f"unpacks to over {megabytes(_MAX_UNPACKED)}. Split it up.")
    except BadZipFile as error:
        raise StriverError("damaged or locked by a password. Save it again as DOCX.") from error
    word = docx.Document(BytesIO(content))
    # The body's own list of paragraphs lacks those in tables and content controls.
    paragraphs = [Paragraph(element, word) for element in word.element.body.xpath(".//w:p")]
    styles = {
        style.style_id
        for style in word.styles
        if (style.name or "").startswith(("Heading", "Title"))
    }
    headings = tidy(paragraph.text for paragraph in paragraphs if paragraph._p.style in styles)
    modified = word.core_properties.modified
    return Page(
        title=one_line(word.core_properties.title) or next(iter(headings), ""),
        text="\n".join(tidy(paragraph.text for paragraph in paragraphs)),
        headings=headings,
        date=modified.date().isoformat() if modified else None,
        links=tuple(
            (link.address, one_line(link.text))
            for paragraph in paragraphs
            for link in paragraph.hyperlinks
        ),
    )
