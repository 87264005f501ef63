"""The contract that every learner keeps."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from striver.core.errors import StriverError
from striver.ltr.learners.registry import LEARNERS, make_learner
from striver.ltr.protocol import Pairs, TrainingSet
from striver.ltr.scorers import load_scorer
from striver.ltr.training_sets import score_lists
from striver.ltr.validation import list_qualities

every_learner = pytest.mark.parametrize("name", LEARNERS)


def lists(seed, count=30):
    """Column 0 is good and column 1 bad; the rest are noise, at odd scales, and a constant."""
    random = np.random.default_rng(seed)
    bounds = np.append(0, np.cumsum([1, *random.integers(10, 30, count - 1)]))
    features = random.normal(size=(bounds[-1], 5))
    merit = 2 * features[:, 0] - features[:, 1] + 0.2 * random.normal(size=bounds[-1])
    features = features * [10, 1, 1e-6, 1e6, 0] + [0, 5, 0, 0, 0.1]
    return TrainingSet(features, bounds, np.digitize(merit, [1, 2.5]).astype(float))


def quality(scorer, data):
    return list_qualities(data, score_lists(scorer, data), ["tau"])[1:].mean()


@every_learner
def test_it_ranks_unseen_lists_the_same_after_storage_and_a_refit(name):
    scorer, unseen = make_learner(name).learn(lists(0)), lists(1)
    assert quality(scorer, unseen) > 0.75
    stored = json.loads(json.dumps(scorer.to_data(), allow_nan=False))
    assert stored == make_learner(name).learn(lists(0)).to_data()
    loaded = load_scorer(stored)
    assert np.array_equal(loaded.score(unseen.features), scorer.score(unseen.features))
    rows = unseen.features[:20]
    assert loaded.score(csr_array(rows)) == pytest.approx(scorer.score(rows))
    assert loaded.score(rows[:0]).shape == (0,)


@every_learner
def test_list_weights_decide_between_opposite_tastes(name):
    data = lists(2, count=60)
    is_contrary = np.arange(60) % 3 > 0
    features = np.where(np.repeat(is_contrary, np.diff(data.bounds))[:, None], -1, 1) * (
        data.features - data.features.mean(axis=0)
    )
    weighted = replace(data, features=features, list_weights=np.where(is_contrary, 0.01, 3))
    unseen = lists(1)
    unseen = replace(unseen, features=unseen.features - data.features.mean(axis=0))
    assert quality(make_learner(name).learn(weighted), unseen) > 0.6


@every_learner
@pytest.mark.parametrize("labels", [(0, 1), (1, 2), (-1, 1), (0.25, 0.5)])
def test_a_few_sparse_rows_with_any_two_labels_are_enough(name, labels):
    features = csr_array(np.tile([[0.0, 1], [1, 0]], (4, 1)))
    data = TrainingSet(features, np.array([0, 2, 2, 4, 8]), np.tile(labels, 4))
    worse, better = make_learner(name).learn(data).score(features[:2])
    assert better > worse


@every_learner
def test_data_that_teaches_nothing_is_refused(name):
    data = lists(0, count=3)
    with pytest.raises(StriverError, match="no pairs"):
        make_learner(name).learn(replace(data, labels=0 * data.labels))
    with pytest.raises(StriverError, match="NaN"):
        make_learner(name).learn(replace(data, features=data.features * np.nan))


@every_learner
def test_constant_features_give_finite_scores(name):
    data = replace(lists(0, count=3), features=np.ones_like(lists(0, count=3).features))
    assert np.isfinite(make_learner(name).learn(data).score(data.features)).all()


@pytest.mark.parametrize("name", ["ranking-svm", "rbf-svm", "weighted-majority", "ranknet"])
def test_pairwise_learners_follow_given_pairs_over_labels(name):
    data = lists(0)
    owners = np.repeat(np.arange(30), np.diff(data.bounds))
    better, worse = np.nonzero((data.labels[:, None] < data.labels) & (owners[:, None] == owners))
    contrary = replace(data, pairs=Pairs(better, worse, np.ones(len(better))))
    assert quality(make_learner(name).learn(contrary), lists(1)) < -0.75


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("svm", {}, "Use one of least-squares"),
        ("prank", {"C": 1}, "no option C. It has epochs"),
        ("prank", {"epochs": "1.5"}, "whole number above 0"),
        ("logistic", {"C": "nan"}, "number above 0"),
    ],
)
def test_a_wrong_name_or_option_is_named(name, options, message):
    with pytest.raises(StriverError, match=message):
        make_learner(name, **options)


@pytest.mark.parametrize(
    "stored", [{"kind": "oracle"}, {"kind": "linear"}, {"kind": "linear", "weights": [None]}]
)
def test_an_unknown_or_damaged_scorer_is_refused(stored):
    with pytest.raises(StriverError, match=r"Upgrade|damaged"):
        load_scorer(stored)


@pytest.mark.parametrize(
    ("module", "heavy"), [("ltr.scorers", "scipy"), ("cli.ltr", "sklearn"), ("cli.ltr", "scipy")]
)
def test_serving_and_the_command_import_no_more_than_they_need(module, heavy):
    script = f"import sys, striver.{module}; sys.exit({heavy!r} in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
