"""What a collection is about."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from striver.core.documents import Document
from striver.mining.cluster.boilerplate import Boilerplate
from striver.mining.cluster.clusterers import CLUSTERERS
from striver.mining.cluster.shared_phrases import Outline, group_by_phrase
from striver.mining.cluster.topics import OTHER, Group, find_groups
from striver.mining.excerpts import Excerpts, query_terms, read
from striver.mining.stop_words import is_name

OVERVIEW_CLUSTERER = "kmeans"
_PHRASES = 50
_WORDS = 6
_EXAMPLES = 3

Keyed = Sequence[tuple[str, Document]]


@dataclass(frozen=True, slots=True)
class Theme:
    """One topic of a collection."""

    label: str
    share: float
    words: tuple[str, ...]
    """The words that set it apart."""
    examples: tuple[str, ...]
    """A few of its titles."""
    keys: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Overview:
    """The topics of `sampled` out of `documents`, largest first, with strays last."""

    documents: int
    sampled: int
    topics: tuple[Theme, ...]


def clustered_themes(
    documents: Keyed, query: str, language: str, method: str, groups: int | None
) -> tuple[Theme, ...]:
    """Cluster all of the documents, and describe each group."""
    asked, texts = query_terms(query, language), [document for _, document in documents]
    texts = Boilerplate.of(texts, language).removed_from(texts)
    excerpts = read(texts, language, asked=asked)
    return _themes(documents, excerpts, find_groups(excerpts, asked, CLUSTERERS[method], groups))


def phrase_themes(
    documents: Keyed,
    outlines: Sequence[Outline],
    boilerplate: Boilerplate,
    language: str,
    limit: int | None,
) -> tuple[Theme, ...]:
    """Each document goes to the smallest group whose phrase it has."""
    excerpts = read([document for _, document in documents], language)
    left = set(range(len(documents)))
    groups = []
    for group in reversed(group_by_phrase(outlines, (), boilerplate, language, limit or _PHRASES)):
        if len(rows := tuple(row for row in group.rows if row in left)) > 1:
            left.difference_update(rows)
            keywords = Counter(term for row in rows for term in sorted(outlines[row].keywords))
            known = (term for term, _ in keywords.most_common() if term in excerpts.numbers)
            groups.append(Group(group.label, rows, tuple(map(excerpts.numbers.__getitem__, known))))
    groups.sort(key=lambda group: (-len(group.rows), group.label))
    strays = [Group(OTHER, tuple(sorted(left)))] if left else []
    return _themes(documents, excerpts, groups + strays)


def _themes(documents: Keyed, excerpts: Excerpts, groups: list[Group]) -> tuple[Theme, ...]:
    return tuple(
        Theme(
            group.label,
            len(group.rows) / len(documents),
            tuple(filter(is_name, map(excerpts.usual_spelling, group.terms[: 2 * _WORDS])))[
                :_WORDS
            ],
            tuple(documents[row][1].title or documents[row][0] for row in group.rows[:_EXAMPLES]),
            tuple(documents[row][0] for row in group.rows),
        )
        for group in groups
    )
