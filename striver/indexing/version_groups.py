"""Which documents are versions or copies of one another, found from their signatures.

Versions have the same address and heading but for a version's name, and half of their text in
common. Copies stand anywhere, so they need the same title and nearly the same text.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from striver.core.arrays import Array, locate, runs, starts_of
from striver.indexing.segment import Segment
from striver.indexing.signatures import resemblance

VERSION_RESEMBLANCE, COPY_RESEMBLANCE = 0.5, 0.9
# Texts of about 8, 25 and 150 words fill so many bins.
_FEW_BINS, _SOME_BINS, _MOST_BINS = 6, 20, 58
_NEIGHBOURS = 4
_NOTHING = np.zeros(0, np.intp)


class VersionGroups:
    """The groups of two documents or more. Each has its most wanted version first."""

    def __init__(self, docs: Array, groups: Array, precedences: Array) -> None:
        """`groups` has a number for each of `docs`, ascending."""
        sizes = runs(groups)[1]
        kept = (sizes > 1).repeat(sizes)
        self.docs, self._groups, self.precedences = docs[kept], groups[kept], precedences[kept]
        self.sizes = sizes[sizes > 1]
        self.starts = starts_of(self.sizes)[:-1]

    def only(self, visible: Array) -> "VersionGroups":
        kept = visible[self.docs]
        return VersionGroups(self.docs[kept], self._groups[kept], self.precedences[kept])

    def of(self, docs: Array) -> list[Array]:
        """For each document, the members of its group; none if it has no other version."""
        held, groups = self._groups_of(docs)
        members = (self.docs[self.starts[group] :][: self.sizes[group]] for group in groups)
        return [next(members) if is_held else _NOTHING for is_held in held.tolist()]

    def firsts(self, docs: Array) -> Array:
        """For each document, its most wanted version, which may be itself."""
        (held, groups), firsts = self._groups_of(docs), docs.copy()
        firsts[held] = self.docs[self.starts[groups]]
        return firsts

    def _groups_of(self, docs: Array) -> tuple[Array, Array]:
        """Whether each document is in a group; and for those that are, in which."""
        at, held = locate(self.ascending, docs)
        return held, self.starts.searchsorted(self.by_doc[at[held]], "right") - 1

    @cached_property
    def by_doc(self) -> Array:
        """The places in `docs` that put them in ascending order."""
        return self.docs.argsort()

    @cached_property
    def ascending(self) -> Array:
        return self.docs.take(self.by_doc)


def find_versions(segments: Sequence[Segment]) -> VersionGroups:
    """Among the live documents. Only those that share a hash with another are compared."""
    if not segments or "minhashes" not in segments[0].arrays:  # Remote hits have no signatures.
        return VersionGroups(_NOTHING, _NOTHING, _NOTHING)
    live = np.concatenate([each.live for each in segments])
    hashes = [
        np.concatenate([each.arrays[name] for each in segments]) * live
        for name in ("version_hashes", "copy_hashes")
    ]
    docs = np.flatnonzero(_is_repeated(hashes[0]) | _is_repeated(hashes[1]))
    bases = starts_of([each.size for each in segments])
    parts = list(zip(segments, np.split(docs, docs.searchsorted(bases[1:-1])), bases, strict=False))

    minhashes, path, origin, characters = (
        np.concatenate([segment.arrays[name][own - base] for segment, own, base in parts])
        for name in ("minhashes", "path_precedences", "origin_precedences", "url_characters")
    )
    # The key's hash settles ties, since a document's number changes with each merge.
    keys = np.concatenate([_key_hashes(segment)[own - base] for segment, own, base in parts])
    by_precedence = np.lexsort((keys, characters, ~origin, ~path))
    by_text = minhashes.view(">u8")[:, 0].argsort()
    groups = np.arange(len(docs))
    for hashed, order, are_alike in zip(
        hashes, (by_precedence, by_text), (_are_versions, _are_copies), strict=True
    ):
        for these, those in _neighbours(hashed[docs], order):
            apart = groups[these] != groups[those]
            these, those = these[apart], those[apart]
            alike = are_alike(*resemblance(minhashes[these], minhashes[those]))
            groups = _joined(groups, these[alike], those[alike])
    order = by_precedence[groups[by_precedence].argsort(kind="stable")]
    return VersionGroups(docs[order], groups[order], np.column_stack((path, origin))[order])


def _are_versions(shares: Array, bins: Array) -> Array:
    return (shares >= VERSION_RESEMBLANCE) & (bins >= _FEW_BINS)


def _are_copies(shares: Array, bins: Array) -> Array:
    """In a short text, one word may be the whole subject."""
    needed = np.where(bins >= _MOST_BINS, COPY_RESEMBLANCE, 1)
    return np.asarray((shares >= needed) & (bins >= _SOME_BINS))


def _is_repeated(hashes: Array) -> Array:
    ordered = np.sort(hashes[hashes != 0])
    return locate(ordered[1:][ordered[1:] == ordered[:-1]], hashes)[1]


def _key_hashes(segment: Segment) -> Array:
    hashes = np.empty(segment.size, np.uint64)
    hashes[segment.arrays["key_order"]] = segment.arrays["key_hashes"]
    return hashes


def _neighbours(hashes: Array, order: Array) -> Iterator[tuple[Array, Array]]:
    """Pairs that have the same hash and stand near in an order, so that the work is linear."""
    order = order[hashes[order] != 0]
    order = order[hashes[order].argsort(kind="stable")]
    hashes = hashes[order]
    for distance in range(1, _NEIGHBOURS + 1):
        firsts = np.flatnonzero(hashes[distance:] == hashes[:-distance])
        yield order[firsts], order[firsts + distance]


def _joined(groups: Array, these: Array, those: Array) -> Array:
    """Connected components, each named by its least member, with further pairs joined."""
    while ((left := groups[these]) != (right := groups[those])).any():
        np.minimum.at(groups, np.maximum(left, right), np.minimum(left, right))
        while ((roots := groups[groups]) != groups).any():
            groups = roots
    return groups
