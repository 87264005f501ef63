"""A trained conditional random field: how probable each span of a text is, and which to take.

CRFsuite trains it, but never reads it back: its files are not checked, and a damaged one would
crash the process. Tag 0 is outside any span; label n has the tags 2n + 1 and 2n + 2, for a span's
first token and for its others.
"""

import io
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import orjson

from striver.core.arrays import Array
from striver.core.errors import StriverError
from striver.mining.extract.attributes import attributes, token_columns
from striver.mining.extract.lexicon import Lexicon
from striver.mining.extract.marginals import forward, slots_of, state_scores
from striver.mining.extract.proposals import Doubt
from striver.mining.extract.segmentation import segmented
from striver.mining.extract.spans import LabelledSpan

FORMAT = 1
"""Count it up when tokens or attributes change, since the weights then mean something else."""
LEAST_PROBABILITY = 0.4
"""F1 is highest where a span is taken at about half of F1, which is under one half."""

_CANDIDATE = 0.01
_TOKENS_AT_ONCE = 2000
_LARGEST_WEIGHT = 100.0
_DAMAGE = (
    *(ValueError, LookupError, TypeError, EOFError, OSError, RuntimeError),
    *(zipfile.BadZipFile, zlib.error),
)


class Labelling(NamedTuple):
    spans: list[LabelledSpan]
    doubt: Doubt


@dataclass(frozen=True)
class SpanLabeller:
    labels: tuple[str, ...]
    known: Array
    """The attributes that have weights."""
    weights: Array
    """By known attribute and tag."""
    transitions: Array
    """By a token's tag and the next one's."""
    repeat_odds: Array
    """By label: the odds that a span's words are such a span too where they stand again."""
    lexicon: Lexicon

    def label(self, text: str) -> Labelling:
        """The spans that are probable enough; of two that overlap, the more probable."""
        candidates = self.probabilities(text)
        words = {span: (span.label, span.value_in(text).lower()) for span in candidates}
        sure = {words[span]: span for span, chance in candidates.items() if chance > 0.5}
        for span, chance in candidates.items():
            if sure.get(words[span], span) != span:
                odds = chance * self.repeat_odds[self.labels.index(span.label)]
                candidates[span] = odds / (odds + 1 - chance)
        spans, is_taken = [], np.zeros(len(text), bool)
        for span in sorted(candidates, key=candidates.__getitem__, reverse=True):
            if candidates[span] >= LEAST_PROBABILITY and not is_taken[span.start : span.end].any():
                is_taken[span.start : span.end] = True
                spans.append(span)
        return Labelling(sorted(spans), Doubt.about(text, candidates))

    def probabilities(self, text: str) -> dict[LabelledSpan, float]:
        """Of each span that has any to speak of, summed over all labellings of the rest."""
        cut = segmented(text)
        if not (size := len(cut.tokens)):
            return {}
        columns = token_columns(cut)
        columns["seen"] = self.lexicon.of(columns["word"])
        blocks = (
            attributes(columns, start, min(start + _TOKENS_AT_ONCE, size))
            for start in range(0, size, _TOKENS_AT_ONCE)
        )
        scores = np.vstack(
            [state_scores(it, self._slots, self.known, self.weights) for it in blocks]
        )
        return {
            LabelledSpan(int(cut.starts[first]), int(cut.ends[last]), self.labels[label]): chance
            for first, last, label, chance in span_probabilities(scores, self.transitions)
        }

    @cached_property
    def _slots(self) -> Array:
        return slots_of(self.known)

    def to_bytes(self) -> bytes:
        """A NumPy archive of plain arrays, one of which holds a JSON header."""
        header = orjson.dumps({"format": FORMAT, "labels": self.labels})
        np.savez_compressed(
            buffer := io.BytesIO(),
            allow_pickle=False,
            header=np.frombuffer(header, np.uint8),
            known=self.known,
            weights=self.weights,
            transitions=self.transitions,
            repeat_odds=self.repeat_odds,
            words=self.lexicon.words,
            verdicts=self.lexicon.verdicts,
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read what `to_bytes` wrote. Kernels check no index, so every shape is checked here."""
        try:
            with np.load(io.BytesIO(data), allow_pickle=False) as stored:

                def array(name: str, kind: type, *shape: int) -> Array:
                    found: Array = np.ascontiguousarray(stored[name], kind).reshape(shape)
                    if kind is not np.int64 and not (abs(found) <= _LARGEST_WEIGHT).all():
                        raise ValueError(name)
                    return found

                header = orjson.loads(stored["header"].tobytes())
                labels, known = tuple(map(str, header["labels"])), array("known", np.int64, -1)
                tags, words = 2 * len(labels) + 1, array("words", np.int64, -1)
                if header["format"] == FORMAT and len(words):
                    return cls(
                        labels,
                        known,
                        array("weights", np.float32, len(known), tags),
                        array("transitions", np.float64, tags, tags),
                        array("repeat_odds", np.float64, len(labels)),
                        Lexicon(words, array("verdicts", np.int64, len(words))),
                    )
        except _DAMAGE:
            pass
        raise StriverError("The stored model is damaged, or is of another release.")


def span_probabilities(scores: Array, weights: Array) -> Iterator[tuple[int, int, int, float]]:
    """Each span's first and last token, label and probability, given the tags' log potentials."""
    tags = np.arange(len(weights))
    is_inner = (tags > 0) & (tags % 2 == 0)
    may_follow = ~is_inner | ((tags[:, None] + 1) // 2 == tags // 2)
    transitions = np.exp(weights) * may_follow
    states = np.exp((scores - scores.max(axis=1, keepdims=True)).clip(-_LARGEST_WEIGHT))
    states[0, is_inner] = 0
    behind = forward(states[::-1].copy(), transitions.T.copy())[::-1]
    ahead = states * behind
    marginals = forward(states, transitions) * ahead
    marginals /= marginals.sum(axis=1, keepdims=True)
    # Given the text, the tags are a Markov chain: this is the chance that a span goes on.
    inner = (tags + 1) // 2 * 2
    goes_on = np.zeros_like(states)
    goes_on[:-1] = transitions[tags, inner] * ahead[1:, inner] / (ahead[1:] @ transitions.T)
    for first, label in np.argwhere(marginals[:, 1::2] >= _CANDIDATE).tolist():
        last, tag = first, 2 * label + 1
        reached = marginals.item(first, tag)
        while reached >= _CANDIDATE:
            further = reached * goes_on.item(last, tag)
            if reached - further >= _CANDIDATE:
                yield first, last, label, min(reached - further, 1.0)
            last, tag, reached = last + 1, 2 * label + 2, further
