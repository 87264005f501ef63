"""CSV that a spreadsheet opens as it was meant, and in which no text becomes a formula."""

import csv
import io
from collections.abc import Iterable

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def to_csv(rows: Iterable[Iterable[object]]) -> bytes:
    file = io.StringIO()
    # Quoted, text stays in its cell whichever separator the spreadsheet assumes.
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, row) for row in rows)
    return file.getvalue().encode("utf-8-sig")  # Excel needs the mark to read UTF-8.


def _inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula, behind an apostrophe."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
