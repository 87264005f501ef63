"""Training a categoriser, from a file of examples or from a site's labels."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.core.keys import stable_number
from striver.core.records import Floats
from striver.mining.classify.categoriser import Categoriser
from striver.mining.classify.classifiers import (
    CLASSIFIERS,
    DEFAULT_CLASSIFIER,
    Classifier,
    contrast,
)
from striver.mining.classify.quality import label_matrix
from striver.mining.classify.thresholds import fit_thresholds
from striver.mining.classify.vectoriser import Vectoriser
from striver.mining.excerpts import OPENING, Excerpts, abridged, read
from striver.mining.matrices import Flags, Matrix
from striver.mining.stop_words import is_name, stop_word_mask

FULL_REACH = 20_000
"""How many characters of each text are read where no visitor is waiting."""

MAX_CATEGORIES = 1000
SITE_CATEGORIES = 100
SITE_EXAMPLES = 10_000
MIN_EXAMPLES = 3
HOW_TO_LABEL = (
    f"To sort results into categories, give at least two categories {MIN_EXAMPLES} documents each:"
    " add a `categories` field to the documents, index folders or URL sections as categories, or"
    " correct a result's category from the search page. Then run `striver retrain`."
)

_FOLDS, _SMALL_SET_FOLDS, _SMALL_SET = 3, 10, 1000
_TELLING_WORDS = 8
_FAVOURED_EXAMPLES = 30
_ROWS_AT_ONCE = 500


def train(
    documents: Sequence[Document],
    *,
    language: str = "english",
    method: str = DEFAULT_CLASSIFIER,
    reach: int = FULL_REACH,
) -> Categoriser:
    """Learn the documents' categories. A document without any is an example of none."""
    categories = tuple(sorted({name for document in documents for name in document.categories}))
    if len({frozenset(document.categories) for document in documents}) < 2:
        raise StriverError(
            "There is nothing to tell apart: no two training documents differ in their categories."
            ' Give them a field such as "categories": ["billing"].'
        )
    if len(categories) > MAX_CATEGORIES:
        raise StriverError(
            f"The training documents have {len(categories):,} categories, and the limit is"
            f" {MAX_CATEGORIES:,}. Merge or remove the rarest."
        )
    excerpts = read(documents, language, reach)
    vectoriser = Vectoriser.fit(excerpts)
    if not vectoriser.terms:
        raise StriverError("The training documents have no words. Give them a title or a text.")
    vectors = vectoriser.vectors(excerpts)
    labels = label_matrix([document.categories for document in documents], categories)
    classifier = CLASSIFIERS[method]
    decision_function = classifier(vectors, labels)
    blank = decision_function(vectoriser.vectors(read([Document("")], language)))[0]
    return Categoriser(
        categories,
        len(documents),
        dict(zip(categories, _telling_words(excerpts, vectoriser, vectors, labels), strict=True)),
        language,
        reach,
        vectoriser,
        decision_function,
        fit_thresholds(_held_out_scores(classifier, vectors, labels), labels, blank),
    )


def train_for_site(
    documents: Iterable[tuple[str, Document]],
    corrections: Mapping[str, Sequence[str]],
    *,
    language: str = "english",
) -> Categoriser | None:
    """Learn from a sample of a site's labelled documents; None if there are too few.

    A correction replaces a document's own categories, and an empty one says that it has none.
    Other documents without categories are unlabelled, and teach nothing.
    """
    sample = [
        document
        for *_, document in heapq.nsmallest(
            SITE_EXAMPLES, _by_priority(documents, corrections), key=lambda entry: entry[:2]
        )
    ]
    sizes = Counter(name for document in sample for name in dict.fromkeys(document.categories))
    learned = {name for name, size in sizes.most_common(SITE_CATEGORIES) if size >= MIN_EXAMPLES}
    sample = [
        replace(document, categories=tuple(learned.intersection(document.categories)))
        for document in sample
    ]
    if len(learned) < 2:
        return None
    try:
        return train(sample, language=language, reach=OPENING)
    except StriverError:  # The labelled documents are all alike, or have no words.
        return None


def _by_priority(
    documents: Iterable[tuple[str, Document]], corrections: Mapping[str, Sequence[str]]
) -> Iterator[tuple[int, int, Document]]:
    """Corrections come first, then each category's first examples so that rare ones survive."""
    seen: Counter[str] = Counter()
    for key, document in documents:
        if key in corrections:
            corrected = replace(abridged(document), categories=tuple(corrections[key]))
            yield 0, stable_number(key), corrected
        elif document.categories:
            seen.update(document.categories)
            rarest = min(seen[name] for name in document.categories)
            yield 1 if rarest <= _FAVOURED_EXAMPLES else 2, stable_number(key), abridged(document)


def _held_out_scores(classifier: Classifier, vectors: Matrix, labels: Flags) -> Floats:
    """Each document's scores from a model that was trained without it."""
    # Dealing documents out in order of their categories spreads each category over the folds.
    dealt = np.lexsort(labels.T)
    scores = np.empty(labels.shape)
    # A small set's models score too low without a third of it, and would set thresholds too low.
    folds = min(_SMALL_SET_FOLDS if len(dealt) <= _SMALL_SET else _FOLDS, len(dealt))
    for fold in range(folds):
        held = dealt[fold::folds]
        rest = np.setdiff1d(dealt, held)
        decision_function = classifier(vectors[rest], labels[rest])
        for rows in np.array_split(held, len(held) // _ROWS_AT_ONCE + 1):
            scores[rows] = decision_function(vectors[rows])
    return scores


def _telling_words(
    excerpts: Excerpts, vectoriser: Vectoriser, vectors: Matrix, labels: Flags
) -> Iterator[list[str]]:
    """For each category, the words that weigh most in it beyond what they weigh elsewhere."""
    terms = np.array([excerpts.numbers[term] for term in vectoriser.terms])
    usable = ~stop_word_mask(excerpts)[terms] & np.array(
        [is_name(term) for term in vectoriser.terms]
    )
    for members in labels.T:
        merits = contrast(vectors, members)[::2] * usable
        best = np.argsort(-merits, kind="stable")[:_TELLING_WORDS]
        yield [excerpts.usual_spelling(term) for term in terms[best[merits[best] > 0]]]
