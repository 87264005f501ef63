"""Which version of a page a search shows."""

from collections.abc import Sequence

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Float32s, Int64s, Table, kernel
from striver.core.sorted_lists import tally
from striver.indexing.postings import Lookup
from striver.indexing.schema import TEXT
from striver.indexing.term_lists import BASE, TERM, TermLists, docs_of
from striver.indexing.version_groups import VersionGroups
from striver.indexing.version_names import precedences_named
from striver.retrieval.terms import QueryTerms
from striver.text.synonyms import Forms

EQUAL_MATCH = 0.85
"""A version matches as well as the best one if it has this share of that one's query words, by
IDF. So an incidental word of a long question brings up no old version."""


def other_versions(
    groups: VersionGroups,
    terms: QueryTerms,
    lookup: Lookup,
    rarity: Array,
    admitted: Array,
    pinned: Sequence[int],
) -> Array:
    """The documents that another version stands for.

    A pinned one is shown. Else, of those that pass the filters and match best, the one whose number
    is in the query; else the most wanted. How often a version repeats a word decides nothing.
    """
    is_named = np.zeros(len(groups.docs), bool)
    for least, greatest in precedences_named(terms.query.topic):
        is_named |= ((groups.precedences >= least) & (groups.precedences <= greatest)).any(axis=1)
    is_admitted = admitted.take(groups.docs)
    holds = np.empty((len(rarity), len(groups.docs)), np.float32)
    holds[:, groups.by_doc] = _holds(lookup.lists, len(rarity), groups.ascending)
    held = _words_held(holds, terms, rarity, is_named) * is_admitted
    matches_well = held >= EQUAL_MATCH * _greatest_in_group(groups, held)
    merits = (is_admitted & matches_well) * (1 + is_named)
    if pinned:
        merits[np.isin(groups.docs, pinned)] = 3
    merits = merits * len(merits) - np.arange(len(merits))  # The first wins a tie.
    return groups.docs.compress(merits < _greatest_in_group(groups, merits))


@kernel
def _holds(lists: TermLists, terms: int, docs: Int64s) -> Table[Float32s]:
    """By term and document: 1 if it is in the text."""
    holds = np.zeros((terms, len(docs)), np.float32)
    for row in lists:
        tally(docs_of(row, TEXT), row[BASE], docs, 1.0, holds[row[TERM]])
    return holds


def _words_held(holds: Array, terms: QueryTerms, rarity: Array, is_named: Array) -> Array:
    """The sum of the IDF of the query's words and names in each document, in any spelling. A
    version that the query names need not have its own number in its text."""
    rows = [*range(len(terms.words)), *terms.literal_rows]
    has = np.vstack((terms.credits(1.0).T @ holds, holds[terms.literal_rows])) > 0
    held = rarity.take(rows) @ has
    if is_named.any():
        forms = [*terms.words, *terms.hints]
        numbers = rarity.take(rows) * [_is_number(forms[row]) for row in rows]
        held += (numbers @ ~has) * (is_named & (held > 0))
    return np.asarray(held)


def _is_number(forms: Forms) -> bool:
    first = forms[0] if isinstance(forms[0], str) else next(iter(forms[0].terms), "")
    return first.removeprefix("v")[:1].isdigit()


def _greatest_in_group(groups: VersionGroups, values: Array) -> Array:
    return np.maximum.reduceat(values, groups.starts).repeat(groups.sizes)
