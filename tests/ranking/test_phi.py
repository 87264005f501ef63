import random
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare, zscore

from striver.ranking.features import Features, indicators, phi
from striver.ranking.rankers import BackendOrder, ReciprocalRankFusion, Toprank, rank
from striver.ranking.snapshots import UNLISTED_SAMPLE, for_log
from tests.support import snapshot_of


def features(ranks, scores=None):
    ranks = {name: np.array(each) for name, each in ranks.items()}
    count = len(next(iter(ranks.values())))
    scores = {name: np.array((scores or {}).get(name, [np.nan] * count)) for name in ranks}
    return phi(snapshot_of([f"d{row}" for row in range(count)], ranks, scores, {}))


def test_rank_features_follow_the_paper():
    found = features({"a": [1, 10, 51, 0], "b": [2, 11, 0, 1]})
    column = dict(zip(found.names, found.values.T.tolist(), strict=True))
    assert column["rank_a"] == pytest.approx([0.99, 0.9, 0.49, 0])
    assert column["top1_b"] == [0, 0, 0, 1]
    assert column["top10_a"] == column["top50_a"] == [1, 1, 0, 0]
    assert [column[f"top10count_{n}"] for n in range(3)] == [
        [0, 0, 1, 0],
        [0, 1, 0, 1],
        [1, 0, 0, 0],
    ]


def test_scores_are_standardised_within_the_query():
    scores = [900.0, 30.0, 2.0, 0.0]
    found = features({"a": [1, 2, 3, 0]}, {"a": scores})
    assert found.aligned(["score_a"]).ravel() == pytest.approx(zscore(scores), abs=1 / 128)


@pytest.mark.parametrize("scores", [[np.nan] * 3, [-3.0, np.nan, -9.0]])
def test_what_an_engine_left_out_scores_below_all_that_it_gave(scores):
    first, absent, second = features({"a": [1, 0, 2]}, {"a": scores}).aligned(["score_a"]).ravel()
    assert first > second > absent


def test_features_are_matched_by_name_and_a_missing_one_decides_nothing():
    values = features({"b": [2, 1], "a": [1, 2]}).aligned(["top1_a", "top1_gone", "top1_b"])
    assert values.tolist() == [[1, 0, 0], [0, 0, 1]]


def test_indicators_name_the_url_its_domain_and_its_country():
    assert indicators("//gmd.de:81/~t") == ["url://gmd.de:81/~t", "domain:gmd.de", "country:de"]
    assert indicators("docs:7") == ["url:docs:7"]


def test_baselines_order_as_defined():
    found = features({"a": [3, 1, 2, 0], "b": [3, 0, 2, 1], "c": [1, 0, 0, 0]})
    assert rank(BackendOrder("a"), "", found).rows.tolist() == [1, 2, 0]
    assert rank(Toprank(), "", found).rows.tolist() == [0, 1, 3, 2]
    fused = ReciprocalRankFusion({"c": 0.5}).scores("", found)
    assert fused == pytest.approx([2 / 63 + 0.5 / 61, 1 / 61, 2 / 62, 1 / 61])


def test_agreement_from_a_weak_source_never_lowers_a_baseline_score():
    alone, agreed = features({"a": [1], "weak": [0]}), features({"a": [1], "weak": [100]})
    for baseline in (Toprank(), ReciprocalRankFusion({"weak": 0.01})):
        assert baseline.scores("", agreed) > baseline.scores("", alone)


def test_the_log_keeps_the_listed_in_order_and_a_sample_of_the_rest_with_its_rate():
    snapshot = features({"a": range(1, 83)}).snapshot
    kept = for_log(snapshot, [5, 2], random.Random(0))
    assert kept.keys[:2] == ["d5", "d2"]
    assert len(set(kept.keys)) == 2 + UNLISTED_SAMPLE
    assert kept.unlisted_rate == UNLISTED_SAMPLE / 80
    assert kept.ranks[0].tolist() == [int(key[1:]) + 1 for key in kept.keys]


def test_each_unlisted_candidate_is_as_likely_to_be_logged():
    snapshot, rng = features({"a": range(1, 51)}).snapshot, random.Random(0)
    counts = Counter(key for _ in range(2000) for key in for_log(snapshot, [7], rng).keys[1:])
    assert counts.keys() == set(snapshot.keys) - {"d7"}
    assert chisquare(list(counts.values())).pvalue > 0.01


@pytest.mark.parametrize("seed", range(20))
def test_a_linear_score_is_the_product_of_the_features_and_the_weights(seed):
    rng = np.random.default_rng(seed)
    count, backends = rng.integers(0, 150), "abcd"[: rng.integers(0, 5)]
    ranks = {name: rng.integers(0, 101, count) * (rng.random(count) < 0.7) for name in backends}
    scores = {name: rng.normal(size=count) for name in backends}
    signals = {"huge": rng.normal(size=count) * 1000, "small": rng.random(count)}
    snapshot = snapshot_of(list(map(str, range(count))), ranks, scores, signals)
    rounded = np.rint(np.float32(list(signals.values())) * 64).clip(-32767, 32767)
    assert snapshot.measures[-2:].tolist() == rounded.tolist()
    for found in phi(snapshot), Features(snapshot, ("x", "y"), rng.random((count, 2))):
        weights = rng.normal(size=len(found.names)) * (rng.random(len(found.names)) < 0.8)
        assert found.dot(weights) == pytest.approx(found.values @ weights)
