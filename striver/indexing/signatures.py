"""What each document keeps so that its versions and copies can be found: see `version_groups`."""

from collections.abc import Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from striver.core.arrays import Array, Arrays
from striver.core.documents import Document, shown_fields
from striver.core.kernels import Bytes, Table, UInt32s, int64, kernel
from striver.indexing.dictionary import term_codes
from striver.indexing.schema import FIELDS, TEXT, address
from striver.indexing.version_names import copied_title, lasting_title, precedences, without_version

BINS = 64
SHINGLE_WORDS = 3

_BIN_BITS = BINS.bit_length() - 1
_EMPTY = 2**32 - 1
_MIXER = 0x9E3779B1
_MAY_DIFFER = ("description", "keywords", "tags", "version", "filetype")


def signature_arrays(
    documents: Sequence[Document], keys: Sequence[str], arrays: Arrays
) -> dict[str, Array]:
    """Given the arrays that `invert` made of these documents."""
    rows = np.array(list(map(_row, documents, keys)), np.uint64).reshape(-1, 4)
    names = "version_hashes", "copy_hashes", "path_precedences", "origin_precedences"
    return dict(zip(names, rows.T.copy(), strict=True)) | {"minhashes": _minhashes(arrays)}


def resemblance(these: Array, those: Array) -> tuple[Array, Array]:
    """For pairs of minhashes: the estimated Jaccard index of their shingles, and how many bins it
    rests on."""
    filled = these | those != 0
    used = filled.sum(axis=1, dtype=np.uint8)
    return ((these == those) & filled).sum(axis=1, dtype=np.uint8) / np.maximum(used, 1), used


def _row(document: Document, key: str) -> tuple[int, int, int, int]:
    """A record without an address is what its id says, so it has no copies: that hash is 0."""
    if key[0] != "/" and not address(document):
        return _hash(document.id, document.title), 0, 0, precedences(key.partition(":")[0])[0]
    facts = [pair for pair in shown_fields(document).items() if pair[0] not in _MAY_DIFFER]
    return (
        _hash(without_version(key), lasting_title(document)),
        _hash(copied_title(document), repr(facts)),
        *precedences(key),
    )


def _hash(*texts: str) -> int:
    return xxh3_64_intdigest("\0".join(texts).encode())


def _minhashes(arrays: Arrays) -> Array:
    """A row of bytes for each text, by one permutation hashing (Li, Owen and Zhang): a shingle's
    hash picks its bin, which keeps a byte of the least one. An empty bin is 0."""
    codes = (term_codes(arrays["spellings"]) >> 32).astype(np.uint32)
    return _least_shingles(arrays["fences"], arrays["words"], codes)


@kernel
def _least_shingles(fences: UInt32s, words: UInt32s, codes: UInt32s) -> Table[Bytes]:
    rows, least = np.zeros((len(fences) // FIELDS, BINS), np.uint8), np.empty(BINS, np.int64)
    for doc in range(len(rows)):
        least.fill(_EMPTY)
        start, end = int64(fences[doc * FIELDS + TEXT]) + 1, int64(fences[doc * FIELDS + TEXT + 1])
        for position in range(start, end - SHINGLE_WORDS + 1):
            shingle = 0
            for step in range(SHINGLE_WORDS):
                shingle = (shingle + int64(codes[words[position + step]])) * _MIXER & _EMPTY
            least[shingle >> 32 - _BIN_BITS] = min(least[shingle >> 32 - _BIN_BITS], shingle)
        for at in range(BINS):
            rows[doc, at] = 0 if least[at] == _EMPTY else least[at] % 255 + 1
    return rows
