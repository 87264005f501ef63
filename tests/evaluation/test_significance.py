import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from striver.evaluation import significance as sig

counts = st.integers(0, 3000)


@pytest.mark.parametrize(
    ("wins", "losses", "p"), [(29, 13, 0.01952), (18, 4, 0.00434), (21, 9, 0.04277), (0, 0, 1)]
)
def test_sign_test_on_the_counts_of_joachims_2002(wins, losses, p):
    assert sig.sign_test(wins, losses) == pytest.approx(p, abs=5e-6)


@given(counts, counts)
def test_sign_test_agrees_with_scipy(wins, losses):
    expected = stats.binomtest(wins, wins + losses + 1).pvalue
    assert sig.sign_test(wins, losses + 1) == pytest.approx(expected, rel=1e-6, abs=1e-200)


@pytest.mark.parametrize(
    ("wins", "losses", "evidence", "interval"),
    [
        (29, 13, 4.0080, (0.455182, 0.872339)),
        (18, 4, 24.9297, (0.507968, 0.973673)),
        (21, 9, 2.4209, (0.426291, 0.899551)),
        (700, 300, 1.972e34, (0.646985, 0.749662)),
        (8, 0, 28.444, ((1 / 180) ** (1 / 8), 1)),
        (0, 0, 1, (0, 1)),
    ],
)
def test_worked_examples_of_the_mixture(wins, losses, evidence, interval):
    assert np.exp(sig.log_evidence(wins, losses)) == pytest.approx(evidence, rel=3e-4)
    assert sig.win_rate_interval(wins, losses) == pytest.approx(interval, abs=1e-6)


def test_exact_chance_of_a_false_winner_in_a_thousand_readings():
    undecided = np.array([1.0])
    for votes in range(1, 1001):
        undecided = np.convolve(undecided, [0.5, 0.5])
        wins = np.arange(votes + 1)
        undecided[sig.log_evidence(wins, votes - wins) >= np.log(20)] = 0
    assert 1 - undecided.sum() == pytest.approx(0.036, abs=5e-4)


@given(counts, counts, st.floats(1, 50))
def test_discounted_votes_only_widen_the_interval(wins, losses, redundancy):
    low, high = sig.win_rate_interval(wins, losses)
    wider = sig.win_rate_interval(wins / redundancy, losses / redundancy)
    assert wider[0] <= low + 1e-9 and high - 1e-9 <= wider[1]


@pytest.mark.parametrize(("wins", "losses"), [(5, 5), (60, 40), (230, 270)])
def test_the_forecast_is_near_the_median_wait(wins, losses):
    rng = np.random.default_rng(0)
    totals = np.unique(np.geomspace(1, 1e7, 400).astype(int))
    rates = rng.beta(wins + 10, losses + 10, (500, 1))
    won = rng.binomial(np.diff(totals, prepend=0), rates).cumsum(axis=1)
    decided = sig.log_evidence(wins + won, losses + totals - won) >= np.log(20)
    waits = np.where(decided.any(axis=1), totals[decided.argmax(axis=1)], np.inf)
    assert 0.5 < sig.votes_to_decide(wins, losses) / np.median(waits) < 2


def test_only_clearly_unequal_arms_are_uneven():
    assert not any(map(sig.is_uneven, ([0, 0], [5050, 4950], [330, 350, 320])))
    assert all(map(sig.is_uneven, ([5300, 4700], [400, 400, 250], [30, 0])))


def test_paired_t_test_agrees_with_scipy():
    a, b = np.random.default_rng(1).random((2, 40))
    assert sig.paired_t_test(a - b) == pytest.approx(stats.ttest_rel(a, b).pvalue)
    assert sig.paired_t_test(np.zeros(9)) == sig.paired_t_test(np.ones(1)) == 1


def test_holm_steps_down():
    assert sig.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert sig.holm([0.7, 0.9]).tolist() == [1, 1]
