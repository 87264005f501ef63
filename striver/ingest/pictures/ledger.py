"""Makes the thumbnails of a source's pictures, and remembers what it saw, so that the next run
reads only what has changed.

It stores digests in place of paths and addresses, which would outlive their documents in backups.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import orjson
from xxhash import xxh3_128_hexdigest

from striver.core.alongside import map_ahead
from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.indexing.local_index import LocalIndex
from striver.ingest.formats.page import ReadOptions, Thumbnail
from striver.ingest.parsers import Parsers
from striver.ingest.pictures.origins import PictureOrigin
from striver.ingest.pictures.picture_index import LEDGERS, THUMBNAILS, field_text, stored_field
from striver.ingest.sources.file_ids import readable

THUMBNAILS_VERSION = 1
"""Count it up when the same bytes give another `Thumbnail`."""

_COMMITTED_AT_ONCE = 500  # OCR is slow, so an interrupted run keeps most of its work.
_PARTS_AT_ONCE = 100
_READER = "picture"


class Seen(NamedTuple):
    """A picture as it was last read. One that could not be has a `problem`, and no size."""

    version: str = ""
    digest: str = ""
    width: int = 0
    height: int = 0
    problem: str = ""


_Outcome = tuple[str, Seen | None, Thumbnail | None]


@dataclass
class PictureLedger:
    """One source's. A picture's name is its location or, inside a document, its digest."""

    index: LocalIndex
    collection: str
    source: str
    parsers: Parsers
    advance: Callable[[], None]
    seen: dict[str, Seen] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    """By location: why it could not be read this time."""

    def __post_init__(self) -> None:
        ocr = self.parsers.language and self.parsers.scan_reading()
        self.reading = f"{THUMBNAILS_VERSION}/{ocr}"
        with self.index.writer(self.collection) as writer:
            stored, stamps = writer.document(self.source), writer.stamps(THUMBNAILS)
        self._text = field_text(stored, "_ledger") if stored else ""
        earlier, claimed = orjson.loads(self._text or "[{},[]]")
        self._earlier = {name: Seen(*it) for name, it in earlier.items()}
        self._claimed = set(claimed)
        notes = {digest: orjson.loads(text) for digest, text in stamps.items()}
        self._sizes = {
            it: size for it, (reading, *size) in notes.items() if reading == self.reading
        }

    def was_claimed(self, file: str) -> bool:
        """Whether a page has named the file. It does not become loose when that page goes."""
        return _stored_name(file) in self._claimed

    def set_claimed(self, files: Iterable[str]) -> None:
        self._claimed = set(map(_stored_name, files))

    def read(
        self,
        origin: PictureOrigin,
        files: Iterable[str],
        containers: Mapping[str, Mapping[str, str]],
        is_wanted: Callable[[str, Seen], bool],
    ) -> None:
        """Fill `seen`. `containers` has each document's parts, by its location and digest."""

        def known(name: str) -> Seen | None:
            old = self._earlier.get(_stored_name(name))
            lacks = old and old.digest not in self._sizes and is_wanted(name, old)
            return None if lacks or (old and old.problem) else old

        def outcomes(location: str) -> list[_Outcome]:
            parts = containers.get(location)
            olds = {name: known(name) for name in parts or [location]}
            try:
                if parts:
                    return list(self._inside(origin, location, parts, olds))
                return [self._file(origin, location, olds[location])]
            except StriverError as error:
                self.failures[location] = readable(str(error))
                return [(name, old, None) for name, old in olds.items()]

        read = map_ahead(outcomes, dict.fromkeys([*files, *containers]), origin.threads)
        flat = (outcome for each in read for outcome in each)
        while batch := list(islice(flat, _COMMITTED_AT_ONCE)):
            self._store(batch)

    def save(self) -> None:
        seen = {_stored_name(name): tuple(it) for name, it in self.seen.items()}
        text = orjson.dumps([seen, sorted(self._claimed)], option=orjson.OPT_SORT_KEYS).decode()
        if text != self._text:
            with self.index.writer(self.collection) as writer:
                writer.add(Document(self.source, fields=(stored_field("_ledger", text),)), LEDGERS)

    def _file(self, origin: PictureOrigin, location: str, old: Seen | None) -> _Outcome:
        fetched = origin.fetch(location, old.version if old else "")
        self.advance()
        if fetched is None or fetched.content is None:
            return location, fetched and old, None
        seen = Seen(fetched.version, xxh3_128_hexdigest(fetched.content))
        if size := self._sizes.get(seen.digest):
            return location, Seen(*seen[:2], *size), None
        if old and old.digest == seen.digest:
            return location, old._replace(version=seen.version), None
        try:
            (made,) = self.parsers.read(location, _READER, fetched.content).thumbnails
        except StriverError as error:
            made = Thumbnail(problem=str(error).removeprefix(f"{location}: "))
        return location, Seen(*seen[:2], made.width, made.height, made.problem), made

    def _inside(
        self,
        origin: PictureOrigin,
        location: str,
        parts: Mapping[str, str],
        olds: Mapping[str, Seen | None],
    ) -> Iterator[_Outcome]:
        new = []
        for digest, old in olds.items():
            if seen := old or (digest in self._sizes and Seen("", digest, *self._sizes[digest])):
                yield digest, seen, None
            else:
                new.append(digest)
        fetched = origin.fetch(location, "") if new else None
        for start in range(0, len(new), _PARTS_AT_ONCE) if fetched else ():
            digests = new[start : start + _PARTS_AT_ONCE]
            options = ReadOptions(parts=tuple(parts[it] for it in digests))
            content = (fetched and fetched.content) or b""
            page = self.parsers.read(location, _READER, content, options=options)
            for digest, made in zip(digests, page.thumbnails, strict=True):
                self.advance()
                if made.digest == digest:  # Else the file has changed since it was indexed.
                    yield digest, Seen("", digest, made.width, made.height, made.problem), made

    def _store(self, outcomes: list[_Outcome]) -> None:
        self.seen |= {name: seen for name, seen, _ in outcomes if seen}
        made = {seen.digest: it for _, seen, it in outcomes if seen and it and it.webp}
        if not made:
            return
        with self.index.writer(self.collection) as writer:
            for digest, thumbnail in made.items():
                parts = ("webp", "sketch", "visual_words", "text")
                fields = tuple(stored_field(f"_{it}", getattr(thumbnail, it)) for it in parts)
                size = self._sizes[digest] = [thumbnail.width, thumbnail.height]
                stamp = orjson.dumps([self.reading, *size]).decode()
                writer.add(Document(digest, fields=fields), THUMBNAILS, stamp)


def _stored_name(name: str) -> str:
    return xxh3_128_hexdigest(readable(name).encode())
