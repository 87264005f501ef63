import json
from dataclasses import replace

import pytest

from striver.clicks.click_data import NothingToLearn
from striver.clicks.strategies import STRATEGIES
from striver.core.errors import StriverError
from striver.core.records import PINNED, SHARED, Click
from striver.experiments.train import publish
from striver.ltr.learners.registry import LEARNERS
from striver.ranking.model import Model
from striver.settings import Settings

SEEN, UNSEEN = range(40), range(1000, 1060)


def test_the_weights_carry_over_to_unseen_queries(busy_world, trained):
    gain = busy_world.quality(trained.model, UNSEEN) - busy_world.quality(
        busy_world.default, UNSEEN
    )
    assert gain > 0.3
    assert trained.model.weights["score_title"] > 4 * abs(trained.model.weights.get("noise", 0))


def test_the_memory_adds_to_the_weights_on_queries_that_repeat(busy_world, trained):
    forgetful = replace(trained.model, memory=None)
    left = [1 - busy_world.quality(model, SEEN) for model in (trained.model, forgetful)]
    assert left[0] < min(left[1] / 4, 0.01)


def test_the_summary_counts_the_log(busy_world, trained):
    summary, volume = trained.summary, busy_world.store.log.volume()
    assert (summary.impressions, summary.clicks) == (1200, volume.clicks)
    assert (summary.last_impression, summary.last_time) == (volume.last, volume.last_time)
    assert (summary.queries, summary.dropped) == (40, {})


def test_the_offline_curve_ends_below_the_default_and_the_weak_backend(trained):
    curve = trained.summary.offline_curve
    errors = curve.errors
    assert {len(each) for each in errors.values()} == {len(curve.queries)}
    assert errors["learned"][-1] < errors["default"][-1] < 0.5
    assert errors["bm25"] == pytest.approx(errors["default"], abs=0.01)


def test_training_again_gives_the_same_model_and_until_hides_later_clicks(busy_world, trained):
    assert busy_world.train().model.to_data() == trained.model.to_data()
    summary = busy_world.train(until=100).summary
    assert (summary.impressions, summary.last_impression) == (100, 100)


@pytest.mark.parametrize("strategy", STRATEGIES[1:])
def test_no_strategy_turns_the_ranking_upside_down(busy_world, strategy):
    model = busy_world.train(strategy=strategy, until=600).model
    assert busy_world.quality(model, UNSEEN) > busy_world.quality(busy_world.default, UNSEEN) + 0.1


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_gives_a_model_that_can_be_stored_served_and_explained(busy_world, learner):
    data = busy_world.train(learner=learner, until=600).model.to_data()
    model, (features, _) = Model.from_data(json.loads(json.dumps(data)), {}), busy_world.case(3)
    assert busy_world.quality(model, UNSEEN) > busy_world.quality(busy_world.default, UNSEEN)
    explained = sum(part[2] for part in model.explain("q3", features, 5))
    assert explained == pytest.approx(model.scores("q3", features)[5], abs=1e-5)


@pytest.mark.parametrize("option", ["learner", "strategy"])
def test_an_unknown_method_is_named(busy_world, option):
    with pytest.raises(StriverError, match=f"no {option} 'magic'"):
        busy_world.train(**{option: "magic"})


@pytest.mark.parametrize("count", [5, 1000])
def test_random_clicks_change_nothing(world, count):
    trained = world.train(world.searches(count, user="random"))
    assert not trained.summary.changed
    assert all(world.order(trained.model, q) == world.order(world.default, q) for q in SEEN)


def test_a_few_visitors_lift_a_result_and_one_visitor_with_500_repeats_does_not(world):
    liked, pushed = world.order(world.default, 50)[6], world.order(world.default, 1)[7]
    assert not world.case(1)[1][pushed]
    log = world.searches(800) + [world.page(50, [7]) for _ in range(5)]
    trained = world.train(log + [world.page(1, [8], visitor="pusher") for _ in range(500)])
    assert world.order(trained.model, 50)[0] == liked
    assert pushed not in world.order(trained.model, 1)[:3]
    assert trained.summary.dropped == {"one visitor's excess": 499}


def test_a_site_with_one_query_and_a_handful_of_clicks_learns_from_them(world):
    model = world.train([world.page(1, [5]) for _ in range(5)]).model
    assert world.order(model, 1)[0] == world.order(world.default, 1)[4]
    assert model.weights == world.default.weights


def test_new_clicks_outweigh_twice_as_many_from_two_years_ago(world):
    old = [world.page(1, [2]) for _ in range(60)]
    world.time += 2 * 365 * 86_400
    model = world.train(old + [world.page(1, [3]) for _ in range(30)]).model
    assert world.order(model, 1)[0] == world.order(world.default, 1)[2]


def test_dirty_clicks_are_counted_by_reason_and_teach_nothing(world):
    pinned = [(row, SHARED if row else PINNED) for row in range(30)]
    dirty = [
        world.page(1, [1, 2], flag="robot", snapshot=None),
        replace(world.page(1, []), clicks=(Click(4, 0.0, "prefetch"),)),
        replace(world.page(1, []), clicks=tuple(Click(rank, 0.0) for rank in range(1, 11))),
        world.page(1, [1], slots=pinned),
    ]
    with pytest.raises(NothingToLearn, match=r"no usable clicks.*robot: 2") as caught:
        world.train(dirty)
    assert caught.value.dropped == {"robot": 2, "prefetch": 1, "burst": 10, "pinned": 1}


def test_simulated_clicks_never_teach_a_real_model(world):
    with pytest.raises(NothingToLearn):
        world.train([world.page(1, [5], origin="simulated")])


def test_clicks_without_features_are_refused_with_the_cause(world):
    with pytest.raises(NothingToLearn, match="features"):
        world.train([world.page(1, [5], snapshot=None)])


def test_old_clicks_teach_a_renamed_backend_and_leave_out_a_dropped_one(busy_world, trained):
    renamed = Settings(backends=("bm25", "tfidf"), renamed={"title": "tfidf"})
    weights = busy_world.train(settings=renamed).model.weights
    assert weights["score_tfidf"] == pytest.approx(trained.model.weights["score_title"])
    dropped = busy_world.train(settings=Settings(backends=("bm25",)))
    assert not any("title" in name for name in dropped.model.weights)
    assert dropped.summary.remembered == 40


def test_a_backend_that_old_clicks_never_met_keeps_its_default_weight(world):
    world.default = Model({"score_bm25": 1.0, "score_tfidf": 0.25})
    trained = world.train(world.searches(600), Settings(backends=("bm25", "title", "tfidf")))
    assert trained.summary.weights_learned
    assert trained.model.weights["score_tfidf"] == pytest.approx(0.25)


def test_publishing_stores_the_model_and_notes_it_without_making_it_live(world, trained):
    with world.store.change() as state:
        assert publish(state, trained, "real", 5.0) == "v1"
    with world.store.read() as state:
        assert state.models.entry("v1").summary == trained.summary
        assert [(event.model, event.action) for event in state.models.history()] == [
            ("v1", "trained")
        ]
        assert state.models.live("real") == "default"
