"""Whether `-name` excludes a word or is an option, and whether NOT among capitals is a word.

The documents decide: what they write just so is searched as it is written.
"""

import numpy as np

from striver.indexing.postings import Lookup
from striver.indexing.reader import IndexReader
from striver.indexing.schema import Field
from striver.retrieval.joining import marked_names
from striver.text.synonyms import Forms, as_written
from striver.text.syntax import MAX_CONDITIONS, Query


def resolve_operators(query: Query, reader: IndexReader) -> Query:
    """The query, with each doubtful operator read as the visible documents suggest."""
    doubtful = [place for place, each in enumerate(query.clauses) if each.is_doubtful]
    reversed_at = frozenset(
        query.clauses[place].start
        for place in doubtful[:MAX_CONDITIONS]
        if len(reader) and _is_written(query, place, reader) == (query.clauses[place].sign == "-")
    )
    return query.with_text(query.text, reversed_at) if reversed_at else query


def _is_written(query: Query, place: int, reader: IndexReader) -> bool:
    clause, analyse = query.clauses[place], reader.analyzer.query_words
    if not clause.sign:
        # Terms have no case, but marks are compared with the text itself.
        following = query.clauses[place + 1].value
        before, *marks = _marks(following)
        words = analyse(following)
        written = as_written(words, (f"{clause.value} {before}", *marks))
        return bool(words) and len(_holders(reader, (written,))) > 0
    if not (words := analyse(clause.value)):
        return False
    # Some manual has nearly any word as an option, so it must be one that is about the rest.
    holders = _holders(reader, (as_written(words, ("-", *_marks(clause.value)[1:])),))
    for word in analyse(" ".join(each.value for each in query.free)):
        if not word.is_stop and len(holders):
            holders = np.intersect1d(holders, _holders(reader, word.terms), assume_unique=True)
    return len(holders) > 0


def _marks(name: str) -> tuple[str, ...]:
    return next(iter(marked_names(name).values()), ("",))


def _holders(reader: IndexReader, forms: Forms) -> np.ndarray:
    return Lookup(reader, [forms]).postings(Field.TEXT).docs
