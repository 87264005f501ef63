"""The places at which a source's pictures stand, and the document that is made of each."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from striver.core.documents import Document, Figure, TypedField
from striver.ingest.access import Access
from striver.ingest.pictures.ledger import Seen
from striver.ingest.pictures.naming import file_name, is_decoration, telling_words
from striver.ingest.pictures.picture_index import PictureDetails, field_text
from striver.ingest.sources.file_ids import readable

_PAGES_OF_A_LOGO, _PAGES_OF_A_DESCRIBED_LOGO = 5, 20
_WORDS_OF_A_DESCRIPTION = 4


class Holder(NamedTuple):
    """What a picture needs of the document that shows it."""

    id: str = ""
    version: str = ""
    key: str = ""
    title: str = ""
    url: str | None = None
    access: Access = None
    name: str = ""
    """What its versions and translations share."""
    location: str = ""


class PictureUse(NamedTuple):
    """A loose file has an empty holder, unless a text file describes it."""

    holder: Holder
    figure: Figure
    location: str = ""
    """Empty for a picture that is inside its holder."""
    loose_path: str = ""
    """A loose file's, below its source's folder."""

    @property
    def name(self) -> str:
        """As a ledger has it."""
        return self.location or self.figure.digest

    @property
    def file(self) -> str:
        return readable(file_name(self.location))

    def is_wanted(self, seen: Seen) -> bool:
        return not is_decoration(self.figure, self.file, seen.width, seen.height)

    def document(self, id: str, seen: Seen, thumbnail: Document, url: str | None) -> Document:
        """`url` is the picture's own."""
        figure, holder, named = self.figure, self.holder, telling_words(self.file)
        own = [it for it in dict.fromkeys((figure.caption, figure.label, named)) if it]
        folders = " ".join(map(telling_words, posixpath.dirname(self.loose_path).split("/")))
        title = "" if self.loose_path else holder.title
        read = field_text(thumbnail, "_text")
        around = (*own[1:], folders, figure.context, *figure.breadcrumb[-1:], title, read)
        details = PictureDetails(
            width=seen.width,
            height=seen.height,
            sketch=field_text(thumbnail, "_sketch"),
            own_words="\n".join(own),
            folders=folders,
            has_text=bool(read),
            name=self.loose_path or self.file,
            url=url if self.loose_path else holder.url,
            holder_key=holder.key,
            holder_title=title,
            anchor=figure.anchor,
            page=figure.page,
            breadcrumb=figure.breadcrumb,
            passage=figure.passage,
        )
        # With a field that differs, two pictures under the same words are not taken for copies.
        fields = TypedField("digest", "keyword", (seen.digest,), False), details.as_field()
        text = "\n".join(dict.fromkeys(filter(None, around)))
        return Document(id, "".join(own[:1]), text, f"/{seen.digest}", fields=fields)


def without_logos(uses: Iterable[PictureUse]) -> list[PictureUse]:
    """Less the pictures without a caption that many pages or slides repeat.

    Pages are counted among those with the same access list, so that hidden ones decide nothing.
    """
    pages = defaultdict(set)
    grouped = [((it.figure.original or it.name, it.holder.access), it) for it in uses]
    for group, use in grouped:
        pages[group].add((use.holder.name, use.figure.page))
    return [use for group, use in grouped if len(pages[group]) < _pages_of_a_logo(use.figure)]


def _pages_of_a_logo(figure: Figure) -> float:
    if figure.caption:
        return float("inf")
    is_described = len(figure.label.split()) >= _WORDS_OF_A_DESCRIPTION
    return _PAGES_OF_A_DESCRIBED_LOGO if is_described else _PAGES_OF_A_LOGO
