"""Whether a source has pictures, told without reading one."""

import os
from pathlib import Path

from striver.ingest.formats.file_types import file_type
from striver.ingest.formats.tables import RECORD_SUFFIXES, suffix_of
from striver.ingest.pictures.naming import is_picture_file

PICTURES_ADVICE = (
    "Pictures were left out. If they may be published, run this again with --pictures to make them"
    " searchable."
)

_SIGNS_BY_READER = {
    "html": (b"<img", b"<IMG"),
    "markdown": (b"![", b"<img"),
    "rst": (b" image::", b" figure::"),
    "notebook": (b'"image/png"', b'"image/jpeg"', b"!["),
    "pdf": (b"/Subtype/Image", b"/Subtype /Image"),
    "word": (b"word/media/",),
    "powerpoint": (b"ppt/media/",),
    "opendocument": (b"Pictures/",),
}


def seems_to_show_pictures(reader: str, content: bytes) -> bool:
    """By the bytes of a document alone. A logo counts too."""
    return any(it in content for it in _SIGNS_BY_READER.get(reader, ()))


def holds_only_pictures(folder: str) -> bool:
    """Whether most files below it are pictures, and none is a document or a table."""
    pictures = others = 0
    for parent, folders, names in os.walk(folder):
        folders[:] = [it for it in folders if not it.startswith(".")]
        for name in (it for it in names if not it.startswith(".")):
            if is_picture_file(name):
                pictures += 1
            elif suffix_of(name) in RECORD_SUFFIXES or file_type(str(Path(parent, name))):
                return False
            else:
                others += 1
    return pictures > others
