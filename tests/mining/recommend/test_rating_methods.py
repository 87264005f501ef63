import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from benchmarks.simulated_ratings import simulated_ratings
from striver import RatingPredictor, StriverError
from striver.mining.recommend import blending, gibbs, latent_classes
from striver.mining.recommend.baselines import Biases
from striver.mining.recommend.bellkor import BellKor
from striver.mining.recommend.estimators import METHODS
from striver.mining.recommend.neighbours import (
    ItemNeighbours,
    PearsonNeighbours,
    VectorSpaceNeighbours,
)
from striver.mining.recommend.rating_times import drift
from striver.mining.recommend.ratings import UserItems, rmse


def fitted(method, pairs, ratings):
    return method.fit(pairs, ratings, np.random.default_rng(0))


def split(pairs, ratings):
    rest, test = np.split(np.random.default_rng(0).permutation(len(pairs)), [len(pairs) * 4 // 5])
    return pairs.take(rest), ratings[rest], pairs.take(test), ratings[test]


def rows(pairs):
    return np.column_stack([pairs.users, pairs.items, pairs.days * 86_400])


@pytest.fixture(scope="module")
def films():
    return split(*simulated_ratings(150, 200, 8000))


@pytest.mark.parametrize("method", METHODS)
def test_each_method_beats_the_mean_and_guesses_for_strangers(method, films):
    train, ratings, test, truth = films
    model = RatingPredictor(method).fit(rows(train), ratings)
    predicted = model.predict(rows(test))
    assert rmse(predicted, truth) < 0.95 * truth.std()
    assert 1 <= predicted.min() < predicted.max() <= 5
    biases = fitted(Biases(), train, ratings)
    best, worst = biases.items_.argmax(), biases.items_.argmin()
    kind, harsh = biases.users_.argmax(), biases.users_.argmin()
    asked = [("new", best), ("new", worst), (kind, "new"), (harsh, "new"), ("new", "new")]
    guesses = model.predict(asked)
    assert guesses[0] > guesses[4] > guesses[1]
    assert guesses[2] > guesses[4] > guesses[3]


def test_factors_beat_biases_and_the_blend_keeps_up(films):
    train, ratings, test, truth = films
    biases, factors, blend = (
        rmse(fitted(METHODS[name](), train, ratings).predict(test), truth)
        for name in ("biases", "bellkor", "blend")
    )
    assert blend < factors + 0.003 < biases - 0.015


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [1, 2, 12])
def test_a_few_equal_ratings_are_predicted_back(method, count):
    X = [(n % 3, n, 1e9 if n == 1 else np.nan) for n in range(count)]
    assert RatingPredictor(method).fit(X, [4] * count).predict([*X, (7, 7, 0)]) == pytest.approx(4)


@pytest.mark.parametrize("method", ["blend", "bellkor", "aspect"])
def test_neither_the_scale_nor_the_order_of_rows_matters(method, films):
    X, y = rows(films[0])[:600], films[1][:600]
    usual = RatingPredictor(method).fit(X, y).predict(X)
    other = RatingPredictor(method).fit(X[::-1], 1000 * y[::-1] - 7000).predict(X)
    assert rmse((other + 7000) / 1000, usual) < 0.01


def test_neighbours_on_a_worked_example():
    # User 0 has rated 2 and 4. User 1 agrees and then rates 1 over his mean; user 2 does not.
    table = {0: [2, 4], 1: [1, 5, 4.5], 2: [5, 2, 2]}
    cells = [(user, item, it) for user, row in table.items() for item, it in enumerate(row)]
    users, items, ratings = map(np.array, zip(*cells, strict=True))
    train = UserItems(users, items, None, (3, 3))
    asked = UserItems(np.array([0]), np.array([2]), None, (3, 3))
    correlations = (2.5 + 1.5) / np.sqrt(2 * 8.5), (-2 - 1) / np.sqrt(2 * 5)
    cosines = 22 / np.sqrt(20 * 26), 18 / np.sqrt(20 * 29)
    for method, (one, two) in ((PearsonNeighbours, correlations), (VectorSpaceNeighbours, cosines)):
        expected = 3 + (one * 1 + two * -1) / (abs(one) + abs(two))
        assert fitted(method(), train, ratings).predict(asked) == pytest.approx([expected])


@pytest.mark.parametrize("name", ["biases", "vector-space", "item-neighbours"])
def test_surprise_predicts_the_same(name):
    import surprise

    train, ratings, test, _ = split(*simulated_ratings(40, 30, 700))
    cells = [*zip(train.users.tolist(), train.items.tolist(), ratings, ratings, strict=True)]
    known = surprise.Dataset(surprise.Reader(rating_scale=(1, 5))).construct_trainset(cells)
    options = {"bsl_options": {"reg_u": 4, "reg_i": 4}, "verbose": False}
    by_items = {"name": "pearson_baseline", "user_based": False}
    ours, theirs = {
        "biases": (Biases(), surprise.BaselineOnly(**options)),
        "vector-space": (
            VectorSpaceNeighbours(),
            surprise.KNNWithMeans(k=99, sim_options={"name": "cosine"}, verbose=False),
        ),
        "item-neighbours": (
            ItemNeighbours(damping=0),
            surprise.KNNBaseline(k=99, sim_options=by_items, **options),
        ),
    }[name]
    theirs.fit(known)
    pairs = zip(test.users.tolist(), test.items.tolist(), strict=True)
    expected = [theirs.predict(*pair, clip=False) for pair in pairs]
    voted = [
        at for at, each in enumerate(expected) if each.details.get("actual_k", name == "biases")
    ]
    assert len(voted) > 50
    predicted = fitted(ours, train, ratings).predict(test)[voted]
    assert predicted == pytest.approx([expected[at].est for at in voted], abs=1e-4)


def test_the_e_step_and_the_expected_rating_are_the_papers_sums():
    random = np.random.default_rng(0)
    users, items, joint = random.random((6, 3)), random.random((6, 3)), random.random((2, 3, 3))
    whole = np.einsum("ny,nz,ryz->nryz", users, items, joint)
    posterior = whole[:, 0] / whole[:, 0].sum(axis=(1, 2), keepdims=True)
    for found, axis in zip(
        latent_classes.posteriors(users, items, joint[0]), (2, 1, 0), strict=True
    ):
        assert found == pytest.approx(posterior.sum(axis=axis))
    by_level = whole.sum(axis=(2, 3))
    expected = latent_classes.expected_rating(users, items, joint, np.array([1.0, 5.0]))
    assert expected == pytest.approx(by_level @ [1, 5] / by_level.sum(axis=1))


@pytest.mark.parametrize("method", [latent_classes.AspectModel, latent_classes.FlexibleMixture])
def test_em_without_smoothing_raises_the_likelihood(method, films):
    pairs, ratings = films[:2]
    likelihoods = []
    for rounds in range(1, 6):
        model = method(rounds=rounds)
        model.smoothing = 0
        fitted(model, pairs, ratings)
        assert model.joint_.sum() == pytest.approx(1, abs=1e-4)
        parts = model.users_[pairs.users], model.items_[pairs.items]
        each = np.einsum("ny,nz,nyz->n", *parts, model.joint_[ratings.astype(int) - 1])
        likelihoods.append(np.log(each, dtype=float).sum())
    assert (np.diff(likelihoods) > 0).all()


def test_a_fine_scale_gets_few_levels():
    ratings = np.random.default_rng(0).normal(size=1000)
    levels, places = latent_classes.rating_levels(ratings)
    assert len(levels) == 21
    assert rmse(levels[places], ratings) < 0.2


def test_an_effect_is_drawn_from_its_posterior():
    inputs, targets = np.array([1, 2, 1], np.float32), np.array([3.0, 4, -2])
    chain = gibbs.Chain(targets, np.random.default_rng(0))
    effect, draws = gibbs.Effect(np.array([0, 0, 1]), 2, penalty=3), []
    for _ in range(2000):
        effect.draw(inputs, chain)
        draws.append(effect.values)
    assert effect.expected == pytest.approx([11 / 8, -2 / 4], abs=1e-3)
    assert np.var(draws, axis=0) == pytest.approx([1 / 8, 1 / 4], rel=0.1)
    assert chain.residuals == pytest.approx(targets - inputs * effect.values[[0, 0, 1]], abs=1e-3)


def test_the_penalty_that_made_the_data_is_found():
    random = np.random.default_rng(0)
    observed = random.normal(0, 1 / 5, 20_000) + random.normal(0, 1 / 4, 20_000)
    penalty = 1
    for _ in range(20):
        penalty = gibbs.evidence_penalty(np.full(20_000, 16), 16 * observed, penalty, usual=1e3)
    assert penalty == pytest.approx(25, rel=0.08)


def test_bellkor_follows_drift_and_a_days_mood():
    assert drift(np.array([68.0, 100, 132]), 100) == pytest.approx([-4, 0, 4])
    random = np.random.default_rng(0)
    users, items = np.divmod(np.arange(4000), 80)
    days = random.integers(0, 400, 4000).astype(float)
    drifting = random.normal(size=50)[users] * drift(days, 200) / 8
    moody = random.normal(size=(50, 8))[users, days.astype(int) // 50]
    for times, signal in ((days, drifting), (days // 50, moody)):
        pairs = UserItems(users, items, times, (50, 80))
        train, ratings, test, truth = split(pairs, signal + random.normal(0, 0.2, 4000))
        assert rmse(fitted(BellKor(), train, ratings).predict(test), truth) < 0.5 * truth.std()


def test_what_a_user_rated_tells_of_the_taste():
    """Fans and foes of item 0 differ in what else they rate, but not in how they rate it."""
    random = np.random.default_rng(0)
    is_fan = np.arange(300) % 2
    users = np.arange(300).repeat(4)
    items = np.column_stack([0 * is_fan, *(1 + 3 * is_fan + n for n in range(3))]).ravel()
    ratings = np.where(items == 0, 1 + 4 * is_fan[users], 3) + random.normal(0, 0.3, 1200)
    pairs, asked = UserItems(users, items, None, (300, 7)), (items == 0) & (users < 20)
    model = fitted(BellKor(), pairs.take(~asked), ratings[~asked])
    assert rmse(model.predict(pairs.take(asked)), ratings[asked]) < 1


def test_blend_weights_trust_the_first_method_until_shown_otherwise():
    predictions = np.random.default_rng(0).normal(size=(50_000, 3))
    ratings = predictions @ [0.2, 0.5, 0.3]
    assert blending.blend_weights(predictions, ratings) == pytest.approx([0.2, 0.5, 0.3], abs=0.01)
    firsts = [blending.blend_weights(predictions[:n], ratings[:n])[0] for n in (5, 50, 500)]
    assert 1 > firsts[0] > firsts[1] > firsts[2] > 0.2


@pytest.mark.parametrize("timed", [True, False])
def test_a_large_files_blend_has_trees_and_spares_the_costly_methods(timed, films, monkeypatch):
    for name, value in {"_MAX_COMPARISONS": 1, "_HELD_OUT": 600, "_NEGLIGIBLE_SHARE": 0.1}.items():
        monkeypatch.setattr(blending, name, value)
    monkeypatch.setattr(blending, "_RATINGS_PER_TREE", 20)
    train, ratings, test, truth = films
    model = RatingPredictor().fit(rows(train)[:, : 2 + timed], ratings)
    assert list(model.model_.weights_) == ["bellkor", "biases", "aspect", "flexible-mixture"]
    for asked in (rows(test), rows(test)[:, :2]):
        assert rmse(model.predict(asked), truth) < 0.9 * truth.std()


def test_the_later_of_two_ratings_counts():
    model = RatingPredictor("biases")
    assert model.fit([("a", "x", 9), ("a", "x", 5)], [1, 2]).scale_ == (1, 1)
    assert model.fit([("a", "x"), ("a", "x")], [1, 2]).scale_ == (2, 2)
    assert model.n_repeats_ == 1


def test_scikit_learn_takes_it(films):
    model = clone(RatingPredictor("biases"))
    assert cross_val_score(model, rows(films[0]), films[1], cv=2).min() > 0.1
    with pytest.raises(NotFittedError):
        model.predict([(1, 2)])


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([], [], "no ratings"),
        ([(1, 2)], None, "no ratings"),
        ([1, 2], [1, 2], "Each row"),
        ([(1, None)], [1], "without its user or its item"),
        ([(1, 2, "May")], [1], "must be numbers"),
        ([(1, 2)], [np.nan], "a number"),
        ([(1, 2)], [1, 2], "each row"),
    ],
)
def test_wrong_arrays_are_refused(X, y, cause):
    with pytest.raises(StriverError, match=cause):
        RatingPredictor().fit(X, y)
