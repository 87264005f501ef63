"""The key that a query's spellings share. Pins and the click memory go by it.

Logs and models store these keys, so a change here needs a migration.
"""

import re

from striver.text.analysis import Analyzer
from striver.text.syntax import Clause, Query

# Not `a`, which is as often a name: vitamin A, an A record.
_ARTICLES = {"english": ("the", "an")}
_LEADING_MARK = re.compile(r"(?<!\S)(--?|[.$@#%\\])(?=\w)")


def query_key(query: Query, analyzer: Analyzer) -> str:
    """Its stems in order, whatever their case and accents; then its exclusions.

    Stop words stay, as `sign in` is not `sign up`. Quotes and + narrow a search, but ask the same.
    """
    sought, excluded = list[str](), set[str]()
    for clause in query.clauses:
        terms = _terms(clause, analyzer)
        if clause.sign != "-":
            sought += terms
        elif terms:
            excluded.add("!" + "+".join(terms))
    articles = _ARTICLES.get(analyzer.language, ())
    if any(term not in analyzer.stop_words for term in sought):  # The Who keep theirs.
        sought = [term for term in sought if term not in articles]
    return " ".join([*sought, *sorted(excluded)]) or query.text.casefold()


def _terms(clause: Clause, analyzer: Analyzer) -> list[str]:
    """A mark that starts a name stays with it: `--force` is not `force`."""
    unmarked, *marked = _LEADING_MARK.split(clause.value)
    terms = analyzer.key_terms(unmarked)
    for mark, text in zip(marked[::2], marked[1::2], strict=True):
        own = analyzer.key_terms(text)
        terms += [mark + first for first in own[:1]] + own[1:]
    if terms and clause.is_prefix:
        terms[-1] += "*"
    if terms and clause.field:
        terms[0] = f"{clause.field}:{terms[0]}"
    return terms
