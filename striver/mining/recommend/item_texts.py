"""Items' texts from a catalogue, whatever its columns are called."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from pathlib import Path

from striver.core.errors import StriverError
from striver.core.json_values import items_of
from striver.ingest.fields.cells import MISSING
from striver.ingest.formats import rows
from striver.ingest.formats.field_mapping import COLUMNS, scalar_text
from striver.mining.recommend.rating_columns import header_names, plain_name
from striver.mining.recommend.rating_files import respelled

TEXT_REACH = 2000
"""How many characters of an item's text are read."""

_NO_WORDS = re.compile(r"[\W\d_]*|[\d-]{10}T[\d:.+Z-]+|https?://\S*")


def read_item_texts(
    path: Path | str, items: Sequence[str], say: Callable[[str], None], column: str = ""
) -> dict[str, str]:
    """Each record's words by its id, which is written as in `items`.

    The ids are in `column`, or under a usual name. Records with one id are joined.
    """
    names = [*header_names("item"), *map(plain_name, COLUMNS["id"])]
    names = [plain_name(column), *names] if column else names
    unit, records = _records(path, names)
    listed = [(number, _shortened(record)) for number, record in records]
    if not listed:
        raise StriverError(f"{path} has no records. Give each item's id and text.")
    key = _id_key(path, names, listed, items)
    texts: dict[str, str] = {}
    used: dict[str, None] = {}
    for number, record in listed:
        try:
            if not (item := scalar_text("id", record.get(key))):
                raise StriverError(f"the {key} is missing. Fill it in, or delete the {unit}.")
        except StriverError as error:
            raise StriverError(f"{path}, {unit} {number}: {error}") from None
        found = [(name, it) for name in record if name != key for it in _words(record[name])]
        used |= dict.fromkeys(name for name, _ in found)
        # Shortest first, so that a long text leaves room for the title and the tags.
        ordered = sorted((text for _, text in found), key=len)
        texts[item] = "\n".join([texts.get(item, ""), *ordered]).strip()[: TEXT_REACH + 1]
    if not used:
        raise StriverError(f"{path}: no column but {key!r} has words. Add the items' texts.")
    say(f"{path}: the items are in {key}, and their texts in {', '.join(used)}.")
    texts = dict(zip(respelled(list(texts), items), texts.values(), strict=True))
    if without := sum(not texts.get(item) for item in items):
        say(f"{path}: {without:,} of the items have no text here.")
    return texts


def _records(path: Path | str, names: list[str]) -> tuple[str, rows.Records]:
    """What the records are numbered by, and the records."""
    start, lines = rows.first_content(path)
    if start.startswith("["):
        return "record", rows.json_array_rows(path, lines)
    if start.startswith("{") or not start:
        return "line", rows.json_rows(path, lines)
    top = list(islice(lines, rows.HEADER_WITHIN))
    for above, line in enumerate(top):
        for separator in rows.SEPARATORS:
            cells = rows.cells_of(line, separator)
            if len(cells) > 1 and not set(names).isdisjoint(map(plain_name, cells)):
                table = rows.delimited_rows(path, chain(top[above:], lines), separator, above + 1)
                return "line", rows.named_rows(path, table, (), separator, column=str.strip)
    raise StriverError(
        f"{path}: no header names an id column and a text; the file starts {start[:100]!r}."
        " Add a header such as id,title,text."
    )


def _shortened(record: dict[str, object]) -> dict[str, object]:
    return {key: it[: TEXT_REACH + 1] if isinstance(it, str) else it for key, it in record.items()}


def _id_key(
    path: Path | str,
    names: list[str],
    records: list[tuple[int, dict[str, object]]],
    items: Sequence[str],
) -> str:
    """Of the columns that are named like ids, the one that has the most of the items."""
    keys = dict.fromkeys(key for _, record in records for key in record)
    known, counts = set(items), {}
    for key in (key for name in names for key in keys if plain_name(key) == name):
        ids = {str(record[key]).strip() for _, record in records if key in record}
        counts[key] = len(known.intersection(respelled(list(ids), items)))
    if not any(counts.values()):
        raise StriverError(
            f"{path}: no record has the id of an item, such as {items[0]!r}."
            " Use the same ids in both files, in a column named id."
        )
    return max(counts, key=counts.__getitem__)


def _words(value: object) -> Iterable[str]:
    """A cell's strings, apart from numbers, ISO dates and addresses."""
    texts = (each.strip() for each in items_of([value]) if isinstance(each, str))
    return (it for it in texts if it not in MISSING and not _NO_WORDS.fullmatch(it))
