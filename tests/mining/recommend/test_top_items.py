import numpy as np
import pytest

from striver import ItemRecommender
from striver.mining.recommend import item_scores, top_items


def clubs(users, seed=0):
    """Each user chooses ten of the thirty items of one of ten clubs."""
    random = np.random.default_rng(seed)
    return [
        (user, 30 * (user % 10) + item)
        for user in range(users)
        for item in random.choice(30, 10, replace=False).tolist()
    ]


@pytest.mark.parametrize("users", [60, 700], ids=["fused", "learned"])
def test_users_get_new_items_of_their_own_club(users):
    pairs = clubs(users)
    model = ItemRecommender().fit(pairs)
    assert (model.model_._ranker is None) == (users == 60)
    found = [(user, it) for user, items in enumerate(model.recommend(range(users))) for it in items]
    assert len(set(found)) == 10 * users
    assert not set(found) & set(pairs)
    assert np.mean([item // 30 == user % 10 for user, item in found]) > 0.95


def test_the_limits_for_large_files_keep_the_items_apart(monkeypatch):
    monkeypatch.setattr(item_scores, "_MAX_PEERS", 30)
    monkeypatch.setattr(item_scores, "_MAX_FACTOR_ITEMS", 150)
    monkeypatch.setattr(top_items, "_BLOCK_CELLS", 700)
    lists = ItemRecommender().fit(clubs(60)).recommend(range(60), 5)
    assert np.mean([it // 30 == user % 10 for user, its in enumerate(lists) for it in its]) > 0.95


def test_strangers_and_loners_get_the_most_chosen():
    model = ItemRecommender().fit([("a", "x"), ("b", "x"), ("b", "y"), ("c", "y"), ("d", "x")])
    assert model.recommend(["new", "b", "a"]) == [["x", "y"], [], ["y"]]
    assert model.recommend([]) == []
    assert ItemRecommender().fit([("a", "x")]).recommend(["a", "b"]) == [[], ["x"]]


def test_a_text_brings_up_an_item_that_nobody_chose():
    pairs = [("a", "cats"), ("b", "cars"), ("c", "cars")]
    texts = {"cats": "Feeding the kitten", "cars": "The engine", "new": "Kittens", "the": "The"}
    assert ItemRecommender().fit(pairs, texts=texts).recommend(["a"]) == [["new", "cars"]]
    assert ItemRecommender().fit(pairs, texts={"cats": "the"}).recommend(["a"]) == [["cars"]]


def test_a_low_rating_is_no_choice_and_is_not_suggested_again():
    pairs = [("a", "x"), ("a", "y"), ("b", "x"), ("b", "good"), ("b", "bad"), ("b", "y")]
    assert ItemRecommender().fit(pairs, [5, 1, 5, 5, 1, 5]).recommend(["a"]) == [["good"]]
