"""Information extraction beside a plain CRF: exact-span F1 by the number of examples.

python -m benchmarks.extraction [cora] [cora_folds] [announcements] [proposals]
"""

import random
import re
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pycrfsuite

from benchmarks import announcements as generated
from benchmarks.common import public_data
from striver.mining.extract.crf_training import train_labeller
from striver.mining.extract.proposals import worth_marking
from striver.mining.extract.span_files import labelled_text, read_records
from striver.mining.extract.spans import Agreement, LabelledSpan, LabelledText

Texts = Sequence[LabelledText]
Finder = Callable[[str], list[LabelledSpan]]

_TOKEN = re.compile(r"\w+|\S")
_FOLDS = 5


def plain_features(text: str, tokens: list[re.Match[str]]) -> list[list[str]]:
    """Words and shapes two to each side, affixes, the gap, the line's first word, and the tenth."""
    words = [it[0].lower() for it in tokens]
    kinds = (re.sub(r"\d", "9", re.sub("[a-z]", "x", re.sub("[A-Z]", "X", it[0]))) for it in tokens)
    shapes = [re.sub(r"(.)\1\1+", r"\1\1", it) for it in kinds]
    rows, first = [], ""
    for at, word in enumerate(words):
        gap = text[tokens[at - 1].end() : tokens[at].start()] if at else "\n"
        first = word if "\n" in gap else first
        row = ["bias", f"p={word[:3]}", f"s={word[-3:]}", f"gap={gap[:2]!r}", f"line={first}"]
        for near in range(max(at - 2, 0), min(at + 3, len(words))):
            row += [f"w{near - at}={words[near]}", f"x{near - at}={shapes[near]}"]
        rows.append([*row, f"tenth={at * 10 // len(words)}"])
    return rows


def plain_crf(examples: Texts) -> Finder:
    trainer = pycrfsuite.Trainer("lbfgs", {"c1": 0.1, "c2": 0.1, "max_iterations": 100}, False)
    for text, spans in examples:
        tokens = list(_TOKEN.finditer(text))
        tags = ["O"] * len(tokens)
        for start, end, label in spans:
            inside = [at for at, it in enumerate(tokens) if it.end() > start and it.start() < end]
            for at in inside:
                tags[at] = ("B" if at == inside[0] else "I") + label
        trainer.append(plain_features(text, tokens), tags)
    tagger = pycrfsuite.Tagger()
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(file := str(Path(folder, "model")))
        tagger.open(file)

    def find(text: str) -> list[LabelledSpan]:
        tokens, spans, before = list(_TOKEN.finditer(text)), list[LabelledSpan](), "O"
        for token, tag in zip(tokens, tagger.tag(plain_features(text, tokens)), strict=True):
            if tag[0] == "I" and tag[1:] == before[1:]:
                spans[-1] = spans[-1]._replace(end=token.end())
            elif tag != "O":
                spans.append(LabelledSpan(*token.span(), tag[1:]))
            before = tag
        return spans

    return find


def ours(examples: Texts) -> Finder:
    labeller = train_labeller(examples)
    return lambda text: labeller.label(text).spans


def compare(name: str, splits: Sequence[tuple[Texts, Texts]]) -> None:
    """F1 pooled over the splits, and the processor seconds for one."""
    cells = []
    for learn in (ours, plain_crf):
        pairs, learning, finding = [], 0.0, 0.0
        for train, test in splits:
            started = time.process_time()
            find = learn(train)
            learned = time.process_time()
            pairs += [(find(text), spans) for text, spans in test]
            learning += (learned - started) / len(splits)
            finding += (time.process_time() - learned) / len(splits)
        cells.append(f"{Agreement.of(pairs).f1:.3f} {learning:6.1f} {finding:5.2f}")
    print(f"{name:>10} | {' | '.join(cells)}", flush=True)


def curve(train: Texts, test: Texts, sizes: Sequence[int]) -> None:
    """Small sizes are drawn several times, as single draws differ much."""
    ours(train[:2])(test[0].text)  # Loads the kernels.
    print("  Examples | Striver: F1, seconds to learn and to find | the same for a plain CRF")
    for size in sizes:
        draws = range(5 if size <= 25 else 3 if size <= 50 else 1)
        compare(str(size), [(random.Random(it).sample(train, size), test) for it in draws])
    compare(str(len(train)), [(train, test)])


def references(part: str) -> Texts:
    path = public_data(f"extraction/cora-references/{part}.jsonl.gz")
    return [labelled_text(*each) for each in read_records(path)]


def cora() -> None:
    curve(references("train"), references("test"), [10, 20, 50, 100, 200])


def cora_folds() -> None:
    """Within the training part. Choose features and weights by this, and never by `cora`."""
    texts = references("train")
    others = [[it for at, it in enumerate(texts) if at % _FOLDS != own] for own in range(_FOLDS)]
    compare("Five folds", [(train, texts[own::_FOLDS]) for own, train in enumerate(others)])


def announcements() -> None:
    texts = generated.announcements(300)
    curve(texts[:150], texts[150:], [10, 20, 50])


def proposals() -> None:
    """One label, as on a site. After ten examples, twenty more are marked, five at a time."""

    def only(label: str, texts: Texts) -> list[LabelledText]:
        return [LabelledText(text, [it for it in own if it.label == label]) for text, own in texts]

    print("Label | F1 with the proposed texts | with the next in the file")
    for label in ("title", "journal", "date", "location", "publisher"):
        train, test = (only(label, references(part)) for part in ("train", "test"))
        holders = [it for it in train if it.spans][:5]
        others = [it for it in train if it not in holders]
        scores = []
        for by_doubt in (True, False):
            marked, rest = holders + others[:5], others[5:]
            for _ in range(4):
                if by_doubt:
                    labeller = train_labeller(marked)
                    worth = np.array(worth_marking([labeller.label(it.text).doubt for it in rest]))
                    rest = [rest[at] for at in np.argsort(-worth, kind="stable")]
                marked, rest = marked + rest[:5], rest[5:]
            find = ours(marked)
            scores.append(Agreement.of((find(text), spans) for text, spans in test).f1)
        print(f"{label:10} {scores[0]:.3f} {scores[1]:.3f}", flush=True)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (cora, cora_folds, announcements, proposals)}
    for name in sys.argv[1:] or parts:
        parts[name]()
