"""A trained categoriser, and the bytes that it is stored as."""

import io
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from zipfile import BadZipFile

import numpy as np
import orjson

from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.core.records import Floats
from striver.mining.classify.classifiers import DecisionFunction
from striver.mining.classify.linear_model import LinearModel
from striver.mining.classify.thresholds import Thresholds
from striver.mining.classify.vectoriser import Vectoriser
from striver.mining.excerpts import read
from striver.mining.matrices import Flags

FORMAT = 1
_DOCUMENTS_AT_ONCE = 500
_DAMAGE = BadZipFile, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError, zlib.error


@dataclass(frozen=True, slots=True)
class Categoriser:
    """Predicts categories from a document's title and the first `reach` characters of its text."""

    categories: tuple[str, ...]
    examples: int
    """How many documents it learned from."""
    telling_words: dict[str, list[str]]
    """For each category, the words that speak for it most."""
    language: str
    reach: int
    vectoriser: Vectoriser
    decision_function: DecisionFunction
    thresholds: Thresholds

    def assess(
        self, documents: Sequence[Document], allowed: Flags | None = None
    ) -> tuple[Floats, Flags]:
        """For each document and category: the score, and whether it belongs.

        `allowed` says, by category, whether it may be chosen.
        """
        scores = np.empty((len(documents), len(self.categories)))
        has_evidence = np.empty((len(documents), 1), bool)
        for start in range(0, len(documents), _DOCUMENTS_AT_ONCE):
            batch = slice(start, start + _DOCUMENTS_AT_ONCE)
            vectors = self.vectoriser.vectors(read(documents[batch], self.language, self.reach))
            scores[batch] = self.decision_function(vectors)
            # With no known word but stop words, a score is only the category's base rate.
            has_evidence[batch, 0] = vectors @ self.vectoriser.topical > 0
        eligible = scores if allowed is None else np.where(allowed, scores, -np.inf)
        return scores, self.thresholds.decide(eligible) & has_evidence

    def predict(self, documents: Sequence[Document]) -> list[tuple[str, ...]]:
        """Each document's categories."""
        return self.names(self.assess(documents)[1])

    def names(self, chosen: Flags) -> list[tuple[str, ...]]:
        """The names of each row's chosen categories."""
        return [tuple(compress(self.categories, row)) for row in chosen.tolist()]

    def to_bytes(self) -> bytes:
        """A NumPy archive of plain arrays, one of which holds a JSON header."""
        if not isinstance(self.decision_function, LinearModel):
            raise TypeError("Only a linear categoriser can be stored.")
        header = {
            "format": FORMAT,
            "categories": self.categories,
            "examples": self.examples,
            "telling_words": self.telling_words,
            "language": self.language,
            "reach": self.reach,
            "terms": self.vectoriser.terms,
            "scorer": "Linear",
        }
        buffer = io.BytesIO()
        np.savez_compressed(
            buffer,
            allow_pickle=False,
            header=np.frombuffer(orjson.dumps(header), np.uint8),
            idf=self.vectoriser.idf,
            thresholds=self.thresholds.by_category,
            floor=self.thresholds.floor,
            **self.decision_function.to_arrays(),
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Categoriser":
        """Read what `to_bytes` wrote."""
        try:
            with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
                header = orjson.loads(arrays["header"].tobytes())
                if header["format"] <= FORMAT:
                    return cls(
                        tuple(header["categories"]),
                        header["examples"],
                        header["telling_words"],
                        header["language"],
                        header["reach"],
                        Vectoriser(header["terms"], arrays["idf"], header["language"]),
                        LinearModel.from_arrays(arrays),
                        Thresholds(arrays["thresholds"], float(arrays["floor"])),
                    )
        except _DAMAGE as error:
            raise StriverError(
                "The stored categoriser is damaged. Run `striver retrain` to make a new one."
            ) from error
        raise StriverError(
            f"The stored categoriser has format {header['format']}, and this Striver reads up to"
            f" {FORMAT}. Upgrade Striver, or run `striver retrain` to make a new one."
        )
