"""A record file, read with its source's options."""

from collections.abc import Callable, Iterator

from striver.core.documents import Document
from striver.ingest.fields.publisher import FieldPublisher
from striver.ingest.formats.tables import read_documents
from striver.ingest.options import SourceSettings


def read_table(
    path: str,
    options: SourceSettings,
    publisher: FieldPublisher | None = None,
    on_hidden: Callable[[str], None] = lambda _: None,
) -> Iterator[Document]:
    """As `read_documents`, but a malformed access list is never an error."""
    reading = options.fields, options.dates, options.encoding
    return read_documents(path, *reading, publisher=publisher, on_hidden=on_hidden)
