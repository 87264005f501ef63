"""Pictures and their words as `striver images annotate` takes them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from striver.core.decoding import read_lines
from striver.core.errors import StriverError
from striver.ingest.formats.rows import json_rows
from striver.text.words import lower

MAX_EXAMPLES = 1_000_000
_WHOLE = re.compile(r"-?[0-9]{1,20}(\.0)?")
_FILE_FIELDS = ("file", "path", "image")


class PictureExample(NamedTuple):
    """It has either `blobs` or a `file`."""

    id: str | int
    words: Sequence[str]
    blobs: Sequence[int] | None
    file: Path | None

    @property
    def word_keys(self) -> set[str]:
        return set(map(word_key, self.words))


def word_key(word: str) -> str:
    """What its spellings share, such as `Sky`, `sky ` and `sky.`"""
    return lower(" ".join(word.split()).rstrip("."))


def read_examples(path: Path) -> list[PictureExample]:
    """JSON Lines of `id`, `words`, and `blobs` or a `file`, whose path starts from this one's."""
    examples: dict[str | int, PictureExample] = {}
    for number, row in json_rows(path, read_lines(path)):
        try:
            example = _example(row, path.parent)
            if examples.setdefault(example.id, example) is not example:
                raise StriverError(f"the id {example.id!r} is used twice. Give each its own.")
        except StriverError as error:
            raise StriverError(f"{path}, line {number}: {error}") from None
        if len(examples) > MAX_EXAMPLES:
            raise StriverError(f"{path} has over {MAX_EXAMPLES:,} pictures. Use a sample of it.")
    if not examples:
        raise StriverError(f"{path} has no pictures. Give each a line of JSON.")
    return list(examples.values())


def _example(row: dict[str, Any], folder: Path) -> PictureExample:
    blobs = None if row.get("blobs") is None else _blobs(row["blobs"])
    # Beside blobs, a field such as "image" only says where they came from.
    file = next(filter(None, map(row.get, _FILE_FIELDS if blobs is None else ["file"])), None)
    is_path = isinstance(file, str) and "\0" not in file
    if not (is_path if blobs is None else file is None):
        raise StriverError('give either "blobs", a list of numbers, or "file", a picture\'s path.')
    id_: Any = row.get("id", row.get("_id", file))
    if type(id_) not in (str, int):
        raise StriverError('there is no "id" that is a text or a whole number of up to 18 digits.')
    return PictureExample(id_, _words(row.get("words")), blobs, file and folder / file)


def _words(given: object) -> list[str]:
    words = [] if given is None else given
    if not isinstance(words, list) or any(type(it) not in (str, int) for it in words):
        raise StriverError('"words" is not a list of texts. Write it as ["sky", "sun"].')
    return [it for it in map(str, words) if it.strip()]


def _blobs(given: object) -> list[int]:
    """Some programs write 12 as 12.0, or as "12"."""
    if not isinstance(given, list) or not all(_WHOLE.fullmatch(str(it)) for it in given):
        raise StriverError('"blobs" is not a list of whole numbers. Write it as [12, 304].')
    return [int(str(it).partition(".")[0]) for it in given]
