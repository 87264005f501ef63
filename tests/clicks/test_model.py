import json

import numpy as np
import pytest

from striver.core.errors import StriverError
from striver.ranking.click_memory import ClickMemory
from striver.ranking.features import phi
from striver.ranking.model import FORMAT, Model
from striver.ranking.renaming import as_of_today
from striver.ranking.snapshots import select


def memory_of(entries):
    """`entries` has, by query, (key, evidence, attraction if relevant)."""
    flat = [entry for its in entries.values() for entry in its]
    keys = sorted({key for key, _, _ in flat})
    return ClickMemory(
        (-2.0, 1.0, -0.3),
        (0.05, 0.7),
        list(entries),
        keys,
        np.cumsum([0, *map(len, entries.values())]),
        np.array([keys.index(key) for key, _, _ in flat]),
        np.array([evidence for _, evidence, _ in flat]),
        np.array([(0.05, mean) for _, _, mean in flat]),
        np.zeros(len(flat), int),
    )


def test_chosen_results_rise_by_their_attraction_and_passed_ones_sink_below_the_untried(world):
    before = world.order(world.default, 1)
    first, late, last = (f"docs:1-{before[place]}" for place in (0, 20, -1))
    memory = memory_of({"q1": [(late, 30, 0.4), (last, 20, 0.9), (first, -12, 0.7)]})
    model = Model(world.default.weights, memory=memory)
    untouched = before[1:20] + before[21:-1]
    assert world.order(model, 1) == [before[-1], before[20], *untouched, before[0]]
    assert world.order(model, 2) == world.order(world.default, 2)
    assert model.remembered("q1") == [late, last]
    assert model.remembered("q2") == []


def test_a_query_borrows_from_similar_queries_and_never_from_itself(world):
    features, _ = world.case(1)
    memory = memory_of(
        {
            "setup vpn": [("docs:1-7", 9, 0.7)],
            "setup wifi": [("docs:1-8", 9, 0.7)],
            "lunch menu": [("docs:1-9", 9, 0.7)],
        }
    )
    model = Model({"similar_queries": 1.0}, memory=memory)
    scores = model.scores("laptop setup vpn", features)
    assert scores[7] > scores[8] > scores[9] == 0
    assert model.base_scores("setup vpn", features)[7] == 0


def test_what_was_chosen_together_with_a_leading_result_gains(world):
    features, _ = world.case(1)
    order = world.order(world.default, 1)
    top, partner, loner = (f"docs:1-{order[place]}" for place in (0, -1, -2))
    memory = memory_of({"a": [(top, 9, 0.7), (partner, 9, 0.7)], "b": [(loner, 9, 0.7)]})
    scores = Model({"clicked_together": 1.0}, memory=memory).scores("new", features)
    assert scores[order[-1]] > scores[order[-2]] == 0


@pytest.mark.parametrize("query", [3, 1000])
def test_an_explanation_sums_to_the_score(busy_world, trained, query):
    features, _ = busy_world.case(query)
    scores = trained.model.scores(f"q{query}", features)
    explained = [trained.model.explain(f"q{query}", features, row) for row in range(len(scores))]
    assert [sum(part[2] for part in parts) for parts in explained] == pytest.approx(scores)
    remembered = any(name == "click_memory" for parts in explained for name, _, _ in parts)
    assert remembered == (query == 3)


def test_indicators_score_and_are_explained(world):
    features, _ = world.case(1)
    model = Model({}, {"url:docs:1-4": 0.5})
    assert model.scores("", features).tolist() == [0.5 * (row == 4) for row in range(30)]
    assert model.explain("", features, 4) == [("url:docs:1-4", 1.0, 0.5)]


@pytest.mark.parametrize("count", [0, 1])
def test_a_remembered_query_may_have_next_to_no_candidates(busy_world, trained, count):
    features = phi(select(busy_world.case(3)[0].snapshot, range(count)))
    assert np.isfinite(trained.model.scores("q3", features)).sum() == count


def test_a_model_survives_plain_json(busy_world, trained):
    loaded = Model.from_data(json.loads(json.dumps(trained.model.to_data())), {})
    features, _ = busy_world.case(3)
    assert loaded.scores("q3", features).tolist() == trained.model.scores("q3", features).tolist()
    assert loaded.propensities == trained.model.propensities


def test_a_newer_format_is_refused(world):
    with pytest.raises(StriverError, match="newer Striver"):
        Model.from_data({**world.default.to_data(), "format": FORMAT + 1}, {})


def test_a_model_ranks_the_same_after_a_backend_is_renamed(busy_world, trained):
    renamed, (features, _) = {"title": "wiki"}, busy_world.case(3)
    today = phi(as_of_today(features.snapshot, ("bm25", "wiki"), renamed))
    model = Model.from_data(trained.model.to_data(), renamed)
    assert not any(name.endswith("_title") for name in (*today.names, *model.weights))
    assert model.scores("q3", today) == pytest.approx(trained.model.scores("q3", features))


def test_no_score_however_high_outranks_what_visitors_clearly_chose(world):
    order = world.order(world.default, 1)
    memory = memory_of({"q1": [(f"docs:1-{order[9]}", 30, 0.65)]})
    assert world.order(Model({"score_bm25": 20.0}, memory=memory), 1)[:2] == [order[9], order[0]]
