import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from striver.evaluation import votes


def test_nobody_outvotes_the_fifth_busiest_visitor():
    visitors = np.repeat(range(7), [50, 9, 4, 3, 3, 2, 1])
    assert np.bincount(visitors[votes.counted(visitors)]).tolist() == [3, 3, 3, 3, 3, 2, 1]


@given(st.lists(st.integers(0, 7), min_size=1, max_size=80))
def test_a_further_search_withdraws_no_vote(visitors):
    before, after = votes.counted(np.array(visitors[:-1], int)), votes.counted(np.array(visitors))
    assert (after[:-1] >= before).all()


@given(st.lists(st.sampled_from([-1, 0, 1]), min_size=1, max_size=200))
def test_new_visitors_all_count_in_full(signs):
    visitors = np.arange(len(signs))
    assert votes.counted(visitors).all()
    expected = votes.Tally(signs.count(1), signs.count(-1), signs.count(0), 1.0)
    assert votes.tally(np.array(signs), visitors) == expected


def test_visitors_who_always_repeat_themselves_are_worth_at_most_one_vote_each():
    signs, visitors = np.repeat([1] * 13 + [-1] * 7, 10), np.repeat(range(20), 10)
    assert votes.tally(signs).verdict() == "better"
    assert votes.tally(signs, visitors).effective == pytest.approx((13 / 1.27, 7 / 1.27))
    assert votes.tally(signs, visitors).verdict() == "undecided"


def test_five_visitors_who_agree_twice_do_not_decide():
    assert votes.tally(np.ones(10, int), np.repeat(range(5), 2)).verdict() == "undecided"
    assert votes.tally(np.ones(25, int), np.repeat(range(5), 5)).verdict() == "better"


def test_eight_straight_votes_decide_and_seven_do_not():
    tallies = [votes.Tally(8, 0, 0), votes.Tally(7, 0, 99), votes.Tally(0, 8, 0)]
    assert [each.verdict() for each in tallies] == ["better", "undecided", "worse"]
