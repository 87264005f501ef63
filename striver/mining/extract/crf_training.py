"""Trains a `SpanLabeller` with CRFsuite, and tries it on texts that it did not learn from."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pycrfsuite

from striver.core.arrays import Array, numbered
from striver.core.errors import StriverError
from striver.mining.extract.attributes import ABSENT, attributes, token_columns
from striver.mining.extract.labeller import SpanLabeller
from striver.mining.extract.lexicon import learn_lexicon
from striver.mining.extract.segmentation import segmented
from striver.mining.extract.spans import LabelledSpan, LabelledText
from striver.mining.extract.stretches import instructive_stretches

MAX_LABELS = 50
MAX_TRAINING_TOKENS = 1_000_000

_FOLDS, _ENOUGH_TRIED = 5, 50
_PARAMETERS = {"c1": 0.05, "c2": 0.03, "max_iterations": 80, "feature.possible_transitions": True}
_MOST_REPEAT_ODDS = 10.0
_UNSEEN_PENALTY = 30.0
_MOST_DENSE_WEIGHTS = 200_000


class _Tagged(NamedTuple):
    columns: dict[str, Array]
    tags: Array
    stretches: list[tuple[int, int]]


def train_labeller(examples: Sequence[LabelledText]) -> SpanLabeller:
    labels = sorted({span.label for example in examples for span in example.spans})
    if not labels:
        raise StriverError("No text has `spans`, so there is nothing to learn from. Mark some.")
    if len(labels) > MAX_LABELS:
        raise StriverError(f"The spans have {len(labels):,} labels. Use at most {MAX_LABELS}.")
    if not (texts := list(_tagged(examples, labels))):
        raise StriverError("The examples have no text. Give each its `text`.")
    lexicon, verdicts = learn_lexicon(
        [it.columns["word"] for it in texts], [(it.tags + 1) // 2 for it in texts]
    )
    rows, tags = [], []
    for text, seen in zip(texts, verdicts, strict=True):
        rows += [attributes(text.columns | {"seen": seen}, *it) for it in text.stretches]
        tags += [text.tags[start:stop] for start, stop in text.stretches]
    fitted = _fit(rows, tags, 2 * len(labels) + 1)
    return SpanLabeller(tuple(labels), *fitted, _repeat_odds(examples, labels), lexicon)


def held_out_spans(examples: Sequence[LabelledText]) -> Iterator[tuple[int, list[LabelledSpan]]]:
    """Texts by number, with what a labeller finds in them that learned from the other folds.

    It stops after a fold once enough texts have been tried.
    """
    # Copies of a text share a fold, or one would give the other's answer away.
    numbers = {text: at for at, text in enumerate(dict.fromkeys(it.text for it in examples))}
    folds, tried = [numbers[it.text] % _FOLDS for it in examples], 0
    for fold in sorted(set(folds)):
        others = [it for it, own in zip(examples, folds, strict=True) if own != fold]
        labeller = train_labeller(others) if any(it.spans for it in others) else None
        for at in (at for at, own in enumerate(folds) if own == fold):
            yield at, labeller.label(examples[at].text).spans if labeller else []
        if (tried := tried + folds.count(fold)) >= _ENOUGH_TRIED:
            return


def _tagged(examples: Sequence[LabelledText], labels: list[str]) -> Iterator[_Tagged]:
    size = 0
    for text, spans in examples:
        if not (cut := segmented(text)).tokens:
            continue
        tags = np.zeros(len(cut.tokens), np.intp)
        for start, end, label in spans:
            if tokens := cut.covering(start, end):
                tags[tokens.start : tokens.stop] = 2 * labels.index(label) + 2
                tags[tokens.start] -= 1
        columns = token_columns(cut)
        stretches = instructive_stretches(columns, tags)
        if (size := size + sum(stop - start for start, stop in stretches)) > MAX_TRAINING_TOKENS:
            raise StriverError(
                f"The examples are over the limit of {MAX_TRAINING_TOKENS:,} words and marks."
                " Use fewer: a few hundred texts teach nearly all that there is to learn."
            )
        yield _Tagged(columns, tags, stretches)


def _fit(rows: list[Array], tags: list[Array], tag_count: int) -> tuple[Array, Array, Array]:
    """The attributes that earn a weight, their weights, and those of the transitions."""
    known, numbers = numbered(np.concatenate(rows).ravel())
    numbers = numbers.reshape(-1, rows[0].shape[1])
    # What stands once, and outside any span, is most of the attributes and teaches nothing.
    is_used = np.bincount(numbers.ravel()) > 1
    is_used[numbers[np.concatenate(tags) > 0]] = True
    names = np.where(is_used & (known != ABSENT), np.arange(len(known)).astype(bytes), b"")
    trainer, names = pycrfsuite.Trainer("lbfgs", _PARAMETERS, verbose=False), names.astype(object)
    # Weights against the tags that an attribute never had help few examples, and slow many.
    trainer.set("feature.possible_states", is_used.sum() * tag_count <= _MOST_DENSE_WEIGHTS)
    for own, own_tags in zip(
        np.split(numbers, np.cumsum(list(map(len, tags)))), tags, strict=False
    ):
        items = [list(filter(None, row)) for row in names[own].tolist()]
        trainer.append(items, list(map(str, own_tags.tolist())))
    with tempfile.TemporaryDirectory() as folder, closing(pycrfsuite.Tagger()) as tagger:
        trainer.train(file := str(Path(folder, "model")))
        tagger.open(file)
        fitted = tagger.info()
    pairs = np.array(list(fitted.state_features), str).astype(np.intp).reshape(-1, 2)
    used, places = numbered(pairs[:, 0])
    weights = np.zeros((len(used), tag_count), np.float32)
    weights[places, pairs[:, 1]] = list(fitted.state_features.values())
    transitions = np.zeros((tag_count, tag_count))
    for (one, other), weight in fitted.transitions.items():
        transitions[int(one), int(other)] = weight
    # CRFsuite knows no tag that no example has, such as the inner one of one-word values.
    is_unseen = np.bincount(np.concatenate(tags), minlength=tag_count) == 0
    transitions[:, is_unseen] = -_UNSEEN_PENALTY
    # Unless two spans of a label ever touch, `San Jose` is one value, and not two.
    taken = {pair for own in tags for pair in pairwise(own.tolist())}
    for first in range(1, tag_count, 2):
        if taken.isdisjoint([(first, first), (first + 1, first)]):
            transitions[first : first + 2, first] = -_UNSEEN_PENALTY
    return known[used], weights, transitions


def _repeat_odds(examples: Sequence[LabelledText], labels: list[str]) -> Array:
    marked, unmarked = np.zeros(len(labels)), np.ones(len(labels))
    for text, spans in examples:
        values = Counter((it.label, it.value_in(text).lower()) for it in spans)
        lowered = " ".join(text.lower().split())
        for (label, value), count in values.items():
            marked[labels.index(label)] += count - 1
            unmarked[labels.index(label)] += max(lowered.count(value) - count, 0)
    odds: Array = (marked / unmarked).clip(1, _MOST_REPEAT_ODDS)
    return odds
