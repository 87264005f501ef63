import pytest

from striver.core.records import Click, Impression, Listing
from striver.ranking.trust import judge

LISTING = Listing(list("abcd"), list("abcd"), [0, 1, 0, 1], "team-draft", ("x", "y"))


@pytest.mark.parametrize(
    ("seconds", "credits", "top"),
    [
        ({1: 0, 2: 5}, [0, 1], 2),
        ({2: 0, 1: 5}, [1, 0], 1),
        ({1: 0, 2: 1}, [1, 1], 1),
        ({1: 0, 2: 10}, [1, 1], 1),
        ({1: 0, 3: 4, 2: 60}, [1, 1], 2),
    ],
)
def test_a_quick_return_earns_no_credit_but_a_tab_does(seconds, credits, top):
    clicks = [Click(rank, 1.8e9 + 0.1 + time) for rank, time in sorted(seconds.items())]
    outcome = judge(Impression("i", 0, "real", "ann", "q", "q", LISTING, 4), clicks)
    assert (outcome.ranks, outcome.credits, outcome.top) == (sorted(seconds), credits, top)
