"""What the labeller sees of each token: its form, its neighbours, its line, and its repeats.

An attribute is a 64-bit hash of a template's name and a value. So a text is described by a few
operations on whole arrays, and a model holds no word of the texts that taught it.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache

import numpy as np
from xxhash import xxh3_64_intdigest

from striver.core.arrays import Array, by_distinct, numbered
from striver.mining.extract.segmentation import Segmented
from striver.mining.extract.word_classes import WORD_CLASSES

ABSENT = 0
LONG_TOKENS = 3000
"""A text with more is a long one."""

_MIXER = np.int64(0x2545F4914F6CDD1D)
_REMEMBERED_WORDS = 100_000
_REACH = 4
_SIZES = np.array([1, 2, 3, 4, 6, 8, 12, 20, 40])
_YEAR = re.compile(r"(19|20)\d\d")
_RUN = re.compile(r"(.)\1+")
_NONE, _SPACE, _WIDE, _LINE, _PARAGRAPH = range(5)
_MARK, _NUMBER, _LOWER, _INITIAL, _CAPITALISED = range(5)
_FORMS = ("word", "shape", "brief", "prefix", "suffix", "ending", "class", "case")
_KEY_TOKENS = 5
_CLAUSE_CLASSES = (
    *("year", "month", "clock", "honorific", "given name", "room", "institution", "publisher"),
    *("meeting", "periodical", "report", "editor", "pages", "region", "function", "X"),
)

# A template joins columns, each read at an offset from the token.
_JOINED_COLUMNS = """
    bias  prefix  suffix  ending  prefix@-1  suffix@-1
    word  word@-1  word@-2  word@1  word@2  word@-1+word  word+word@1  word@-2+word@-1
    word@-3+word@-2+word@-1
    shape  shape@-1  shape@1  brief@-1+brief+brief@1  brief@-2+brief@-1+brief  brief+brief@1+brief@2
    class  class@-1  class@-2  class@1  class@2  class@-1+class  class+class@1
    gap  gap@1  gap+brief  gap@1+brief  gap+brief@-1+class@-2  gap@2+brief@1
    before  before2  after  after2  before_class  before_class+brief  before2_class
    after_class  after_class+brief  before+brief
    run  run_before  run_after  run+in_run  run_before+gap
    clause_first  clause_last  clause_size+clause_capitals  in_clause+clause_rest  clause_opener
    clause_before  clause_after  clause_opener+clause_closer
    line_first  line_key  line_key+brief  line_key_class+brief  line_key+in_line  line_above
    line_below  line_below_last+in_line+brief  line_above_last+in_line
    line_size+line_capitals+brief  indent+line_size  in_line+line_rest  line_number
    tenth  sentences  enclosed  year_above+sentences
    seen  seen@-1  seen@1  seen+brief  seen@-1+seen  seen+seen@1
    repeats+brief  twin1_key  twin2_key  twin1_before  twin2_before  twin1_after  twin2_after
    twin1_key@-1  twin1_key@-2  twin1_line
"""
_TEMPLATES = _JOINED_COLUMNS.split()
_TEMPLATES += [f"clause_has_{name.replace(' ', '_')}" for name in _CLAUSE_CLASSES]

Columns = Mapping[str, Array]


def code(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="replace")) >> 1


def token_columns(text: Segmented) -> dict[str, Array]:
    """A number for each token under each name. The text must have a token."""
    tokens, places = by_distinct(text.tokens)
    columns = dict(zip(_FORMS, np.array(list(map(_forms, tokens))).T[:, places], strict=True))
    gaps, places = by_distinct(text.gaps)
    columns["gap"], columns["indent"] = np.array(list(map(_spacing, gaps))).T[:, places]
    columns["gap"][0] = _PARAGRAPH
    for more in (_neighbours, _runs, _clauses, _lines, _positions, _repeats):
        columns.update(more(columns))
    return columns


def attributes(columns: Columns, start: int, stop: int) -> Array:
    """For each of these tokens, a row with one attribute for each template, or `ABSENT`."""
    names, seeds, rows, offsets, is_optional = _compiled()
    low, high = max(start - _REACH, 0), stop + _REACH
    window = np.array([columns[name][low:high] for name in names])
    padded = np.full((len(names), stop - start + 2 * _REACH), -1)
    padded[:, low - start + _REACH :][:, : window.shape[1]] = window
    shifted = np.lib.stride_tricks.sliding_window_view(padded, stop - start, axis=1)
    found = np.repeat(seeds[:, None], stop - start, axis=1)
    for own_rows, own_offsets in zip(rows, offsets, strict=True):
        found[: len(own_rows)] = _joined(found[: len(own_rows)], shifted[own_rows, own_offsets])
    found[is_optional] *= shifted[rows[0][is_optional], offsets[0][is_optional]] != ABSENT
    return np.ascontiguousarray(found.T)


@cache
def _compiled() -> tuple[list[str], Array, list[Array], list[Array], Array]:
    """The templates, longest first: columns, seeds, each part's column and offset, and options."""
    templates = sorted(_TEMPLATES, key=lambda it: -it.count("+"))
    parts = [[part.partition("@") for part in it.split("+")] for it in templates]
    names = sorted({name for own in parts for name, _, _ in own})
    by_place = [[own[at] for own in parts if len(own) > at] for at in range(len(parts[0]))]
    return (
        names,
        np.array(list(map(code, templates))),
        [np.array([names.index(name) for name, _, _ in own]) for own in by_place],
        [np.array([int(offset or 0) + _REACH for _, _, offset in own]) for own in by_place],
        np.array([it.startswith(("twin", "clause_has", "line_key")) for it in templates]),
    )


def _joined(one: Array, other: Array) -> Array:
    mixed = (one + other) * _MIXER
    joined: Array = mixed ^ (mixed >> 29)
    return joined


@lru_cache(_REMEMBERED_WORDS)
def _forms(token: str) -> tuple[int, ...]:
    word = token.lower()
    letters = ("9" if it.isdigit() else "X" if it.isupper() else "x" for it in token[:12])
    shape = "".join(letters) if token[0].isalnum() else token[:3]
    brief = _RUN.sub(r"\1\1" if token.isupper() else r"\1", shape)
    if token.isdigit():
        case, kind = _NUMBER, "year" if _YEAR.fullmatch(token) else shape[:5]
    else:
        capital = _CAPITALISED if len(token) > 1 else _INITIAL
        case = _MARK if not token[0].isalpha() else capital if token[0].isupper() else _LOWER
        kind = WORD_CLASSES.get(word, brief) if case != _INITIAL else brief
        kind = brief if case == _LOWER and kind in ("given name", "region") else kind
    return *map(code, (word, shape[:5], brief, word[:4], word[-3:], word[-2:], kind)), case


def _spacing(gap: str) -> tuple[int, int]:
    """The kind of a gap, and how far it indents."""
    if breaks := gap.count("\n"):
        indent = len(gap.rpartition("\n")[2].expandtabs())
        return _LINE if breaks == 1 else _PARAGRAPH, (indent > 0) + (indent > 6) + (indent > 14)
    return _WIDE if len(gap) > 2 or "\t" in gap else _SPACE if gap else _NONE, 0


def _is(column: Array, *texts: str) -> Array:
    found: Array = (column[:, None] == np.array(list(map(code, texts)))).any(axis=1)
    return found


def _at(column: Array, places: Array) -> Array:
    """-1 just outside the column."""
    return np.append(column, -1).take(np.minimum(np.maximum(places, -1), len(column)))


def _size(counts: Array) -> Array:
    return _SIZES.searchsorted(counts, "right")


class _Groups:
    """Runs of tokens, such as lines. Each array has a value for each token."""

    def __init__(self, opens: Array) -> None:
        opens[0] = True
        self._starts = opens.nonzero()[0]
        self.number = opens.cumsum() - 1
        self.first = self._starts[self.number]
        self.last = np.append(self._starts[1:], len(opens))[self.number] - 1
        self.place = np.arange(len(opens)) - self.first

    def total(self, values: Array) -> Array:
        totals: Array = np.add.reduceat(values, self._starts, dtype=np.int64)[..., self.number]
        return totals

    def above(self, values: Array) -> Array:
        """The sum over the earlier tokens of the same run."""
        sums = values.cumsum() - values
        within: Array = sums - sums[self.first]
        return within

    def capitals(self, case: Array) -> Array:
        """The share of capitalised words, in thirds."""
        thirds: Array = 3 * self.total(case >= _INITIAL) // self.total(case >= _LOWER).clip(1)
        return thirds


def _neighbours(columns: Columns) -> Iterator[tuple[str, Array]]:
    """The words around a token, past any marks; and the nearest word, which may be itself."""
    is_word = columns["case"] != _MARK
    words, classes, upto = columns["word"][is_word], columns["class"][is_word], is_word.cumsum()
    above = upto - is_word - 1
    places = {"before": above, "before2": above - 1, "after": upto, "after2": upto + 1}
    for name, at in {**places, "this_or_before": upto - 1, "this_or_after": above + 1}.items():
        yield name, _at(words, at)
        yield f"{name}_class", _at(classes, at)


def _runs(columns: Columns) -> Iterator[tuple[str, Array]]:
    """The shapes of what stands between white space."""
    runs = _Groups(columns["gap"] != _NONE)
    shape = runs.total(_joined(columns["brief"], runs.place))
    yield from {"run": shape, "in_run": runs.place}.items()
    yield "run_before", _at(shape, runs.first - 1)
    yield "run_after", _at(shape, runs.last + 1)


def _clauses(columns: Columns) -> Iterator[tuple[str, Array]]:
    """A clause ends with a line, or with a mark before a space, unless that shortens a word."""
    word, case, gap = columns["word"], columns["case"], columns["gap"]
    shortens = _is(word, ".") & np.roll(case == _INITIAL, 1)
    closes = _is(word, *'.,;:?!)"') & ~shortens
    clauses = _Groups((np.roll(closes, 1) | _is(word, *'("')) & (gap != _NONE) | (gap >= _LINE))
    first, last = columns["this_or_after"][clauses.first], columns["this_or_before"][clauses.last]
    yield from {"clause_first": first, "clause_last": last}.items()
    yield "clause_size", _size(clauses.total(case != _MARK))
    yield "clause_capitals", clauses.capitals(case)
    yield "in_clause", clauses.place.clip(max=2)
    yield "clause_rest", (clauses.last - clauses.first - clauses.place).clip(max=2)
    yield "clause_opener", _at(columns["brief"], clauses.first - 1)
    yield "clause_closer", columns["brief"][clauses.last]
    yield "clause_before", columns["before_class"][clauses.first]
    yield "clause_after", columns["after_class"][clauses.last]
    for name in _CLAUSE_CLASSES:
        has = clauses.total(columns["class"] == code(name)) > 0
        yield f"clause_has_{name.replace(' ', '_')}", has


def _lines(columns: Columns) -> Iterator[tuple[str, Array]]:
    """A line's key is the word before an early colon, as in `Job Location: Dearborn`."""
    lines, case = _Groups(columns["gap"] >= _LINE), columns["case"]
    # A form may have several keys on a line, with wide gaps between them.
    is_colon = _is(columns["word"], ":") & np.roll(case >= _LOWER, 1)
    cells = _Groups((columns["gap"] >= _WIDE) & ~np.roll(is_colon, 1) | (lines.place == 0))
    is_key = is_colon & (cells.place < _KEY_TOKENS) & (cells.above(is_colon) == 0)
    is_keyed = cells.above(is_key) > 0
    yield "line_key", cells.total(is_key * columns["before"]) * is_keyed
    yield "line_key_class", cells.total(is_key * columns["before_class"]) * is_keyed
    first = columns["this_or_after"][lines.first]
    yield "line_first", first
    yield "line_above", _at(first, lines.first - 1)
    yield "line_below", _at(columns["this_or_after_class"], lines.last + 1)
    last = columns["this_or_before_class"][lines.last]
    yield "line_above_last", _at(last, lines.first - 1)
    yield "line_below_last", _at(last, lines.last + 1)
    yield "line_size", _size(lines.total(case != _MARK))
    yield "line_capitals", lines.capitals(case)
    yield "line_number", _size(lines.number.clip(max=20 if len(case) <= LONG_TOKENS else 3))
    yield "indent", columns["indent"][lines.first]
    yield "in_line", np.where(is_keyed, cells.above(is_keyed), lines.place).clip(max=3)
    yield "line_rest", (lines.last - lines.first - lines.place).clip(max=2)


def _positions(columns: Columns) -> Iterator[tuple[str, Array]]:
    word, size = columns["word"], len(columns["word"])
    paragraphs = _Groups(columns["gap"] == _PARAGRAPH)
    is_stop = _is(word, ".") & np.roll(columns["case"] != _INITIAL, 1)
    quoted = paragraphs.above(_is(word, *'"“”')) % 2
    bracketed = paragraphs.above(_is(word, "(")) > paragraphs.above(_is(word, ")"))
    yield "bias", np.ones(size, np.int64)
    # In a long text the first values get marked, which says nothing of where values stand.
    yield "tenth", np.arange(size) * 10 // size if size <= LONG_TOKENS else np.full(size, -1)
    yield "sentences", paragraphs.above(is_stop).clip(max=4)
    yield "year_above", paragraphs.above(_is(columns["class"], "year")) > 0
    yield "enclosed", quoted + 2 * bracketed


def _repeats(columns: Columns) -> Iterator[tuple[str, Array]]:
    """How a name or a number stands at its first two other places. `Who: Ann Lee` at the top
    tells what `Lee` is further down, as in Sutton and McCallum's skip chains."""
    word, case, tokens = columns["word"], columns["case"], np.arange(len(columns["word"]))
    has_minutes = (case == _NUMBER) & np.roll(_is(word, ":") & (columns["gap"] == _NONE), -1)
    _, group = numbered(_joined(word, np.where(has_minutes, np.roll(word, -2), code("00"))))
    counts = np.bincount(group)
    order, start = group.argsort(kind="stable"), (counts.cumsum() - counts)[group]
    may_repeat = (case == _NUMBER) | (case == _CAPITALISED)
    has_lower = np.bincount(group, case == _LOWER)[group] > 0
    yield "repeats", (counts[group].clip(max=4) + 5 * has_lower) * may_repeat
    context = {
        "key": _joined(columns["line_key"], np.roll(columns["brief"], 1))
        * (columns["line_key"] != ABSENT),
        "before": _joined(columns["before_class"], columns["brief"]),
        "after": _joined(columns["after_class"], columns["brief"]),
        "line": _joined(columns["line_size"] * 4 + columns["line_capitals"], columns["brief"]),
    }
    for number in (1, 2):
        twin = order.take(start + number - 1, mode="clip")
        twin = np.where(twin >= tokens, order.take(start + number, mode="clip"), twin)
        has_twin = may_repeat & (counts[group] > number)
        for name, column in context.items():
            yield f"twin{number}_{name}", column[twin] * has_twin
