"""Numbered records from JSON and from delimited text."""

import csv
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import orjson

from striver.core.decoding import MAX_BYTES, SAVE_AS_UTF8, join_blocks, read_lines
from striver.core.errors import StriverError

ENCODING_ADVICE = "Save it as UTF-8, or index with --encoding NAME."
SEPARATORS = "\t;,|"
HEADER_WITHIN = 30
_LONGEST_HEADER = 100_000

Records = Iterator[tuple[int, dict[str, Any]]]
Rows = Iterator[tuple[int, list[str]]]


@lru_cache(4096)
def column_name(name: str) -> str:
    """Column names match whatever their letter case and spacing."""
    return "_".join(name.casefold().replace("-", " ").split())


def first_content(
    path: Path | str, encoding: str | None = None, advice: str = SAVE_AS_UTF8
) -> tuple[str, Iterator[str]]:
    """A file's first line that is not blank, and all its lines. A pipe can be read only once."""
    lines = read_lines(path, encoding, advice)
    for blanks, line in enumerate(lines):
        if not line.isspace():
            return line.strip(), chain(repeat("\n", blanks), [line], lines)
    return "", lines


def json_rows(path: Path | str, lines: Iterable[str]) -> Records:
    """Each line's number and object."""
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            # Files joined with `cat` keep their byte-order marks.
            row = orjson.loads(line.removeprefix("\ufeff"))
        except orjson.JSONDecodeError as error:
            raise StriverError(
                f"{path}, line {number}: not valid JSON ({error.msg}, at column {error.colno})."
                " Each line must hold one whole JSON object."
            ) from error
        if not isinstance(row, dict):
            raise StriverError(f"{path}, line {number}: not a JSON object. Put one on each line.")
        yield number, row


def json_array_rows(path: Path | str, lines: Iterable[str]) -> Records:
    """Each object of one JSON array, and its position."""
    try:
        rows = orjson.loads(join_blocks((line.encode() for line in lines), path))
    except orjson.JSONDecodeError as error:
        raise StriverError(
            f"{path}, line {error.lineno}: not valid JSON ({error.msg}, at column {error.colno})."
            " The file must hold one array of objects, or one object on each line."
        ) from error
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise StriverError(f"{path}, record {number}: not a JSON object. Make it one.")
        yield number, row


def delimited_rows(path: Path | str, lines: Iterable[str], separator: str, first: int = 1) -> Rows:
    """The line on which each row starts, and its cells. Empty rows are left out."""
    csv.field_size_limit(MAX_BYTES)
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    number = first
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise StriverError(
            f"{path}, line {number}: the quotes do not match ({error})."
            ' Put the whole cell in quotes, and write each quote inside it as "".'
        ) from error


def cells_of(line: str, separator: str) -> list[str]:
    """The cells of one line, whether or not its quotes match."""
    return next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True))


def find_header(top: list[str], columns: Sequence[Collection[str]]) -> tuple[int, str] | None:
    """Which line has one of the names of each column, and with which separator."""
    for above, line in enumerate(top[:HEADER_WITHIN]):
        for separator in SEPARATORS:
            names = set(map(column_name, cells_of(line, separator)))
            if all(names.intersection(column) for column in columns):
                return above, separator
    return None


def named_rows(
    path: Path | str,
    rows: Rows,
    wanted: Iterable[str],
    separator: str,
    column: Callable[[str], str] = column_name,
) -> Records:
    """The rows below the first, by what `column` makes of its cells.

    No wanted name may stand there twice. Any other that does has a list of its cells.
    """
    number, header = next(rows)
    names, keys = list(map(column_name, header)), list(map(column, header))
    repeated = [key for key, count in Counter(keys).items() if count > 1]
    if twice := [name for name in wanted if names.count(name) > 1]:
        raise StriverError(f"{path}, line {number}: two columns are {twice[0]!r}. Rename one.")
    for number, cells in rows:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise StriverError(
                f"{path}, line {number}: {len(cells)} cells, but the header has {len(header)}."
                f" Put quotes around a cell that holds {separator!r}."
            )
        if cells != header:  # Joined exports repeat it.
            record: dict[str, Any] = dict(zip(keys, cells, strict=False))
            for key in repeated:
                record[key] = [it for name, it in zip(keys, cells, strict=False) if name == key]
            yield number, record
