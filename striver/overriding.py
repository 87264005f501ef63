"""The operator's pins and blocks."""

from striver.errors import StriverError
from striver.indexing.library import Library
from striver.keys import url_key
from striver.records import DEPTH, Override
from striver.retrieval import Retriever, clean_text
from striver.store.store import Store


class Overrides:
    """Sets and lifts them. A rule holds for every spelling of its query."""

    def __init__(self, store: Store, library: Library, retriever: Retriever) -> None:
        self._store = store
        self._library = library
        self._retriever = retriever

    def all(self) -> list[Override]:
        with self._store.read() as state:
            return state.curation.overrides()

    def set(self, query: str, document: str, rank: int | None) -> Override:
        """Pin the document at a rank or, with none, block it: for all queries if none is given."""
        if rank is not None and not (clean_text(query) and 1 <= rank <= DEPTH):
            raise StriverError(f"A pin needs a query, and a rank from 1 to {DEPTH}.")
        rule = Override(self._retriever.query(query).text, self._key(query, document), rank)
        self._replace(rule.query, rule.key, rule)
        return rule

    def lift(self, query: str, document: str) -> None:
        """Remove the document's pin or block for this query."""
        known = any(rule.key == document for rule in self.all())
        if not self._replace(query, document if known else self._key(query, document), None):
            raise StriverError("There is no such pin or block. See `striver overrides`.")

    def _replace(self, query: str, key: str, new: Override | None) -> bool:
        query_key = self._retriever.query_key
        with self._store.change() as state:
            rules = [rule for rule in state.curation.overrides() if rule.key == key]
            old = [rule for rule in rules if query_key(rule.query) == query_key(query)]
            for rule in old:
                state.curation.remove_override(rule)
            if new:
                state.curation.set_override(new)
        return bool(old)

    def _key(self, query: str, document: str) -> str:
        """The key of the document with this key, id or URL."""
        corpus = self._library.corpus()
        if corpus.document(document):
            return document
        if key := corpus.key_of(document):
            return key
        retrieved = self._retriever.retrieve(self._retriever.query(query))
        key_of = dict(zip(retrieved.ids(retrieved.keys), retrieved.keys, strict=True))
        if document in retrieved.keys or document.startswith("//"):
            return document
        if key := key_of.get(document) or url_key(document):
            return key
        raise StriverError(
            f"No document has the id {document!r}. Give an id, key or URL from `striver search`."
        )
