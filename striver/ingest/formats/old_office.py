"""DOC, PPT and RTF, by anydoc. It cannot tell what is hidden or deleted in these."""

import anydoc

from striver.core.errors import StriverError
from striver.ingest.formats.office_blocks import OfficeContent
from striver.ingest.formats.office_package import DAMAGED
from striver.ingest.formats.office_properties import titled_by_heading
from striver.ingest.formats.page import Page


def read(content: bytes) -> Page:
    """By what the content is: many a DOC is RTF."""
    if (kind := anydoc.format_from_bytes(content)) not in ("doc", "ppt", "rtf"):
        raise StriverError(DAMAGED)
    return titled_by_heading(OfficeContent(content, kind).text())
