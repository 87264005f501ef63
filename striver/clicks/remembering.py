"""From the counted clicks and the reformulations to a model's click memory."""

from collections.abc import Sequence

import numpy as np

from striver.clicks.attraction import Attraction
from striver.clicks.click_counts import ClickCounts
from striver.clicks.meanings import RESERVED_RANKS
from striver.clicks.reformulations import Redirection
from striver.clicks.result_pages import ResultPages
from striver.core.arrays import locate
from striver.core.records import Floats, Integers
from striver.ranking.click_memory import CONVINCING, ClickMemory

MOST_REMEMBERED = 200_000
_STRONGEST = 30.0


def remember(
    pages: ResultPages,
    counts: ClickCounts,
    attraction: Attraction,
    reserved: Integers,
    redirections: Sequence[Redirection],
) -> ClickMemory:
    """The rows with the strongest evidence, rounded so that they are small to store."""
    codes = counts.queries << 32 | counts.documents
    evidence = attraction.evidence.clip(-_STRONGEST, _STRONGEST).round(2)
    ranks = _ranks_of_redirected(codes, evidence, redirections)
    redirected = np.array(list(ranks), np.int64)
    at, is_counted = locate(codes, redirected)
    reserved = reserved * (evidence != 0)
    # Those ranks are better spent on what visitors are known to have wanted.
    reserved[np.isin(counts.queries, redirected >> 32)] = 0
    new = int(np.count_nonzero(~is_counted))
    at[~is_counted] = len(codes) + np.arange(new)
    codes = np.append(codes, redirected[~is_counted])
    evidence, reserved = np.pad(evidence, (0, new)), np.pad(reserved, (0, new))
    reserved[at] = list(ranks.values())
    means = np.vstack([attraction.means, np.full((new, 2), attraction.usual)])

    strengths = np.where(reserved > 0, np.inf, np.abs(evidence))
    kept = np.argsort(-strengths, kind="stable")[
        : min(MOST_REMEMBERED, np.count_nonzero(strengths))
    ]
    kept = kept[np.lexsort((-evidence[kept], codes[kept] >> 32))]
    # Both queries of a pair are listed, even without entries: erasing finds the pair by them.
    named = [query for each in redirections for query in (each.first, each.later)]
    queries = np.union1d(codes[kept] >> 32, np.array(named, np.int64))
    documents, places = np.unique(codes[kept] & 0xFFFFFFFF, return_inverse=True)
    return ClickMemory(
        attraction.prior,
        attraction.usual,
        [pages.query_keys[query] for query in queries.tolist()],
        [pages.document_keys[document] for document in documents.tolist()],
        np.append(np.searchsorted(codes[kept] >> 32, queries), len(kept)),
        places,
        evidence[kept],
        means[kept].round(4),
        reserved[kept],
        [each.reformulation for each in redirections],
    )


def _ranks_of_redirected(
    codes: Integers, evidence: Floats, redirections: Sequence[Redirection]
) -> dict[int, int]:
    """The rank for each query and document that a reformulation joins, by their code.

    Such documents come first, unless the query itself serves more of its visitors.
    One that is shown there and passed over loses its rank.
    """
    support: dict[int, dict[int, float]] = {}
    for each in redirections:
        theirs = support.setdefault(each.first, {})
        for document, visitors in each.documents.items():
            theirs[document] = theirs.get(document, 0) + visitors
    served = support.keys() - {each.first for each in redirections if not each.is_served}
    ranks: dict[int, int] = {}
    for query, theirs in support.items():
        rows = slice(*np.searchsorted(codes, [query << 32, query + 1 << 32]))
        own = dict(zip((codes[rows] & 0xFFFFFFFF).tolist(), evidence[rows].tolist(), strict=True))
        upheld = [each for each in theirs if own.get(each, 0) + CONVINCING * theirs[each] > 0]
        upheld.sort(key=theirs.__getitem__, reverse=True)
        free = RESERVED_RANKS if query in served else (1, 2, 3)
        ranks |= {query << 32 | each: rank for each, rank in zip(upheld, free, strict=False)}
    return ranks
