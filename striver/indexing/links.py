"""What a collection's links say of its pages: PageRank, in-links and anchor text."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from striver.core.arrays import Array, Arrays, locate, starts_of
from striver.indexing.link_access import audiences, may_count
from striver.indexing.segment import Segment

DAMPING = 0.85
_TOLERANCE = 1e-6
_COLUMNS = ("pagerank", "in_links", "anchor_length")


def pagerank(sources: Array, targets: Array, size: int) -> Array:
    """The random surfer's distribution; from a page without links the surfer goes anywhere."""
    shares = DAMPING / np.bincount(sources, minlength=size)[sources]
    ranks = np.full(size, 1 / size)
    change = 1.0
    while change > _TOLERANCE:
        followed = np.bincount(targets, ranks[sources] * shares, size)
        updated = followed + (1 - followed.sum()) / size
        change, ranks = np.abs(updated - ranks).sum(), updated
    return ranks


def link_graph(segments: Sequence[Segment]) -> dict[str, Array]:
    """Columns and anchor postings over the segments' documents, numbered in a row.

    A page's links to itself count for nothing, and several links to one page as one vote.
    """
    bases = starts_of([segment.size for segment in segments])
    live = np.concatenate([segment.live for segment in segments])
    joined = partial(_joined, segments)
    keys, docs = _live_hashes(segments, "key")
    ids, id_docs = _live_hashes(segments, "id")
    sources = joined("link_sources", bases)
    section, is_section = locate(keys, joined("link_sections"))
    page, is_page = locate(keys, joined("link_pages"))
    targets = docs[np.where(is_section, section, page)]
    counted = (is_section | is_page) & live[sources] & (sources != targets)
    counted &= may_count(segments, sources, targets)

    size = len(live)
    voters, voted = np.divmod(np.unique(sources[counted] * size + targets[counted]), size)
    ranks = np.zeros(size, np.float32)
    if len(voters):
        among_live = live.cumsum() - 1
        ranks[live] = pagerank(among_live[voters], among_live[voted], len(keys)) * len(keys)

    terms, term_ids = np.unique(joined("anchor_terms"), return_inverse=True)
    term_bases = starts_of([len(segment.arrays["anchor_terms"]) for segment in segments])
    link_bases = starts_of([len(segment.arrays["link_sources"]) for segment in segments])
    links = joined("anchor_links", link_bases)
    pairs = term_ids[joined("anchor_term_ids", term_bases)] * size + targets[links]
    pairs, counts = np.unique(pairs[counted[links]], return_counts=True)
    lengths = np.bincount(targets[counted], joined("link_lengths")[counted], size)
    return {
        "pagerank": ranks,
        "in_links": np.bincount(voted, minlength=size).astype(np.float32),
        "anchor_length": lengths.astype(np.float32),
        "terms": terms,
        "starts": starts_of(np.bincount(pairs // size, minlength=len(terms))),
        "docs": (pairs % size).astype(np.int32),
        "counts": counts.astype(np.float32),
        "id_hashes": ids,
        "id_docs": id_docs,
        "audiences": audiences(segments),
    }


def carry_over(graph: Arrays, segments: Sequence[Segment]) -> dict[str, Array]:
    """An earlier commit's graph, matched by id. Documents added since have no links yet.

    The postings keep their old numbers until a search reads them, as they are many.
    """
    bases = starts_of([segment.size for segment in segments])
    before = np.full(bases[-1], -1, np.intp)
    for segment, base in zip(segments, bases, strict=False):
        rows, known = locate(graph["id_hashes"], segment.arrays["id_hashes"])
        own = segment.arrays["id_order"]
        known &= segment.live.take(own)
        before[base + own[known]] = graph["id_docs"].take(rows[known])
    # The place -1 is one past the graph's documents.
    renumbered = np.full(len(graph["pagerank"]) + 1, -1, np.int32)
    renumbered[before] = np.arange(len(before))
    columns = {name: np.append(graph[name], np.float32(0)).take(before) for name in _COLUMNS}
    if _has_other_access(graph, segments, before):
        columns["terms"] = graph["terms"][:0]
    return {**graph, **columns, "renumbered": renumbered}


def _has_other_access(graph: Arrays, segments: Sequence[Segment], before: Array) -> bool:
    """If so, the graph's anchor text may be a restricted page's, and waits for the next graph."""
    earlier = graph["audiences"]
    if not (any(segment.has_access_lists for segment in segments) or earlier.any()):
        return False
    return bool(((earlier.take(before) != audiences(segments)) & (before >= 0)).any())


def _joined(segments: Sequence[Segment], name: str, shifts: Array | None = None) -> Array:
    parts = [segment.arrays[name] for segment in segments]
    if shifts is not None:
        parts = [part + shift for part, shift in zip(parts, shifts, strict=False)]
    return np.concatenate(parts)


def _live_hashes(segments: Sequence[Segment], name: str) -> tuple[Array, Array]:
    """The hash of each live document's `id` or `key`, ascending, and the document's number."""
    docs = _joined(segments, f"{name}_order", starts_of([segment.size for segment in segments]))
    live = np.concatenate([segment.live for segment in segments])[docs]
    hashed = _joined(segments, f"{name}_hashes")[live]
    order = hashed.argsort(kind="stable")
    return hashed[order], docs[live][order]
