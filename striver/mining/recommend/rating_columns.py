"""Which line of a rating file is its header, and which column holds what."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from striver.core.errors import StriverError
from striver.ingest.fields.numbers import readings
from striver.ingest.formats import rows
from striver.ingest.formats.dates import looks_like_date

ROLES = {
    "user": "user uid customer visitor reader member reviewer person account patron session",
    "item": "item iid movie film product book article document doc page song track artist game"
    " isbn asin sku",
    "rating": "rating ratings rate stars score overall grade vote bookrating",
    "time": "time timestamp datetime date ts unixtime unixreviewtime ratedat createdat",
}
"""The names that a header may give each column, best first. `id` may follow a name."""

DOUBLE_COLON = "::"
_SEPARATORS = (DOUBLE_COLON, *rows.SEPARATORS, " ")
_COMMENT = re.compile(r"[#%](\s|$)")
_NUMBERED_NAME = re.compile(r"(V|X|_c|col|column|field)[ _]?[0-9]", re.IGNORECASE)
_LEAST_UNIX_TIME = 10**7


@dataclass(frozen=True)
class ColumnLayout:
    above: int
    """How many lines stand above the header, or above the first row if there is none."""
    separator: str
    header: list[str] | None
    width: int
    places: dict[str, int]
    """By role."""

    @property
    def unused(self) -> list[int]:
        named = (at for at in range(self.width) if not self.header or self.header[at].strip())
        return [at for at in named if at not in self.places.values()]

    def name(self, place: int) -> str:
        return self.header[place].strip() if self.header else str(place + 1)


def find_layout(path: Path | str, top: list[str], fields: Mapping[str, str]) -> ColumnLayout:
    """From the first lines. `fields` gives a role a column's name or number, or "" for none."""
    filled = [(above, line) for above, line in enumerate(top) if line.strip(" \t\n,;")]
    if not filled:
        raise StriverError(f"{path} is empty. It needs lines of user,item or user,item,rating.")
    if filled[0][1].lstrip().startswith(("{", "[")):
        raise StriverError(f"{path} looks like JSON. Save it as CSV: user,item,rating.")
    numbered = {role: int(name) - 1 for role, name in fields.items() if name.isdecimal()}
    for above, line in filled:
        for separator in _SEPARATORS:
            cells = _cells(line, separator)
            places = _named_places(f"{path}, line {above + 1}", cells, fields)
            if len(places.keys() & {"user", "item"}) == 2 or (places and numbered):
                layout = ColumnLayout(above, separator, cells, len(cells), places | numbered)
                return _checked(path, layout)
    filled = list(dropwhile(lambda each: _COMMENT.match(each[1]), filled)) or filled
    above, line = filled[0]
    separator = _separator([line for _, line in filled])
    first, *below = (_cells(line, separator) for _, line in filled)
    if len(first) == 1 and any(len(cells) > 1 for cells in below):
        raise StriverError(
            f"{path}, line {above + 1}: {line.strip()[:100]!r} is neither a header nor a row."
            " Delete the line, or put a header such as user,item,rating below it."
        )
    is_header = _looks_like_header(first, below)
    if is_header and not {"user", "item"} <= numbered.keys():
        raise StriverError(
            f"{path}, line {above + 1}: no header names a user and an item column; the file starts"
            f" {line.strip()[:100]!r}. Name them with --field user=COLUMN --field item=COLUMN."
        )
    width = len(first) - (separator == " " and not first[-1])
    if width > len(ROLES) and not numbered:
        raise StriverError(
            f"{path}, line {above + 1}: {width} cells and no header. Add one, or number the"
            " columns: --field user=1 --field item=2 --field rating=3."
        )
    usual = {} if is_header or width > len(ROLES) else _usual_places(first[:width])
    free = {r: at for r, at in usual.items() if r not in fields and at not in numbered.values()}
    layout = ColumnLayout(above, separator, first if is_header else None, width, free | numbered)
    return _checked(path, layout)


def _separator(lines: list[str]) -> str:
    """The first that splits most lines, so that a title does not decide."""
    splits = (sum(len(_cells(line, each)) > 1 for line in lines) for each in _SEPARATORS)
    usual = (each for each, n in zip(_SEPARATORS, splits, strict=True) if 2 * n >= len(lines))
    return next(usual, ",")


def _cells(line: str, separator: str) -> list[str]:
    if separator == DOUBLE_COLON:
        return line.rstrip("\n").split(separator)
    return rows.cells_of(line, separator)


def plain_name(name: str) -> str:
    """`User-ID`, `userId` and RecBole's `user_id:token` are all `userid`."""
    return re.sub(r"[\W_]", "", name.partition(":")[0].casefold())


def header_names(role: str) -> list[str]:
    """As plain names, best first."""
    return [name + end for name in ROLES[role].split() for end in ("id", "")]


def _named_places(where: str, cells: list[str], fields: Mapping[str, str]) -> dict[str, int]:
    names, places = list(map(plain_name, cells)), {}
    for role in ROLES:
        wanted = header_names(role)
        if role in fields:
            wanted = [plain_name(fields[role])] if fields[role].strip("0123456789") else []
        if found := next((name for name in wanted if name in names), None):
            places[role] = names.index(found)
    if len(places) > 1:
        for role, place in places.items():
            if names.count(names[place]) > 1:
                raise StriverError(f"{where}: two columns are named as the {role}. Rename one.")
    return places


def _looks_like_header(first: list[str], below: list[list[str]]) -> bool:
    """A word where a rating belongs, or words above a column whose cells all have digits."""
    if any(map(_has_digit, first)):
        return _are_numbered_names(first) and not any(map(_are_numbered_names, below))
    columns = (column for column in zip(*below, strict=False) if len(column) > 1)
    return len(first) != 2 or any(all(map(_has_digit, column)) for column in columns)


def _are_numbered_names(cells: list[str]) -> bool:
    """As R, Spark and spreadsheets name columns: `V1,V2`, `_c0,_c1` or `Column1,Column2`."""
    return all(_NUMBERED_NAME.fullmatch(cell.strip()) for cell in cells)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _usual_places(cells: list[str]) -> dict[str, int]:
    roles = list(ROLES)
    if len(cells) == 3:
        number = readings(cells[2].strip())
        size = abs(number.with_point or 0) if number else 0
        if size >= _LEAST_UNIX_TIME or looks_like_date(cells[2].strip()):
            roles.remove("rating")
    return dict(zip(roles, range(len(cells)), strict=False))


def _checked(path: Path | str, layout: ColumnLayout) -> ColumnLayout:
    """A test file may lack the rating or the time that was given a number."""
    places = {role: at for role, at in layout.places.items() if 0 <= at < layout.width}
    for role in ("user", "item"):
        if role not in places:
            raise StriverError(
                f"{path}, line {layout.above + 1}: there is no {role} column. Each line needs a"
                f" user and an item; name the column with --field {role}=COLUMN."
            )
    if len(set(places.values())) < len(places):
        raise StriverError(f"{path}: --field gives one column two uses. Name a column for each.")
    return ColumnLayout(layout.above, layout.separator, layout.header, layout.width, places)
