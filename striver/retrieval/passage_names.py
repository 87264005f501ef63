"""Whether the query is what a passage is called: its heading, its defined term or its anchor."""

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Bytes, Float64s, Int64s, Out, Table, formula, kernel
from striver.core.mapped_arrays import MAPPED
from striver.indexing.addresses import PASSAGE_BASE, Segments, string_of
from striver.indexing.dictionary import LOWER_CASE
from striver.indexing.passage_arrays import comparable
from striver.indexing.passage_table import HAS_ANCHOR, IS_DEFINITION, Facts
from striver.retrieval.passage_features import FEATURES

_OVERLAP, _IS_NAME, _ENDS, _COMPLETES, _STARTS, _AS_TYPED, _IS_FULL = map(
    FEATURES.index,
    (
        *("heading_overlap", "is_name", "ends_name", "completes_name", "starts_name"),
        *("name_as_typed", "is_full_name"),
    ),
)
_NAMES = MAPPED["name_bytes"][0]
_NEW_LINE, _SPACE, _POINT, _COLON, _S = b"\n .:s"
_IS_LETTER = np.array([byte >= 128 or chr(byte).isalnum() for byte in range(256)])
_DIVIDES_PARTS = np.array([chr(byte) in ".:/#-" for byte in range(256)])


def compare_names(
    segments: Segments, facts: Facts, passages: Array, chosen: Array, query: str, features: Array
) -> None:
    """Set the features of the names, in the columns of the chosen passages."""
    typed = comparable(query.removesuffix("()")).lower().encode()
    _compare(segments, facts, passages, chosen, np.frombuffer(typed, np.uint8), features)


@kernel
def _compare(
    segments: Segments,
    facts: Facts,
    passages: Int64s,
    chosen: Int64s,
    typed: Bytes,
    features: Out[Table[Float64s]],
) -> None:
    letters = _squeezed(typed)[0]
    for at in chosen[: len(chosen) * (len(letters) > 0)]:
        names, own = string_of(segments, _NAMES, PASSAGE_BASE, passages[at]), features[:, at]
        fact, start = facts[passages[at]], 0
        for end in range(len(names) + 1):
            if end == len(names) or names[end] == _NEW_LINE:
                _compare_one(names[start:end], end == len(names), typed, letters, own)
                start = end + 1
        own[_IS_FULL] *= fact[IS_DEFINITION]
        # A definition is called by its last name too, however its heading qualifies it.
        if fact[IS_DEFINITION] and fact[HAS_ANCHOR] and own[_AS_TYPED]:
            own[_OVERLAP] = own[_IS_NAME] = own[_STARTS] = 1


@formula
def _compare_one(name: Bytes, is_anchor: bool, typed: Bytes, letters: Bytes, own: Float64s) -> None:
    """A plural's -s does not count. `os.path.join` is also called `path.join` and `join`."""
    squeezed, starts_part, last_word = _squeezed(name)
    whole, singular = _singular(squeezed), _singular(letters)
    if is_anchor and len(name) == len(typed) and _starts_with(name, typed):
        own[_IS_NAME] = own[_IS_FULL] = 1
    if not is_anchor and _starts_with(whole, singular):
        own[_STARTS] = 1
        own[_IS_NAME] = own[_IS_NAME] or len(whole) == len(singular)
    for start in range(len(squeezed)):
        if starts_part[start] and _starts_with(squeezed[start:], letters):
            own[_ENDS] = own[_ENDS] or start + len(letters) == len(squeezed)
            own[_COMPLETES] = own[_COMPLETES] or last_word < start + len(letters) < len(squeezed)
    start = len(name) - len(typed)
    is_member = start > 0 and name[start - 1] == _POINT
    if start == 0 or is_member or (start > 1 and name[start - 1] == name[start - 2] == _COLON):
        same = 0
        while same < len(typed) and LOWER_CASE[name[start + same]] == typed[same]:
            same += 1
        own[_AS_TYPED] = own[_AS_TYPED] or same == len(typed)


@formula
def _squeezed(name: Bytes) -> tuple[Bytes, Bytes, int]:
    """Its letters in lower case; whether a part starts at each; and its last word's start."""
    letters, starts_part = np.empty(len(name), np.uint8), np.zeros(len(name) + 1, np.uint8)
    starts_part[0], size, last_word = 1, 0, 0
    for byte in name:
        letters[size] = LOWER_CASE[byte]
        size += _IS_LETTER[byte]
        starts_part[size] |= _DIVIDES_PARTS[byte]
        last_word = size if _DIVIDES_PARTS[byte] or byte == _SPACE else last_word
    return letters[:size], starts_part, last_word


@formula
def _singular(letters: Bytes) -> Bytes:
    return letters[: len(letters) - (len(letters) > 0 and letters[-1] == _S)]


@formula
def _starts_with(text: Bytes, start: Bytes) -> bool:
    same = 0
    while same < min(len(text), len(start)) and text[same] == start[same]:
        same += 1
    return same == len(start)
