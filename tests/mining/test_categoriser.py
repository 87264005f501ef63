import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import random_array
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import normalize
from sklearn.tree import DecisionTreeClassifier

from striver.admin.demo_collection import demo_documents
from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.mining.classify import categoriser, classifiers, linear_model, training
from striver.mining.classify.categoriser import Categoriser
from striver.mining.classify.classifiers import CLASSIFIERS
from striver.mining.classify.training import train, train_for_site


def keyed(documents):
    return [(document.id, document) for document in documents]


def mixed(first, second):
    title, text = f"{first.title} {second.title}", f"{first.text} {second.text}"
    return Document(
        first.id + second.id, title, text, categories=first.categories + second.categories
    )


@pytest.fixture
def problem():
    vectors = normalize(random_array((200, 40), density=0.3, format="csr", rng=0))
    dense = vectors.toarray()
    return vectors, np.column_stack((dense[:, 0] > dense[:, 1], dense[:, 2:5].sum(axis=1) > 0.2))


@pytest.mark.parametrize("method", CLASSIFIERS)
def test_each_method_learns(jaguars, method):
    model, unseen = train(jaguars(), method=method), jaguars(seed=1)
    assert model.predict(unseen) == [document.categories for document in unseen]
    assert set(model.telling_words["cats"][:2]) == {"big", "cat"}


def test_a_sites_categoriser_survives_storage(jaguars):
    model, unseen = train_for_site(keyed(jaguars()), {}), jaguars(seed=1)
    stored = Categoriser.from_bytes(model.to_bytes())
    assert stored.predict(unseen) == [document.categories for document in unseen]
    assert np.array_equal(stored.assess(unseen)[0], model.assess(unseen)[0])
    assert stored.telling_words == model.telling_words


def test_a_document_can_have_several_categories_or_none(jaguars):
    def collection(seed):
        single = jaguars(seed=seed)
        nowhere = [Document(f"n{n}", "Recipe", f"almonds and flour {n}") for n in range(12)]
        return [*single, *map(mixed, single[::3], single[1::3]), *nowhere]

    unseen = collection(1)
    assert train(collection(0)).predict(unseen) == [document.categories for document in unseen]


def test_a_document_without_known_words_gets_no_guess(jaguars):
    unknown = [Document("a"), Document("b", text="the 未知 zzz")]
    assert train(jaguars()).predict(unknown) == [(), ()]


def test_a_few_subjects_do_not_claim_a_document_on_another(jaguars):
    recipe = Document("a", "Jaguar cake", "Almonds, flour and sugar for the jaguar cake.")
    assert train(jaguars(3)).predict([recipe]) == [()]


def test_neighbours_vote_as_scikit_learn_does(problem):
    vectors, labels = problem
    peer = KNeighborsRegressor(30, metric="cosine", weights=lambda distance: (1 - distance) ** 2)
    expected = peer.fit(vectors[:150], labels[:150]).predict(vectors[150:])
    ours = classifiers.knn(vectors[:150], labels[:150])(vectors[150:])
    assert ours == pytest.approx(expected)


def test_a_tree_scores_each_leaf_by_its_smoothed_share_of_members(problem):
    vectors, labels = problem
    scores = classifiers.tree(vectors, labels)(vectors)
    for column, members in zip(scores.T, labels.T, strict=True):
        order = np.argsort(-np.abs(classifiers.contrast(vectors, members)), kind="stable")
        peer = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=3, random_state=0)
        leaves = peer.fit(vectors[:, order], members).apply(vectors[:, order])
        inside, sizes = np.bincount(leaves, members)[leaves], np.bincount(leaves)[leaves]
        assert column == pytest.approx((inside + members.mean()) / (sizes + 1))


def test_a_large_model_keeps_its_largest_weights_and_scores_sparsely(problem, monkeypatch):
    vectors, labels = problem
    full = classifiers.svm(vectors, labels)
    monkeypatch.setattr(classifiers, "_MAX_WEIGHTS", 10)
    monkeypatch.setattr(linear_model, "_DENSE_CELLS", 0)
    weights = full.weights.toarray()
    weights[np.abs(weights) < np.sort(np.abs(weights), axis=0)[-5]] = 0
    pruned = classifiers.svm(vectors, labels)
    sums = vectors @ weights + full.bias
    assert pruned(vectors) == pytest.approx(sums - 0.1 * sums[:, ::-1])


def test_a_newer_or_damaged_model_is_refused(jaguars, monkeypatch):
    model = train(jaguars())
    data = model.to_bytes()
    for damaged in (b"", b"junk", data[:-40], data[:200] + bytes(50) + data[250:]):
        with pytest.raises(StriverError, match="damaged"):
            Categoriser.from_bytes(damaged)
    with monkeypatch.context() as later:
        later.setattr(categoriser, "FORMAT", 2)
        newer = model.to_bytes()
    with pytest.raises(StriverError, match="format 2"):
        Categoriser.from_bytes(newer)


def test_serving_panels_does_not_import_scikit_learn(jaguars):
    script = """
import sys
from striver.mining.classify.categoriser import Categoriser
import striver.serving.topics
from striver.core.documents import Document
model = Categoriser.from_bytes(sys.stdin.buffer.read())
print(*model.predict([Document("a", "Big cat", "jungle prey")])[0], "sklearn" in sys.modules)
"""
    data = train_for_site(keyed(jaguars()), {}).to_bytes()
    run = subprocess.run(
        [sys.executable, "-c", script], input=data, capture_output=True, check=True
    )
    assert run.stdout.split() == [b"cats", b"False"]


def test_a_site_with_too_few_labels_gets_no_categoriser(jaguars):
    assert train_for_site([], {}) is None
    assert train_for_site(keyed(jaguars(2)), {}) is None
    assert train_for_site(keyed(jaguars()[::3]), {}) is None
    assert train_for_site(keyed(replace(d, title="", text="") for d in jaguars()), {}) is None
    assert train_for_site(keyed(replace(d, categories=("a", "b")) for d in jaguars()), {}) is None


def test_corrections_replace_labels_and_unlabelled_documents_teach_nothing(jaguars):
    documents = jaguars()
    corrections = {d.id: ["animals"] for d in documents if d.categories == ("cats",)}
    unlabelled = [replace(d, categories=()) for d in jaguars(seed=1)]
    model = train_for_site(keyed(documents + unlabelled), corrections)
    assert (model.categories, model.examples) == (("animals", "cars", "games"), 36)
    assert model.predict(unlabelled[:3]) == [("cars",), ("animals",), ("games",)]


def test_a_sample_keeps_corrections_and_rare_categories(jaguars, monkeypatch):
    monkeypatch.setattr(training, "SITE_EXAMPLES", 120)
    rare = [Document(f"r{n}", "almond cake", categories=("food",)) for n in range(3)]
    corrected = [Document(f"c{n}", "violin music") for n in range(3)]
    pairs = keyed([*jaguars(1000), *rare, *corrected])
    model = train_for_site(iter(pairs), {d.id: ["music"] for d in corrected})
    assert (model.categories, model.examples) == (("cars", "cats", "food", "games", "music"), 120)


def test_the_demo_has_labels_enough_to_predict_the_rest():
    documents = list(demo_documents())
    assert (len(documents), sum(bool(d.categories) for d in documents)) == (5183, 402)
    model = train_for_site(keyed(documents), {})
    assert len(model.categories) == 8
    assert model.predict([Document("a", "Chemotherapy of metastatic breast tumours")]) == [
        ("Cancer",)
    ]
