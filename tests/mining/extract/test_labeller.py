import io
import itertools
import random
from dataclasses import replace

import numpy as np
import pycrfsuite
import pytest

from striver.core.errors import StriverError
from striver.mining.extract import crf_training
from striver.mining.extract.attributes import attributes, token_columns
from striver.mining.extract.crf_training import held_out_spans, train_labeller
from striver.mining.extract.labeller import SpanLabeller, span_probabilities
from striver.mining.extract.marginals import slots_of, state_scores
from striver.mining.extract.marked_places import occurrences
from striver.mining.extract.segmentation import segmented
from striver.mining.extract.spans import Agreement, LabelledText
from tests.job_listings import job_listings


def labelled(count, seed):
    records, stated = job_listings(count, seed)
    return [
        LabelledText(
            it["text"],
            sorted(
                span
                for name, value in stated[it["id"]].items()
                for span in occurrences(it["text"], value, name)
            ),
        )
        for it in records
    ]


@pytest.fixture(scope="module")
def labeller():
    return train_labeller(labelled(24, 0))


def test_tokens_end_within_a_run_of_characters():
    cut = segmented(" (3:30pm),\n\tKöln----東京 नमस्ते")
    assert cut.tokens == ["(", "3", ":", "30", "pm", ")", ",", "Köln", "----", "東", "京", "नमस्ते"]
    assert (cut.starts[7], cut.ends[7], cut.gaps[7]) == (12, 16, "\n\t")


def test_it_finds_the_values_of_new_texts(labeller):
    found = Agreement.of((labeller.label(text).spans, spans) for text, spans in labelled(40, 1))
    assert found.true == 100
    assert found.f1 > 0.95


def test_any_text_is_labelled_with_spans_that_do_not_overlap(labeller):
    rng = random.Random(0)
    parts = ["Salary: ", "$", "85,000", "\n", " ", "\0", "\ud800", "🙂", "in Leeds.", "²", ":", "İ"]
    for size in range(120):
        text = "".join(rng.choices(parts, k=size // 3))
        spans, doubt = labeller.label(text)
        edges = [0, *(edge for span in spans for edge in span[:2]), len(text)]
        assert edges == sorted(edges)
        assert 0 <= doubt.size <= 5


def test_a_text_has_the_same_attributes_in_blocks():
    columns = token_columns(segmented(labelled(1, 0)[0].text))
    size, columns["seen"] = len(columns["word"]), columns["case"]
    blocks = [attributes(columns, *it) for it in itertools.pairwise([0, 1, 3, 20, size])]
    assert (np.vstack(blocks) == attributes(columns, 0, size)).all()


def test_span_probabilities_are_sums_over_all_labellings():
    rng = np.random.default_rng(0)
    scores, weights = rng.normal(size=(5, 5)), rng.normal(size=(5, 5))
    total, sums = 0, {}
    for tags in itertools.product(range(5), repeat=5):
        pairs = list(itertools.pairwise((0, *tags)))
        if any(tag in (2, 4) and before not in (tag - 1, tag) for before, tag in pairs):
            continue
        weight = np.exp(scores[range(5), tags].sum() + sum(weights[it] for it in pairs[1:]))
        total += weight
        for first in (at for at in range(5) if tags[at] % 2):
            size = len(list(itertools.takewhile((tags[first] + 1).__eq__, tags[first + 1 :])))
            span = first, first + size, tags[first] // 2
            sums[span] = sums.get(span, 0) + weight
    expected = {span: it / total for span, it in sums.items() if it / total >= 0.01}
    found = {tuple(it[:3]): it[3] for it in span_probabilities(scores, weights)}
    assert found == pytest.approx(expected)


def test_the_weights_score_a_labelling_as_crfsuite_does(monkeypatch):
    class Comparing(pycrfsuite.Tagger):
        def info(self):
            for tags in ("010", "012", "001"):
                self.set([["0"], ["1"], ["2"]])
                theirs[tags] = np.log(self.probability(list(tags)))
            return super().info()

    theirs = {}
    monkeypatch.setattr(pycrfsuite, "Tagger", Comparing)
    rows = np.array([[5], [6], [7]])
    examples = [np.array(it) for it in ([0, 1, 2], [0, 1, 0], [0, 1, 2], [0, 0, 1])]
    known, weights, transitions = crf_training._fit([rows] * 4, examples, 3)
    states = state_scores(rows, slots_of(known), known, weights)
    differences = []
    for written, logarithm in theirs.items():
        tags = list(map(int, written))
        ours = states[range(3), tags].sum() + transitions[tags[:-1], tags[1:]].sum()
        differences.append(ours - logarithm)
    assert np.ptp(differences) < 1e-4 < np.ptp(list(theirs.values()))


def test_values_that_were_overlooked_in_a_long_page_do_not_teach():
    def page(rng):
        lines = [
            rng.choice(["New in version 3.%d.", "Changed in version 3.%d.", *["See part %d."] * 20])
            % rng.randrange(12)
            for _ in range(900)
        ]
        text = "\n".join(lines)
        leads = occurrences(text, "New in version", "version")
        return text, [
            it._replace(start=it.end + 1, end=text.index(".\n", it.end)) for it in leads[:-1]
        ]

    rng = random.Random(0)
    *pages, (text, spans) = (page(rng) for _ in range(4))
    model = train_labeller([LabelledText(text, spans[:2]) for text, spans in pages])
    assert len(spans) > 20
    assert model.label(text).spans[: len(spans)] == spans


def test_copies_of_a_text_do_not_vouch_for_each_other():
    examples = labelled(1, 0) * 5
    assert dict(held_out_spans(examples)) == {at: [] for at in range(5)}


def test_a_stored_model_is_the_same_and_holds_no_word(labeller):
    text, data = labelled(1, 2)[0].text, labeller.to_bytes()
    assert SpanLabeller.from_bytes(data).label(text) == labeller.label(text)
    with np.load(io.BytesIO(data)) as arrays:
        assert not any(b"earborn" in arrays[name].tobytes() for name in arrays)


def test_a_damaged_model_is_refused(labeller):
    data, rng = labeller.to_bytes(), random.Random(0)
    wrong = [
        replace(labeller, weights=labeller.weights[:-1]),
        replace(labeller, transitions=labeller.transitions * np.nan),
        replace(labeller, labels=("one",)),
    ]
    for damaged in [b"", data[:100], data[:-30], *(it.to_bytes() for it in wrong)]:
        with pytest.raises(StriverError, match="damaged"):
            SpanLabeller.from_bytes(damaged)
    for at in [*rng.sample(range(len(data)), 40), *range(len(data) - 420, len(data), 3)]:
        try:
            read = SpanLabeller.from_bytes(data[:at] + bytes([data[at] ^ 255]) + data[at + 1 :])
        except StriverError:
            continue
        assert (read.weights == labeller.weights).all()
