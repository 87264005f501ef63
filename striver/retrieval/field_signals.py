"""Features from the documents' numbers and dates. They weigh nothing until clicks say so."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from striver.core.arrays import Array
from striver.indexing.reader import IndexReader
from striver.retrieval.matches import Matches

FRESHNESS = "freshness"
FIELD_PREFIX = "field:"
MAX_FIELD_SIGNALS = 8
"""Each is logged with every search."""
HALF_LIFE_YEARS = 1.0

_NEWEST_SHARE = 0.05


def field_signals(parts: Sequence[tuple[Matches, Array]]) -> dict[str, Array]:
    """For the documents of several indexes, in order: each field's quantile among them, from -0.5
    to 0.5 and 0 without a value; and their freshness."""
    by_part = [_measurable_fields(matches.reader) for matches, _ in parts]
    if not any(by_part):
        return {}
    held, signals = sum(by_part, Counter[str]()), {}
    for field, _ in held.most_common(MAX_FIELD_SIGNALS):
        values = np.concatenate([_highest(each.reader, docs, field) for each, docs in parts])
        known = np.sort(values[~np.isnan(values)])
        below = known.searchsorted(values) + known.searchsorted(values, "right")
        quantiles = below / (2 * len(known) or 1) - 0.5
        signals[FIELD_PREFIX + field] = np.where(np.isnan(values), 0, quantiles)
        if field == "date":
            signals[FRESHNESS] = _freshness(values, known)
    return signals


def _freshness(years: Array, known: Array) -> Array:
    """It halves for each year of age. Age counts from the newest candidates and not from today, so
    that it tells an archive's documents apart too, and one date in 9999 spoils nothing."""
    if not len(known):
        return np.zeros(len(years))
    ages = np.maximum(known[-1 - int(len(known) * _NEWEST_SHARE)] - years, 0)
    return np.asarray(np.nan_to_num(0.5 ** (ages / HALF_LIFE_YEARS)))


def _measurable_fields(reader: IndexReader) -> Counter[str]:
    """The published fields that hold numbers or dates, with how many values."""

    def find() -> Counter[str]:
        held, declared = Counter[str](), reader.options.fields
        for segment in reader.segments:
            for name, columns in segment.columns.items():
                for column in columns if name not in declared or declared[name].published else ():
                    if column.kind in ("number", "date"):
                        held[name] += len(column.holders(range(len(column))))
        return held

    return reader.words_memo.get(_measurable_fields, find, len)


def _highest(reader: IndexReader, docs: Array, field: str) -> Array:
    """Each document's highest number, or its latest date in years; NaN without one."""
    values = np.full(len(docs), np.nan)
    for index, places, own in reader.by_segment(docs):
        for column in reader.segments[index].columns.get(field, ()):
            if column.kind in ("number", "date"):
                held, ordinals = column.extreme(own, highest=True)
                codes = column.codes.take(ordinals)
                values[places.take(held)] = _years(codes) if column.kind == "date" else codes
    return values


def _years(codes: Array) -> Array:
    return np.asarray(codes // 10_000 + (codes // 100 % 100 + codes % 100 / 31) / 12)
