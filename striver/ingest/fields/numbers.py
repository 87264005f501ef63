"""Numbers as spreadsheets save them."""

import re
from typing import NamedTuple

_LARGEST = 2**53
_LONGEST = 40
_DIGIT = re.compile(r"\d")
_WIDE_MARKS = str.maketrans("．，－", ".,-")
_GAPS = "\u00a0\u202f'’"
_UNIT = "[$€£¥₹₽%]"
_WITH_UNIT = re.compile(rf"([-−+]?)\s?({_UNIT}?)\s?([-−]?[0-9.,].*?)\s?({_UNIT}?)")


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    # Whole numbers with plain spaces in them are more often telephone numbers.
    gap = rf"[{thousands}{_GAPS}]| (?=[0-9 ]+[{decimal}])"
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?:(?:{gap})[0-9]{{3}})+"
    return re.compile(rf"([-−]?)({whole})(?:[{decimal}]([0-9]+))?([eE][-+][0-9]{{1,2}})?")


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")


class Readings(NamedTuple):
    """What a text is worth with a decimal point, and with a decimal comma."""

    with_point: float | None
    with_comma: float | None
    unit: str = ""


def readings(text: str) -> Readings | None:
    """None if the text is no number, or has more digits than a number keeps."""
    if text.isascii() and text.isdigit() and len(text) < 16:
        return Readings(int(text), int(text))
    if len(text) <= _LONGEST and not text.isascii():
        text = _DIGIT.sub(lambda digit: str(int(digit[0])), text).translate(_WIDE_MARKS)
    if len(text) > _LONGEST or not (found := _WITH_UNIT.fullmatch(text)):
        return None
    sign, before, digits, after = found.groups()
    point, comma = (_number(it, sign.strip("+") + digits) for it in (_WITH_POINT, _WITH_COMMA))
    return None if point is None and comma is None else Readings(point, comma, before + after)


def _number(pattern: re.Pattern[str], text: str) -> float | None:
    if not (found := pattern.fullmatch(text)) or not (found[2] or found[3]):
        return None
    sign, whole, fraction, exponent = found.groups("")
    number = float(f"{sign and '-'}{re.sub('[^0-9]', '', whole)}.{fraction}{exponent}")
    if abs(number) >= _LARGEST:
        return number if exponent else None
    return int(number) if number.is_integer() else number
