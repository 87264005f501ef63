"""Keeps a site's categoriser in step with its documents and the operator's corrections."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.core.keys import stable_number
from striver.indexing.local_index import LocalIndex
from striver.indexing.reader import IndexReader
from striver.indexing.recategorising import CATEGORY, with_corrections
from striver.retrieval.facets import FacetCounter
from striver.serving.predictions import Predictions
from striver.store.breaker import Breaker
from striver.store.store import Store
from striver.text.syntax import clean_text
from striver.text.words import lower

if TYPE_CHECKING:
    from striver.mining.classify.categoriser import Categoriser

_CATEGORISER = "categoriser"
_TRAINED_ON = "categoriser input"
_PREDICTIONS = "predicted categories"
_DRAW = 10  # About a tenth of the examples change before one of these does.
_COMPARED_TEXT = 600
_MOST_NAMES, _LONGEST_NAME = 50, 200


class Categories:
    """The stored corrections, categoriser and predictions, which all web nodes share."""

    def __init__(self, store: Store, breaker: Breaker, index: LocalIndex, language: str) -> None:
        self._store = store
        self._breaker = breaker
        self._index = index
        self._language = language
        self._known: tuple[int, int, Predictions | None] = (-1, 0, None)
        """A revision of the store, the hash of what it had, and that."""

    def corrections(self) -> dict[str, tuple[str, ...]]:
        with self._store.read() as state:
            return state.curation.corrections()

    def names(self) -> list[str]:
        """The categories in use: the largest, and those that corrections gave."""
        corrections = self.corrections()
        reader = with_corrections(self._index.reader(), corrections)
        given = [name for names in corrections.values() for name in names]
        counted = FacetCounter(reader, reader.live.nonzero()[0]).count(CATEGORY)
        return sorted(_without_twins([*counted, *given]).values(), key=lower)

    def correct(self, key: str, names: Iterable[str], in_use: Iterable[str] = ()) -> list[str]:
        """Give a document these categories, spelled as the site or `in_use` spells them."""
        own = _without_twins(list(filter(None, map(clean_text, names))))
        if len(own) > _MOST_NAMES or any(len(name) > _LONGEST_NAME for name in own):
            raise StriverError(
                f"Give at most {_MOST_NAMES} categories, of up to {_LONGEST_NAME} characters each."
            )
        spellings = own | _without_twins([*in_use, *self.names()])
        chosen = [spellings[name] for name in own]
        with self._store.change() as state:
            state.curation.correct(key, chosen)
        return chosen

    def undo(self, key: str) -> None:
        """Give a document its own categories back."""
        with self._store.change() as state:
            state.curation.remove_correction(key)

    def categoriser(self) -> "Categoriser | None":
        stored = self.predictions(self._store.revision())
        return stored.categoriser if stored else None

    def predictions(self, revision: int) -> Predictions | None:
        """None without a categoriser; the last known if the store cannot be read."""
        if revision != self._known[0]:
            with suppress(StriverError), self._breaker:
                with self._store.read() as state:
                    data, table = map(state.curation.artefact, (_CATEGORISER, _PREDICTIONS))
                _, digest, known = self._known
                if hash((data, table)) != digest:
                    categoriser = _categoriser(data)
                    known = Predictions.from_bytes(categoriser, table) if categoriser else None
                self._known = revision, hash((data, table)), known
        return self._known[2]

    def is_damaged(self) -> bool:
        with self._store.read() as state:
            data = state.curation.artefact(_CATEGORISER)
        return data is not None and not _categoriser(data)

    def refresh(self, thorough: bool = True) -> str | None:
        """Train the categoriser if its input has changed, and say so.

        Unless `thorough`, a change of a few examples in many is left for later.
        """
        reader = self._index.reader()
        with self._store.read() as state:
            corrections = state.curation.corrections()
            data, trained_on = map(state.curation.artefact, (_CATEGORISER, _TRAINED_ON))
        known = (trained_on or b"").split() if data is None or _categoriser(data) else []
        setting = _PREDICTIONS, self._language, sorted(corrections.items())
        exact = b"%d" % stable_number(reader.version, *setting)
        if exact in known or reader.problems or not (len(reader) or data):
            return None
        is_labelled = any("category" in each.columns for each in reader.segments)
        examples = _outline(_public(reader) if is_labelled else ())
        rough = b"%d" % stable_number(examples, *setting)
        corrected = with_corrections(reader, corrections)
        if rough in known and not thorough:
            self._predict_new(corrected)
            return None
        categoriser = None
        if examples or corrections:
            from striver.mining.classify.training import train_for_site

            categoriser = train_for_site(_public(reader), corrections, language=self._language)
        data = categoriser.to_bytes() if categoriser else None
        made = categoriser and Predictions.from_bytes(categoriser, None).completed(corrected)
        with self._store.change() as state:
            state.curation.set_artefact(_CATEGORISER, data)
            state.curation.set_artefact(_PREDICTIONS, made.to_bytes() if made else None)
            state.curation.set_artefact(
                _TRAINED_ON, b" ".join([exact, rough, reader.version.encode()])
            )
        return "Trained the categoriser anew." if categoriser else None

    def purge(self) -> bool:
        """Leave no word of a deleted document in the categoriser; false if it had none."""
        reader = self._index.reader()
        with self._store.read() as state:
            data, trained_on = map(state.curation.artefact, (_CATEGORISER, _TRAINED_ON))
        if not data or reader.version.encode() in (trained_on or b"").split():
            return False
        if reader.problems:
            with self._store.change() as state:
                for name in (_CATEGORISER, _TRAINED_ON, _PREDICTIONS):
                    state.curation.set_artefact(name, None)
        else:
            self.refresh()
        return True

    def _predict_new(self, reader: IndexReader) -> None:
        stored = self.predictions(self._store.revision())
        if stored and (new := stored.completed(reader)) is not stored:
            with self._store.change() as state:
                # Their numbers are those of this categoriser's categories.
                current = _categoriser(state.curation.artefact(_CATEGORISER))
                if current and current.categories == new.categoriser.categories:
                    state.curation.set_artefact(_PREDICTIONS, new.to_bytes())


def _categoriser(data: bytes | None) -> "Categoriser | None":
    """None if there is none, or it is damaged."""
    if data is not None:
        from striver.mining.classify.categoriser import Categoriser

        with suppress(StriverError):
            return Categoriser.from_bytes(data)
    return None


def _public(reader: IndexReader) -> Iterator[tuple[str, Document]]:
    """Everyone sees predictions, so they are not learned from documents with an access list."""
    for segment in reader.segments:
        is_public = segment.visible_to(())
        for docs in (batch[is_public[batch]] for batch in segment.live_batches()):
            yield from zip(segment.strings("key", docs), segment.texts(docs), strict=True)


def _without_twins(names: Sequence[str]) -> dict[str, str]:
    """The first spelling of each name, by its lower case."""
    spellings: dict[str, str] = {}
    for name in names:
        spellings.setdefault(lower(name), name)
    return spellings


def _outline(documents: Iterable[tuple[str, Document]]) -> list[object]:
    """Each category's size in steps of a quarter, and a fixed draw of the labelled documents."""
    sizes: Counter[str] = Counter()
    hashes = []
    for key, document in documents:
        if document.categories:
            sizes.update(document.categories)
            hashes.append(stable_number(key, document.categories, document.text[:_COMPARED_TEXT]))
    steps = sorted((name, int(math.log(size, 1.25))) for name, size in sizes.items())
    return [*steps, *heapq.nsmallest(_DRAW, hashes)]
