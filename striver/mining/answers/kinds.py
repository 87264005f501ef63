"""What kind of answer an English question wants, by Li and Roth's classes (2002)."""

import gzip
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import dropwhile, pairwise, takewhile
from pathlib import Path
from typing import Self

import numpy as np
import orjson

from striver.mining.excerpts import analyzer_for

KINDS_FILE = Path(__file__).with_name("question_kinds.json.gz")


class QuestionKind(StrEnum):
    """Each value starts with its coarse class. Fine classes that are answered alike are one."""

    ABBREVIATION = "ABBR"
    DEFINITION = "DESC:def"
    MANNER = "DESC:manner"
    REASON = "DESC:reason"
    DESCRIPTION = "DESC"
    ENTITY = "ENTY"
    PERSON = "HUM"
    PLACE = "LOC"
    DATE = "NUM:date"
    NUMBER = "NUM"

    @property
    def coarse(self) -> str:
        return self.partition(":")[0]

    @classmethod
    def of(cls, fine: str) -> "QuestionKind":
        return cls(fine if fine in set(cls) else fine.partition(":")[0])


_TOKEN = re.compile(r"'s\b|\w+")
_ASKING = frozenset(
    ("what", "which", "who", "whom", "whose", "when", "where", "why", "how", "name")
)
_EMPTY_HEADS = frozenset(("kind", "kinds", "type", "types", "sort", "name", "names", "one", "part"))
_COPULAS = frozenset(("is", "are", "was", "were", "'s"))
_COST, _LEAST_WEIGHT, _SCALE = 0.3, 6, 100


@dataclass(frozen=True, slots=True)
class QuestionClassifier:
    """A linear SVM. Each cue has its weights, in hundredths, for the kinds that it bears on."""

    weights: Mapping[str, Mapping[str, int]]

    def __call__(self, question: str) -> QuestionKind:
        scores: dict[str, int] = dict.fromkeys(QuestionKind, 0)
        for cue in set(cues(question)):
            for kind, weight in self.weights.get(cue, {}).items():
                scores[kind] += weight
        return QuestionKind(max(scores, key=scores.__getitem__))

    @classmethod
    def fit(cls, questions: Sequence[str], kinds: Sequence[QuestionKind]) -> Self:
        """A kind's weights are its own SVM's plus those of its coarse class. Small ones go."""
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.svm import LinearSVC

        vectoriser = CountVectorizer(analyzer=cues, binary=True)
        rows = vectoriser.fit_transform(questions)

        def weights_of(labels: Sequence[str]) -> dict[str, np.ndarray]:
            svm = LinearSVC(C=_COST, fit_intercept=False, random_state=0).fit(rows, labels)
            return dict(zip(svm.classes_.tolist(), svm.coef_, strict=True))

        coarse, weights = weights_of([kind.coarse for kind in kinds]), dict[str, dict[str, int]]()
        names = vectoriser.get_feature_names_out()
        for kind, own in weights_of(list(map(str, kinds))).items():
            rounded = np.rint((own + coarse[QuestionKind(kind).coarse]) * _SCALE / 2).astype(int)
            for at in np.flatnonzero(abs(rounded) >= _LEAST_WEIGHT):
                weights.setdefault(names[at], {})[kind] = int(rounded[at])
        return cls(dict(sorted(weights.items())))


@cache
def shipped_classifier() -> QuestionClassifier:
    return QuestionClassifier(orjson.loads(gzip.decompress(KINDS_FILE.read_bytes())))


def cues(question: str) -> Iterator[str]:
    """Stems, pairs, the opening, and the noun that is asked about. Capitals play no part."""
    analyzer = analyzer_for("english")
    tokens = _TOKEN.findall(question.lower().replace("’", "'"))
    stems = list(analyzer.stems(tokens))
    is_stop = analyzer.stop_words.__contains__
    yield ""
    yield from stems
    yield from map(" ".join, pairwise(["^", *stems, "$"]))
    at = next((at for at, token in enumerate(tokens) if token in _ASKING), 0)
    asking, rest = tokens[at : at + 1], tokens[at + 1 :]
    shape = [each if is_stop(each) or each == "'s" else "_" for each in rest]
    shape = [each for each, after in pairwise([*shape, "$"]) if not each == after == "_"]
    for size in (2, 4):
        yield " ".join(["shape", *asking, *[*shape, "$"][:size]])
    if asking in (["what"], ["which"], ["name"]):
        is_direct = bool(rest) and not is_stop(rest[0]) and rest[0] != "'s"
        if "'s" in rest[1:] and not is_direct and rest[0] in _COPULAS:
            rest = rest[rest.index("'s", 1) :]
        rest = list(dropwhile(lambda it: is_stop(it) or it in _EMPTY_HEADS or it == "'s", rest))
        phrase = list(takewhile(lambda it: not (is_stop(it) or it == "'s"), rest))
        nouns = phrase[:1] + list(takewhile(lambda it: not it.endswith("ed"), phrase[1:]))
        if nouns and (is_direct or (shape[-2:] != shape[1:] and len(shape) > 2)):
            yield from (f"near {stem}" for stem in analyzer.stems(nouns[:3]))
            yield from (f"head {stem}" for stem in analyzer.stems(nouns[-1:]))
