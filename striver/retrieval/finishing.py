"""What a query that is still being typed is going to be."""

from collections import Counter

from striver.indexing.reader import IndexReader
from striver.indexing.spelling import BYTES, USES, DistinctWords, as_written, words_starting
from striver.retrieval.unfinished import SHORTEST_START, joining_mark, seems_unfinished
from striver.text.analysis import Word
from striver.text.syntax import Query
from striver.text.words import is_unspaced

CLEAR_SHARE = 0.8
"""One stem must have this share of the uses of all words that start alike."""
_TRIED = 8


def finished(query: Query, reader: IndexReader) -> str | None:
    """The text with its last word finished, if that is no visible word and one ending is clear."""
    if not (typed := _last_words(query, reader)) or len(start := typed[-1].folded) < SHORTEST_START:
        return None
    words = words_starting(reader, start)
    is_start = (words[BYTES] == len(start.encode())).nonzero()[0].tolist()
    if is_start and (not reader.has_removed or as_written(reader, words, is_start)):
        return None
    uses, spellings, total = Counter[str](), dict[str, str](), int(words[USES].sum())
    distinct = DistinctWords(reader, words)
    for column, spelling in distinct.best(distinct.uses, _TRIED):
        count = distinct.uses.item(column)
        if reader.has_removed and not distinct.as_written(column):
            total -= count
            continue
        term = reader.analyzer.word(spelling).terms[0]
        uses[term] += count
        spellings.setdefault(term, spelling)
    for term, count in uses.most_common(1):
        if count >= CLEAR_SHARE * total:
            return query.text + spellings[term][len(start) :]
    return None


def is_finished(query: Query, reader: IndexReader) -> bool:
    """Whether the last word is one of the documents', and hardly the start of another."""
    if not (typed := _last_words(query, reader)):
        return True
    last = typed.pop()
    return (
        len(last.folded) >= SHORTEST_START
        and bool(reader.known_words([last.folded]))
        and not seems_unfinished(
            last, typed[0] if typed else None, reader, joining_mark(query.text)
        )
    )


def _last_words(query: Query, reader: IndexReader) -> list[Word]:
    """The last two at most; none unless the text ends in a plain word."""
    if not (query.clauses and query.clauses[-1].is_free and query.text[-1].isalnum()):
        return []
    typed = reader.analyzer.query_words(" ".join(each.value for each in query.free[-2:]))
    return list(typed[-2:]) if typed and not is_unspaced(typed[-1].folded) else []
