"""Which of an engine's hits become candidates, and under which keys."""

from copy import copy

import numpy as np

from striver.core.documents import Answer, Document
from striver.core.keys import document_key, hit_key
from striver.core.records import DEPTH
from striver.retrieval.mask import Mask
from striver.retrieval.matches import Matches

KeyedHits = dict[str, tuple[Document, float]]
"""By key, best first: the document and the engine's score."""

_LARGEST_SCORE = float(np.finfo(np.float32).max)


def usable_hits(answer: Answer, mask: Mask, matches: Matches) -> KeyedHits:
    return _as_shown(_not_excluded(_distinct_hits(answer, mask), matches), matches)


def _distinct_hits(answer: Answer, mask: Mask) -> KeyedHits:
    """An engine's first hit for each key that may be seen, with its score."""
    hits: KeyedHits = {}
    for hit in answer.hits[:DEPTH]:
        key = hit_key(answer.backend, hit.document)
        if _is_hidden(answer.backend, hit.document, key, mask):
            continue
        score = hit.score if hit.score is not None and abs(hit.score) <= _LARGEST_SCORE else np.nan
        hits.setdefault(key, (hit.document, score))
    return hits


def _is_hidden(engine: str, document: Document, key: str, mask: Mask) -> bool:
    # The key is the page's, though the hit may be one of its sections.
    section = "#" in (document.url or "") and document_key(engine, document)
    return mask.hides(section or key)


def hidden_hits(answer: Answer, mask: Mask) -> list[Document]:
    sent = (hit.document for hit in answer.hits if mask.hides_any)
    return [it for it in sent if _is_hidden(answer.backend, it, hit_key(answer.backend, it), mask)]


def _not_excluded(hits: KeyedHits, matches: Matches) -> KeyedHits:
    """Not every engine knows `-word`. Other filters cannot be judged from a hit's excerpt."""
    exclusions = [each for each in matches.terms.filters if not each.wanted]
    if not (hits and exclusions):
        return hits
    terms = copy(matches.terms)
    terms.filters = exclusions
    sent = Matches(matches.reader.transient({key: hit[0] for key, hit in hits.items()}), terms)
    return {key: hit for doc, (key, hit) in enumerate(hits.items()) if sent.admits(doc)}


def _as_shown(hits: KeyedHits, matches: Matches) -> KeyedHits:
    """A hit on any version of an indexed page counts for the version that is shown."""
    reader = matches.reader
    if not len(reader.versions.docs):
        return hits
    indexed, shown_keys = reader.find(list(hits)), {}
    groups = reader.versions.of(np.array(list(indexed.values()), np.intp))
    for key, group in zip(indexed, groups, strict=True):
        if len(shown := group[matches.admitted[group]]):
            shown_keys[key] = reader.strings("key", shown)[0]
    merged: KeyedHits = {}
    for key, hit in hits.items():
        merged.setdefault(shown_keys.get(key, key), hit)
    return merged
