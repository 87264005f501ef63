"""Corrected categories in the answers of remote engines, which know nothing of them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from striver.core.documents import Answer, Hit
from striver.core.keys import hit_key
from striver.core.selection import Selection
from striver.indexing.recategorising import CATEGORY
from striver.text.words import lower

Answers = Callable[[], list[Answer]]
Corrections = Mapping[str, Sequence[str]]


def ask_corrected(
    ask: Callable[[Selection], Answers], selection: Selection, corrections: Corrections
) -> Answers:
    """Under a filter by category, a second question finds the hits that were moved into it."""
    answers = ask(selection)
    if not corrections:
        return answers
    others = tuple(each for each in selection.filters if each.field != CATEGORY)
    is_filtered = selection.has_filter(CATEGORY)
    unfiltered = ask(replace(selection, filters=others, facets=())) if is_filtered else answers
    return lambda: [
        _corrected(answer, further.hits, selection, corrections)
        for answer, further in zip(answers(), unfiltered(), strict=True)
    ]


def _corrected(
    answer: Answer, further: Sequence[Hit], selection: Selection, corrections: Corrections
) -> Answer:
    keys = [hit_key(answer.backend, hit.document) for hit in answer.hits]
    found = [*zip(keys, answer.hits, strict=True)]
    keyed = ((hit_key(answer.backend, hit.document), hit) for hit in further)
    found += ((key, hit) for key, hit in keyed if key in corrections and key not in keys)
    hits, counts = [], Counter(answer.facets.get(CATEGORY, {}))
    for key, hit in found:
        if key in corrections:
            counts.subtract(hit.document.categories if key in keys else ())
            if not _passes(corrections[key], selection):
                continue
            counts.update(corrections[key])
        hits.append(hit)
    total = None if answer.total is None else answer.total + len(hits) - len(keys)
    facets = {**answer.facets, CATEGORY: +counts} if CATEGORY in selection.facets else answer.facets
    return replace(answer, hits=tuple(hits), total=total, facets=facets)


def _passes(categories: Sequence[str], selection: Selection) -> bool:
    own = set(map(lower, categories))
    return all(
        any(lower(each.value) in own for each in group) != group[0].negated
        for group in selection.by_field
        if group[0].field == CATEGORY
    )
