"""Rating files as people save them, read a block of rows at a time into arrays."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, count, islice
from pathlib import Path

import numpy as np

from striver.core.arrays import Array
from striver.core.decoding import read_lines
from striver.core.errors import StriverError
from striver.core.times import DAY
from striver.ingest.fields.cells import MISSING
from striver.ingest.fields.numbers import readings
from striver.ingest.formats import rows
from striver.ingest.formats.dates import AmbiguousDate, DateColumn, DateOrder, iso_time
from striver.mining.recommend.rating_columns import DOUBLE_COLON, ColumnLayout, find_layout
from striver.mining.recommend.rating_table import MAX_RATING, IdColumn, RatingTable

MAX_ROWS = 50_000_000

_BLOCK = 4096
_EMPTY = MISSING | {"NA"}
_WHOLE_NUMBER = re.compile(r"0*([0-9]+?)(\.0+)?")
_ROUNDED_NUMBER = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+")
_SPREADSHEET_EPOCH = 25_569


class RatingReader:
    """Reads the files of one run, whose columns and dates are written alike.

    `say` is told whatever is left unused.
    """

    def __init__(
        self,
        say: Callable[[str], None],
        fields: Mapping[str, str] | None = None,
        dates: DateOrder | None = None,
    ) -> None:
        self._say, self._fields, self._dates = say, fields or {}, DateColumn(dates)
        self._has_item_first = False

    def read(self, path: Path | str, is_training: bool = True) -> RatingTable:
        """A test file may leave ratings empty; they become NaN, as do empty times."""
        lines = read_lines(path)
        top = list(islice(lines, rows.HEADER_WITHIN))
        layout = find_layout(path, top, self._fields)
        if is_training:
            self._require_named(path, layout)
            self._has_item_first = layout.places["item"] < layout.places["user"]
        if not layout.header:
            self._explain_headless(path, layout, top[layout.above])
        if unused := ", ".join(map(layout.name, layout.unused)):
            self._say(f"{path}: columns not used: {unused}.")
        if any(line.strip() for line in top[: layout.above]):
            self._say(
                f"{path}: the table starts on line {layout.above + 1}; lines above are skipped."
            )
        users, items = _Ids(path, "user"), _Ids(path, "item")
        ratings, times = _Ratings(path, is_training), _Times(path, self._dates)
        columns: dict[str, _Ids | _Ratings | _Times]
        columns = {"user": users, "item": items, "rating": ratings, "time": times}
        for numbers, cells in _blocks(path, chain(top[layout.above :], lines), layout):
            for role, place in layout.places.items():
                columns[role].add(cells[place], numbers)
        if is_training and not users.places:
            raise StriverError(f"{path} has a header and no rows. Give a file with data.")
        return RatingTable(users.column(), items.column(), ratings.column(), times.column())

    def _explain_headless(self, path: Path | str, layout: ColumnLayout, first: str) -> None:
        if self._has_item_first and layout.places["user"] < layout.places["item"]:
            raise StriverError(
                f"{path} has no header, and the training file has its items before its users."
                " Add a header that says which come first here."
            )
        roles = ",".join(sorted(layout.places, key=layout.places.__getitem__))
        self._say(f"{path}: no header, so {first.strip()[:60]!r} is read as {roles}.")

    def _require_named(self, path: Path | str, layout: ColumnLayout) -> None:
        for role, name in self._fields.items():
            if name and role not in layout.places:
                raise StriverError(f"{path}: there is no column {name!r}. Check --field {role}.")
        if layout.unused and "rating" not in (*layout.places, *self._fields):
            name = layout.name(layout.unused[0])
            raise StriverError(
                f"{path}: no column is named as the rating, and {name!r} has no known use. If it"
                " has the ratings, add --field rating=COLUMN; if there are none, --field rating="
            )


def respelled(ids: Sequence[str], known: Collection[str]) -> list[str]:
    """The ids as `known` writes them, where one side went through a spreadsheet or a data frame.

    Those make 0042 into 42 or 42.0. Where both sides have leading zeros, they are meant.
    """
    if _has_zeros(ids) and _has_zeros(known):
        return list(ids)
    by_number: dict[str, list[str]] = defaultdict(list)
    for each in known:
        by_number[_as_number(each)].append(each)
    matches = (by_number.get(_as_number(each), ()) for each in ids)
    return [found[0] if len(found) == 1 else it for it, found in zip(ids, matches, strict=True)]


def with_ids_of(training: RatingTable, test: RatingTable) -> RatingTable:
    """The test table, with its ids `respelled`."""
    users = replace(test.users, ids=respelled(test.users.ids, training.users.ids))
    items = replace(test.items, ids=respelled(test.items.ids, training.items.ids))
    return replace(test, users=users, items=items)


def _has_zeros(ids: Collection[str]) -> bool:
    return any(each[:1] == "0" and each[1:].isdigit() for each in ids)


def _as_number(text: str) -> str:
    return found[1] if (found := _WHOLE_NUMBER.fullmatch(text)) else text


def _blocks(
    path: Path | str, lines: Iterator[str], layout: ColumnLayout
) -> Iterator[tuple[Sequence[int], list[Sequence[str]]]]:
    """The lines' numbers, and their cells by column."""
    separator, width = layout.separator, layout.width
    if separator == DOUBLE_COLON:
        lines, separator = (line.replace(DOUBLE_COLON, "\t") for line in lines), "\t"
    table = rows.delimited_rows(path, lines, separator, first=layout.above + 1)
    header = next(table)[1] if layout.header else None
    for done in count(0, _BLOCK):
        # Joined exports repeat the header.
        if not (block := list(islice((row for row in table if row[1] != header), _BLOCK))):
            return
        if done + len(block) > MAX_ROWS:
            raise StriverError(f"{path} is over the limit of {MAX_ROWS:,} rows. Use its newest.")
        numbers, cells = zip(*block, strict=True)
        if set(map(len, cells)) != {width}:
            cells = tuple(_fitted(path, *row, layout) for row in block)
        yield numbers, list(zip(*cells, strict=True))


def _fitted(path: Path | str, number: int, cells: list[str], layout: ColumnLayout) -> list[str]:
    if any(cell.strip() for cell in cells[layout.width :]):
        raise StriverError(
            f"{path}, line {number}: {len(cells)} cells, but line {layout.above + 1} has"
            f" {layout.width}. Put quotes around a cell that holds {layout.separator!r}."
        )
    return (cells + [""] * layout.width)[: layout.width]


class _Ids:
    def __init__(self, path: Path | str, role: str) -> None:
        self._path, self._role = path, role
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self.places = array("i")

    def add(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        before, ids = len(self._numbers), list(map(str.strip, cells))
        self.places.extend(map(self._numbers.__getitem__, ids))
        for new in list(islice(reversed(self._numbers), len(self._numbers) - before))[::-1]:
            if not new or _ROUNDED_NUMBER.fullmatch(new):
                cause = f"{new} was rounded by a spreadsheet" if new else "is missing"
                fix = "Export the ids as text" if new else "Fill it in, or delete the line"
                where = f"{self._path}, line {lines[ids.index(new)]}"
                raise StriverError(f"{where}: the {self._role} {cause}. {fix}.")

    def column(self) -> IdColumn:
        return IdColumn(list(self._numbers), np.frombuffer(self.places, np.intc))


class _Ratings:
    def __init__(self, path: Path | str, is_required: bool) -> None:
        self._path, self._is_required = path, is_required
        self._values = array("d")

    def add(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        values = {}
        for text in dict.fromkeys(cells):
            try:
                values[text] = self._value(text.strip())
            except StriverError as error:
                line = lines[cells.index(text)]
                raise StriverError(f"{self._path}, line {line}: {error}") from None
        self._values.extend(map(values.__getitem__, cells))

    def column(self) -> Array | None:
        return np.frombuffer(self._values) if self._values else None

    def _value(self, text: str) -> float:
        if text in _EMPTY or text == "?":
            if self._is_required:
                raise StriverError("the rating is missing. Fill it in, or delete the line.")
            return np.nan
        with suppress(ValueError):
            if abs(value := float(text)) < MAX_RATING and "_" not in text:
                return value
        found = {each for each in (readings(text) or ())[:2] if isinstance(each, int | float)}
        if len(found) == 1 and abs(value := found.pop()) < MAX_RATING:
            return value
        cause = "may have a decimal or a thousands comma" if found else "is not a usable number"
        raise StriverError(f"the rating {text[:40]!r} {cause}. Write it as 4 or 3.5.")


class _Times:
    """Numbers and dates wait for the whole column, which shows their unit and their order."""

    def __init__(self, path: Path | str, dates: DateColumn) -> None:
        self._path, self._dates = path, dates
        self._values, self._is_date = array("d"), bytearray()
        self._waiting: dict[str, tuple[int, list[int]]] = {}

    def add(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        with suppress(ValueError):
            if np.isfinite(numbers := np.fromiter(map(float, cells), float)).all():
                self._values.frombytes(numbers.tobytes())
                self._is_date += bytes(len(cells))
                return
        for text, line in zip(map(str.strip, cells), lines, strict=True):
            value, is_date = self._value(text, line)
            self._values.append(value)
            self._is_date.append(is_date)

    def column(self) -> Array | None:
        days, is_date = np.frombuffer(self._values), np.frombuffer(self._is_date, bool)
        if (is_number := ~is_date & ~np.isnan(days)).any():
            days[is_number] = _numbers_as_days(days[is_number])
        for text, (line, places) in self._waiting.items():
            days[places] = self._written_day(text, line)
        return None if np.isnan(days).all() else days

    def _value(self, text: str, line: int) -> tuple[float, bool]:
        if text in _EMPTY:
            return np.nan, False
        with suppress(ValueError):
            if np.isfinite(number := float(text)):
                return number, False
        with suppress(ValueError):
            return _days(datetime.fromisoformat(text)), True
        if (found := readings(text)) and not found.unit:
            return found.with_point or found.with_comma or 0, False
        self._dates.observe(text)
        self._waiting.setdefault(text, (line, []))[1].append(len(self._values))
        return np.nan, True

    def _written_day(self, text: str, line: int) -> float:
        try:
            day = self._dates.iso_date(text)
            return _days(datetime.fromisoformat((day + "-01-01")[:10] + iso_time(text)))
        except ValueError as error:
            problem = "is no date like the others. Write it as YYYY-MM-DD or as Unix time"
            if isinstance(error, AmbiguousDate):
                problem = (
                    "may have its day or its month first. Add --dates day-first or month-first"
                )
            raise StriverError(
                f"{self._path}, line {line}: the time {text[:40]!r} {problem},"
                " or do without times: --field time="
            ) from error


def _days(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / DAY


def _numbers_as_days(numbers: Array) -> Array:
    """Unix time in seconds or a finer unit, a spreadsheet's count of days, or YYYYMMDD."""
    if np.abs(numbers).max() < 100_000:
        return numbers - _SPREADSHEET_EPOCH
    if numbers.min() > 1900_00_00 and numbers.max() < 2100_00_00:
        with suppress(ValueError):
            found, places = np.unique(numbers, return_inverse=True)
            return np.array([_days(datetime.fromisoformat(f"{it:.0f}")) for it in found])[places]
    while (is_finer := np.abs(numbers) > 1e11).any():
        numbers[is_finer] /= 1000
    return numbers / DAY
