"""What a query that is still being typed is going to be."""

from collections import Counter

from striver.core.top import best
from striver.indexing.reader import IndexReader
from striver.indexing.spelling import spelling_range
from striver.indexing.word_uses import spelling_uses
from striver.retrieval.unfinished import SHORTEST_START, seems_unfinished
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
    uses, spelled, total = Counter[bytes](), dict[bytes, bytes](), 0
    for segment in reader.segments:
        arrays, found = segment.arrays, spelling_range(segment.arrays, start, is_prefix=True)
        is_word = found and arrays["spellings"].item(found.start) == start.encode()
        if is_word and (not reader.has_removed or segment.as_written(found.start)):
            return None
        counts = spelling_uses(segment, found, reader.hides_documents)
        total += int(counts.sum())
        for place in best(counts, _TRIED, 0).tolist():
            spelling, count = found.start + place, counts.item(place)
            if reader.has_removed and not segment.as_written(spelling):
                total -= count
                continue
            term = arrays["terms"].item(arrays["spelling_terms"].item(spelling))
            uses[term] += count
            spelled.setdefault(term, arrays["spellings"].item(spelling))
    for term, count in uses.most_common(1):
        if count >= CLEAR_SHARE * total:
            return query.text + spelled[term].decode(errors="ignore")[len(start) :]
    return None


def is_finished(query: Query, reader: IndexReader) -> bool:
    """Whether the last word is one of the documents', and hardly the start of another."""
    if not (typed := _last_words(query, reader)):
        return True
    last = typed.pop()
    return (
        len(last.folded) >= SHORTEST_START
        and bool(reader.known_words([last.folded]))
        and not seems_unfinished(last, typed[0] if typed else None, reader)
    )


def _last_words(query: Query, reader: IndexReader) -> list[Word]:
    """The last two at most; none unless the text ends in a plain word."""
    if not (query.clauses and query.clauses[-1].is_free and query.text[-1].isalnum()):
        return []
    typed = reader.analyzer.query_words(" ".join(each.value for each in query.free[-2:]))
    return list(typed[-2:]) if typed and not is_unspaced(typed[-1].folded) else []
