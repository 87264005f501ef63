"""The classification methods, by name. To add one, write a `Classifier` and list it below."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from striver.core.arrays import starts_of
from striver.core.records import Floats
from striver.mining.classify.dual_descent import fit_svm
from striver.mining.classify.linear_model import LinearModel
from striver.mining.matrices import Flags, Matrix

DecisionFunction = Callable[[Matrix], Floats]
"""Gives a score for each document and category; the higher, the likelier."""

Classifier = Callable[[Matrix, Flags], DecisionFunction]
"""Learns from vectors, one row a document, and labels, one column a category."""

_MAX_WEIGHTS = 1_000_000
_NEIGHBOURS = 30
_TREE_FEATURES = 500
_CERTAIN = 20.0


def svm(vectors: Matrix, labels: Flags) -> LinearModel:
    """A linear SVM for each category.

    Features are first scaled by a root of their Naive Bayes log ratio, a mild form of
    Wang and Manning's NBSVM (2012), so that telling words are cheaper to give weight to.
    """
    used = vectors.sign().T
    everywhere: Floats = used.sum(axis=1)
    columns, starts = vectors.indices.astype(np.int32), vectors.indptr.astype(np.int64)

    def fit(members: Flags) -> tuple[Floats, float]:
        inside = used @ members + 1
        outside = everywhere - inside + 2
        factors = np.abs(np.log(inside / inside.sum() * outside.sum() / outside)) ** 0.35
        stretched = vectors.data * factors.take(columns)
        length = np.sqrt((stretched**2).sum() / len(members)) or 1
        weights, bias = fit_svm(
            stretched / length, columns, starts, members, width=len(factors), C=0.7, tolerance=0.1
        )
        return weights * factors / length, bias

    return _one_against_rest(vectors, labels, fit, rivalry=0.1)


def logistic(vectors: Matrix, labels: Flags) -> LinearModel:
    """Logistic regression for each category; scores are log odds."""
    from sklearn.linear_model import LogisticRegression

    def fit(members: Flags) -> tuple[Floats, float]:
        model = LogisticRegression(C=30, solver="liblinear", dual=True, tol=0.01, random_state=0)
        model.fit(vectors, members)
        return model.coef_[0], model.intercept_[0]

    return _one_against_rest(vectors, labels, fit)


def bayes(vectors: Matrix, labels: Flags) -> LinearModel:
    """Multinomial Naive Bayes for each category, on weighted words; scores are log odds."""
    from sklearn.naive_bayes import MultinomialNB

    def fit(members: Flags) -> tuple[Floats, float]:
        model = MultinomialNB(alpha=0.01).fit(vectors, members)
        return np.diff(model.feature_log_prob_, axis=0)[0], np.diff(model.class_log_prior_)[0]

    return _one_against_rest(vectors, labels, fit)


def rocchio(vectors: Matrix, labels: Flags) -> LinearModel:
    """The cosine to a prototype: the members' mean less the others', without negative weights."""

    def fit(members: Flags) -> tuple[Floats, float]:
        prototype = np.maximum(contrast(vectors, members), 0)
        return prototype / (np.linalg.norm(prototype) or 1), 0.0

    return _one_against_rest(vectors, labels, fit)


def knn(vectors: Matrix, labels: Flags) -> DecisionFunction:
    """The nearest training documents vote, each by its cosine."""
    examples, voters = vectors.T.tocsr(), min(_NEIGHBOURS, len(labels))

    def scores(unseen: Matrix) -> Floats:
        cosines = (unseen @ examples).toarray()
        nearest = np.argpartition(-cosines, voters - 1, axis=1)[:, :voters]
        # Squaring lets a few close neighbours outvote many far ones.
        votes = np.take_along_axis(cosines, nearest, axis=1) ** 2
        votes /= np.maximum(votes.sum(axis=1, keepdims=True), 1e-12)
        return np.asarray(np.einsum("dn,dnc->dc", votes, labels[nearest]))

    return scores


def tree(vectors: Matrix, labels: Flags) -> DecisionFunction:
    """A decision tree for each category, split by information gain on its best features."""
    from sklearn.tree import DecisionTreeClassifier

    by_column = vectors.tocsc()
    trees = []
    for members in labels.T:
        chosen = np.argsort(-np.abs(contrast(vectors, members)), kind="stable")[:_TREE_FEATURES]
        model = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=3, random_state=0)
        grown: Any = model.fit(by_column[:, chosen], members).tree_
        inside = grown.n_node_samples * (grown.value[:, 0] @ model.classes_)
        # Shrinking towards the base rate ranks a large pure leaf above a small one.
        shares = (inside + members.mean()) / (grown.n_node_samples + 1)
        trees.append((chosen, grown, shares))

    def scores(unseen: Matrix) -> Floats:
        columns = unseen.tocsc().astype(np.float32)
        return np.column_stack(
            [shares[grown.apply(columns[:, chosen].toarray())] for chosen, grown, shares in trees]
        )

    return scores


def contrast(vectors: Matrix, members: Flags) -> Floats:
    """The members' mean vector less that of the other documents."""
    inside = members.sum()
    shares = np.where(members, 1 / max(inside, 1), -1 / max(len(members) - inside, 1))
    return vectors.T @ shares


def _one_against_rest(
    vectors: Matrix,
    labels: Flags,
    fit: Callable[[Flags], tuple[Floats, float]],
    rivalry: float = 0.0,
) -> LinearModel:
    """Fit each category apart, and keep its largest weights so that the model's size is bounded."""
    kept = _MAX_WEIGHTS // labels.shape[1]
    features, values, biases = [], [], []
    for members in labels.T:
        weights: Floats
        if members.all() or not members.any():
            weights, bias = np.zeros(vectors.shape[1]), _CERTAIN if members.any() else -_CERTAIN
        else:
            weights, bias = fit(members)
        if len(weights) > kept:
            weights[np.argpartition(-np.abs(weights), kept)[kept:]] = 0
        features.append(np.flatnonzero(weights).astype(np.int32))
        values.append(weights[features[-1]])
        biases.append(bias)
    starts = starts_of(list(map(len, values))).astype(np.int32)
    cells = np.concatenate(values, dtype=np.float64), np.concatenate(features), starts
    table = csc_array(cells, shape=(vectors.shape[1], len(biases)))
    return LinearModel(table.tocsr(), np.array(biases), rivalry)


DEFAULT_CLASSIFIER = "svm"
CLASSIFIERS: dict[str, Classifier] = {
    "svm": svm,
    "bayes": bayes,
    "rocchio": rocchio,
    "tree": tree,
    "knn": knn,
    "logistic": logistic,
}
