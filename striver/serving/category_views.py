"""The index as searches read it: with corrected categories and, if they ask, predicted ones."""

from typing import NamedTuple

from striver.indexing.reader import IndexReader
from striver.indexing.recategorising import with_corrections
from striver.serving.categories import Categories
from striver.serving.deployment import Deployment
from striver.serving.predictions import Predictions

PREDICTED_WHILE_SERVING = 1000
"""So many documents of a collection may lack a stored prediction, and still get one."""


class _View(NamedTuple):
    indexed: IndexReader
    made_from: object
    reader: IndexReader


class CategoryViews:
    """Keeps each view for as long as what it was made from stays the same."""

    def __init__(self, categories: Categories) -> None:
        self._categories = categories
        self._views: dict[bool, _View] = {}
        self._completed: tuple[Predictions, Predictions] | None = None

    def over(self, indexed: IndexReader, deployment: Deployment, predicted: bool) -> IndexReader:
        stored = self._categories.predictions(deployment.revision) if predicted else None
        made_from = deployment.corrections, stored and (id(stored), deployment.rules.always)
        known = self._views.get(bool(stored))
        if known and known.indexed is indexed and known.made_from == made_from:
            return known.reader
        if stored:
            reader = self._predicted(self.over(indexed, deployment, False), stored, deployment)
        else:
            reader = with_corrections(indexed, deployment.corrections)
        self._views = {kind: it for kind, it in self._views.items() if it.indexed is indexed}
        self._views[bool(stored)] = _View(indexed, made_from, reader)
        return reader

    def _predicted(
        self, reader: IndexReader, stored: Predictions, deployment: Deployment
    ) -> IndexReader:
        earlier = self._completed
        predictions = earlier[1] if earlier and earlier[0] is stored else stored
        predictions = predictions.completed(reader, PREDICTED_WHILE_SERVING)
        self._completed = stored, predictions
        public = reader.visible_to(())
        public[reader.under(list(deployment.rules.always))] = False
        return predictions.applied_to(reader, public)
