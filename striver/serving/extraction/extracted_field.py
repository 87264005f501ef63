"""One extracted field of a site: its marks, its model or pattern, and its values."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from striver.core.arrays import Array
from striver.core.errors import NoSuchDocument, StoreUnavailable, StriverError
from striver.core.extract_settings import ExtractSettings
from striver.core.keys import stable_number
from striver.indexing.local_index import LocalIndex
from striver.mining.extract.labeller import FORMAT, Labelling, SpanLabeller
from striver.mining.extract.marked_places import HashedQuote, located, quoted
from striver.mining.extract.patterns import ValuePattern
from striver.mining.extract.proposals import Doubt, worth_marking
from striver.mining.extract.spans import Agreement, LabelledSpan, LabelledText
from striver.mining.extract.value_types import ValueType, value_type
from striver.serving.extraction.source_texts import SourceText, SourceTexts
from striver.store.extractions import (
    ExtractionStore,
    ExtractorState,
    FieldTables,
    MarkedDocument,
    ValueRow,
)

LEAST_EXAMPLES = 3
"""So many marked documents must have a value before a model is learned."""
MARKED, EDITED = -1.0, 1e6
"""The doubt about a marked document, and about one whose text has changed since."""

_BATCH = 250
_TRAINING_CHARACTERS = 1_000_000
_LEARNED_OF_A_TEXT = 10_000  # About so much of a long one is learned from.


class _Found(NamedTuple):
    texts: list[str]
    doubt: Doubt


class _Finder:
    """A field's pattern or model; with neither, it finds nothing."""

    def __init__(self, field: str, pattern: str | None, model: bytes | None) -> None:
        self._pattern = ValuePattern(pattern, field) if pattern else None
        try:
            self._labeller = SpanLabeller.from_bytes(model) if model and not pattern else None
        except StriverError as error:
            raise StriverError(f"{error} Run `striver extract learn {field}`.") from error

    def label(self, text: str) -> Labelling:
        if self._labeller:
            return self._labeller.label(text)
        return Labelling(self._pattern.find(text) if self._pattern else [], Doubt())

    def found(self, text: str) -> _Found:
        spans, doubt = self.label(text)
        return _Found([span.value_in(text) for span in spans], doubt)


class ExtractedField:
    def __init__(
        self, name: str, settings: ExtractSettings, index: LocalIndex, store: ExtractionStore
    ) -> None:
        self.name, self.settings, self.store = name, settings, store
        self._index = index
        self._rules = stable_number(FORMAT, settings.model_dump(exclude={"facet"}))

    def texts(self) -> SourceTexts:
        return SourceTexts(self._index.reader(), self.settings)

    def state(self) -> ExtractorState:
        with self.store.read(self.name) as tables:
            return tables.state()

    def problem(self) -> str | None:
        """What is wrong with its pattern or its model, or why learning last failed."""
        try:
            self._finder()
        except StriverError as error:
            return str(error)
        return self.state().problem

    def marks(self) -> dict[int, MarkedDocument]:
        with self.store.read(self.name) as tables:
            return tables.marks()

    def text(self, name: str) -> SourceText:
        """Of the document with this `collection:id`, this key, or this id."""
        texts = self.texts()
        reader = texts.reader
        by_id = [f"{collection}:{name}" for collection in dict.fromkeys(reader.collections)]
        by_key = np.array(list(reader.find([name]).values()), np.intp)
        for docs in (reader.named([name]), reader.named(by_id), by_key):
            if len(docs := docs[texts.is_covered[docs]]) > 1:
                raise StriverError(f"Say which is meant: {' or '.join(reader.names(docs))}.")
            if len(docs):
                return texts.read(docs)[0]
        raise NoSuchDocument(
            f"No document of the collections in which `{self.name}` is extracted has the id or key"
            f" {name!r}."
        )

    def marked_spans(self, source: SourceText, mark: MarkedDocument) -> list[LabelledSpan] | None:
        """None if the text has lost a marked value, so that the marks no longer hold."""
        quotes = [HashedQuote(*each) for each in mark.quotes]
        spans = located(source.text, quotes, self.name, mark.digest != source.digest)
        return spans if len(spans) == len(quotes) else None

    def proposed_spans(self, source: SourceText) -> list[LabelledSpan]:
        with suppress(StriverError):  # Marking must go on without a model.
            return self._finder().label(source.text).spans
        return []

    def mark(self, marked: Sequence[tuple[SourceText, Iterable[LabelledSpan]]]) -> None:
        """These spans are all of each text's values. They hold at once, and teach the next model.

        A text whose name is empty is no document, and only teaches.
        """
        marks = [self._mark_of(*each) for each in marked]
        with self.store.write(self.name) as tables:
            for mark in marks:
                tables.set_mark(mark)
            for start in range(0, len(marked), _BATCH):
                sources = [source for source, _ in marked[start : start + _BATCH] if source.name]
                self._set_values(tables, tables.state(), sources, {})

    def unmark(self, documents: Sequence[int]) -> None:
        """They get what the model finds again."""
        texts = self.texts()
        with self.store.write(self.name) as tables:
            tables.remove_marks(documents)
            for start in range(0, len(documents), _BATCH):
                sources = texts.read(texts.find(documents[start : start + _BATCH]))
                self._set_values(tables, tables.state(), sources, {}, is_read=False)
        with suppress(StriverError):  # The next refresh says why, and reads them.
            self.fill(texts, texts.find(documents))

    def publish(self, published: bool) -> None:
        with self.store.write(self.name) as tables:
            if published and not tables.state().run:
                raise StriverError(
                    f"`{self.name}` has not been learned yet, so there is nothing to publish."
                    f" Mark examples, and run `striver extract learn {self.name}`."
                )
            tables.update(published=published)

    def misfits(self, source: SourceText, spans: Iterable[LabelledSpan]) -> list[str]:
        """The texts of those that cannot take the declared type."""
        if not self.settings.type:
            return []
        values = [span.value_in(source.text) for span in spans]
        known = self._type(self.state())
        own = value_type(self.name, self.settings, values)
        return own._replace(dates=own.dates or known.dates or "day-first").typed(values)[1]

    def refresh(self, thorough: bool) -> tuple[bool, int]:
        """Returns whether it was learned anew, and how many documents were read."""
        state, texts = self.state(), self.texts()
        if texts.reader.problems:
            return False, 0
        has_new_rules = (state.summary or {}).get("rules") != self._rules
        if (thorough or (has_new_rules and (state.run or self.settings.pattern))) and self.learn():
            return True, len(texts.docs)
        return False, self.catch_up()

    def learn(self) -> bool:
        """Learn from the marks, try the result, and fill the field; unless nothing has changed."""
        try:
            is_new = self._learn()
        except StoreUnavailable:
            raise
        except StriverError as error:
            with self.store.write(self.name, announced=False) as tables:
                tables.update(problem=str(error))
            raise
        if self.state().problem:
            with self.store.write(self.name, announced=False) as tables:
                tables.update(problem=None)
        return is_new

    def catch_up(self, known: Mapping[int, _Found] | None = None) -> int:
        """Read the documents that are new or have changed; returns how many."""
        with self.store.read(self.name) as tables:
            run = tables.state().run
            stamps = {document: digest for document, digest, own in tables.stamps() if own == run}
        if not run:
            return 0
        texts = self.texts()
        digests = texts.digests(texts.docs).tolist()
        pairs = zip(texts.identities[texts.docs].tolist(), digests, strict=True)
        docs = texts.docs[np.array([stamps.get(it) != digest for it, digest in pairs], bool)]
        self.fill(texts, docs, known)
        return len(docs)

    def fill(
        self, texts: SourceTexts, docs: Array, known: Mapping[int, _Found] | None = None
    ) -> None:
        """Store these documents' values. `known` has, by digest, what was found already."""
        if not len(docs):
            return
        state, known = self.state(), known or {}
        finder = self._finder() if state.run else _Finder(self.name, None, None)
        for left, sources in _batches(texts, docs):
            found = {it.digest: known.get(it.digest) or finder.found(it.text) for it in sources}
            with self.store.write(self.name, announced=state.published and not left) as tables:
                if tables.state().run != state.run:
                    return  # Whoever has learned meanwhile reads them all.
                self._set_values(tables, state, sources, found)

    def _learn(self) -> bool:
        from striver.mining.extract.crf_training import held_out_spans, train_labeller

        texts = self.texts()
        if problems := texts.reader.problems:
            raise StriverError(next(iter(problems.values())))
        examples, pattern, before = self._examples(texts), self.settings.pattern, self.state()
        run = stable_number(self._rules, examples) | 1
        with suppress(StriverError):
            if run == before.run and self._finder():
                return False
        can_learn = sum(bool(each.spans) for each in examples) >= LEAST_EXAMPLES
        if not (pattern or can_learn or before.run):
            return False
        model = train_labeller(examples).to_bytes() if can_learn and not pattern else None
        finder = _Finder(self.name, pattern, model)
        tried = dict(held_out_spans(examples)) if model else {}
        if pattern:
            tried = {at: finder.label(each.text).spans for at, each in enumerate(examples)}
        sources = (each for _, batch in _batches(texts, texts.docs) for each in batch)
        found = {each.digest: finder.found(each.text) for each in sources}
        marked = [span.value_in(text) for text, spans in examples for span in spans]
        values = [*marked, *(text for each in found.values() for text in each.texts)]
        type = value_type(self.name, self.settings, values)

        def shown(at: int, spans: Iterable[LabelledSpan]) -> list[Any]:
            typed, misfits = type.typed(it.value_in(examples[at].text).lower() for it in spans)
            return [*typed, *misfits]

        pairs = ((shown(at, spans), shown(at, examples[at].spans)) for at, spans in tried.items())
        summary = {
            "rules": self._rules,
            "time": time.time(),
            "type": list(type),
            "examples": len(examples) if model else 0,
            "tried": len(tried),
            "agreement": asdict(Agreement.of(pairs)),
        }
        with self.store.write(self.name, announced=False) as tables:
            tables.update(run=run, model=model, summary=summary)
        self.catch_up(_with_spread_doubts(found))
        return True

    def _examples(self, texts: SourceTexts) -> list[LabelledText]:
        """The latest marked texts that there is time to learn from, in an order that lasts."""
        marks = self.marks()
        examples = {}
        for source in self.marked_texts(texts, marks):
            if (spans := self.marked_spans(source, marks[source.document])) is not None:
                examples[source.document] = LabelledText(source.text, spans)
        latest = [document for document in reversed(marks) if document in examples]
        sizes = accumulate(min(len(examples[it].text), _LEARNED_OF_A_TEXT) for it in latest)
        kept = (it for it, size in zip(latest, sizes, strict=True) if size <= _TRAINING_CHARACTERS)
        return [examples[document] for document in sorted(kept)]

    @staticmethod
    def marked_texts(texts: SourceTexts, marks: Mapping[int, MarkedDocument]) -> list[SourceText]:
        """The marked documents that are indexed, and then the examples from files."""
        from_files = (it for it in marks.values() if it.text is not None)
        return texts.read(texts.find(list(marks))) + [
            SourceText(it.document, it.digest, "", "", it.text or "") for it in from_files
        ]

    def _mark_of(self, source: SourceText, spans: Iterable[LabelledSpan]) -> MarkedDocument:
        quotes = list(map(list, quoted(source.text, spans)))
        own_text = None if source.name else source.text.replace("\0", " ")
        return MarkedDocument(
            source.document, source.collection, source.digest, quotes, time.time(), own_text
        )

    def _set_values(
        self,
        tables: FieldTables,
        state: ExtractorState,
        sources: Sequence[SourceText],
        found: Mapping[int, _Found],
        is_read: bool = True,
    ) -> None:
        """Marks are read within the write, so that no run undoes a correction made meanwhile."""
        marks, type, rows = tables.marks([it.document for it in sources]), self._type(state), []
        for source in sources:
            texts, (doubt, _) = found.get(source.digest, _Found([], Doubt()))
            if mark := marks.get(source.document):
                if (spans := self.marked_spans(source, mark)) is not None:
                    texts = [span.value_in(source.text) for span in spans]
                doubt = MARKED if mark.digest == source.digest else EDITED
            values, misfits = type.typed(text.replace("\0", " ") for text in texts)
            doubt += bool(misfits and not mark)
            stamp = source.document, source.digest, state.run * is_read
            rows.append(ValueRow(*stamp, type.kind, values or None, misfits or None, doubt))
        tables.set_values(rows)

    def _type(self, state: ExtractorState) -> ValueType:
        return ValueType(*state.summary["type"]) if state.summary else ValueType()

    def _finder(self) -> _Finder:
        with self.store.read(self.name) as tables:
            return _Finder(self.name, self.settings.pattern, tables.model())


def _with_spread_doubts(found: Mapping[int, _Found]) -> dict[int, _Found]:
    worth = worth_marking([each.doubt for each in found.values()])
    pairs = zip(found.items(), worth, strict=True)
    return {digest: _Found(each.texts, Doubt(own)) for (digest, each), own in pairs}


def _batches(texts: SourceTexts, docs: Array) -> Iterator[tuple[int, list[SourceText]]]:
    """How many documents are left after each batch, and its texts."""
    for start in range(0, len(docs), _BATCH):
        yield max(len(docs) - start - _BATCH, 0), texts.read(docs[start : start + _BATCH])
