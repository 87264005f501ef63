"""An engine as one value of the field `collection`, which no engine knows of."""

from dataclasses import replace

from striver.core.documents import Answer
from striver.core.selection import Selection
from striver.text.words import lower

COLLECTION = "collection"


def is_chosen(selection: Selection, name: str) -> bool:
    """Whether the filters on `collection` leave this engine in."""
    return all(
        any(lower(each.value) == lower(name) for each in group) != group[0].negated
        for group in selection.by_field
        if group[0].field == COLLECTION
    )


def within_collection(selection: Selection) -> Selection:
    return replace(
        selection,
        filters=tuple(each for each in selection.filters if each.field != COLLECTION),
        facets=tuple(each for each in selection.facets if each != COLLECTION),
    )


def counted_as_collection(answer: Answer, selection: Selection) -> Answer:
    count = max(answer.total or 0, len(answer.hits))
    if not (count and COLLECTION in selection.facets):
        return answer
    return replace(answer, facets={**answer.facets, COLLECTION: {answer.backend: count}})
