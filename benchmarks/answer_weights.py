"""Makes the weights that Striver ships for answering, and writes them into the package.

They learn from TREC's question classes and TrecQA (`train` and `dev`), XQuAD's first 120
paragraphs in English and German, and the model-labelled `fit` questions on three manuals.
It needs the semantic extra.
"""

import gzip
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import orjson

from benchmarks.answer_data import JudgedQuestion, manuals, question_classes, trecqa, xquad_halves
from striver import Site
from striver.indexing.embedding import encoder
from striver.indexing.options import SEMANTIC_MODEL
from striver.mining.answers.fitting import AnswerPairs, fit_confidence, fit_ranking
from striver.mining.answers.kinds import KINDS_FILE, QuestionClassifier
from striver.mining.answers.model import WEIGHTS_FILE, AnswerModel, with_embeddings
from striver.mining.answers.pool import AnswerPool
from striver.serving.answers.question_search import search_question
from striver.serving.request import SearchRequest

RANKING_COST, CONFIDENCE_COST = 1.5, 1.0
AGAINST = (
    *("worst_gap", "says_little", "unfinished", "refers_back", "points_elsewhere", "names_only"),
    *("in_release_notes", "lacks_literal", "names_code", "is_reversed", "lacks_lead"),
    *("unknown_share", "few_terms", "site_size", "lacks_phrase", "lacks_default"),
    *("lacks_definition", "is_fragment", "lacks_half", "lacks_place", "outmatched"),
)
EITHER_WAY = ("bias", "has_block", "is_cut", "wants_manner", "wants_definition", "in_section")
"""Every other feature may only speak for a candidate. With so few questions, signs go astray."""
LEAST_IN_RANKING = {
    "introduces": 0.8,
    "length": 0.6,
    "unfinished": 0.3,
    "refers_back": 0.1,
    "names_only": 1.5,
    "points_elsewhere": 1,
    "is_reversed": 1,
    "in_release_notes": 1,
    "names_code": 0.8,
    "outmatched": 1,
}
"""Set by judgment. These sets seldom ask for an article's opening sentence, and have too few of
the captions, titles and pointers that are to be passed over."""
LEAST_IN_CONFIDENCE = {
    "points_elsewhere": 4,
    "is_fragment": 8,
    "lacks_definition": 2,
    "lacks_default": 1.5,
    "lacks_phrase": 1.5,
    "lacks_half": 3,
    "lacks_place": 4,
    "support": -np.inf,
}


class JudgedPool(NamedTuple):
    pool: AnswerPool
    is_right: Callable[[str, str], bool]
    in_ranking: float
    in_confidence: float
    """Like the former, its weight."""

    def labels(self) -> np.ndarray:
        return np.array([self.is_right(it.heading, it.text) for it in self.pool.candidates], bool)


def site_pools(
    site: Site, questions: list[JudgedQuestion], weights: tuple[float, float], near_misses: bool
) -> Iterator[JudgedPool]:
    """A near miss is the same question without the passages that answer it."""
    searcher = site.searcher
    for text, is_right, _ in questions:
        search = search_question(searcher, searcher.mask(searcher.parse(SearchRequest(text))))
        yield (judged := JudgedPool(search.pool(), is_right, *weights))
        labelled = zip(judged.pool.candidates, judged.labels(), strict=True)
        if near_misses and (right := {each.passage for each, label in labelled if label}):
            others = [each for each in search.found if each.passage not in right]
            yield JudgedPool(search._replace(found=others).pool(), is_right, 0, weights[1] / 2)


def limits(names: Collection[str], least: Mapping[str, float]) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's sign, and the least size of its weight."""
    signs = [-1.0 if name in AGAINST else 1.0 for name in names]
    floor = [least.get(name, -np.inf if name in EITHER_WAY else 0.0) for name in names]
    return np.array(signs), np.array(floor)


def fit(lists: list[tuple[AnswerPool, np.ndarray]], sites: list[JudgedPool]) -> AnswerModel:
    untrained = AnswerModel.untrained(semantic=sites[0].pool.is_embedded)
    labelled = [(*each, 1.0) for each in lists]
    labelled += [(it.pool, it.labels(), it.in_ranking) for it in sites if it.in_ranking]
    signs, floor = limits(untrained.to_json()["ranking"], LEAST_IN_RANKING)
    pairs = [AnswerPairs(it.rows[y] * signs, it.rows[~y] * signs, w) for it, y, w in labelled]
    ranking = signs * fit_ranking(pairs, untrained.ranking, RANKING_COST, floor)
    choices = [AnswerModel(ranking, untrained.confidence).choose(each.pool) for each in sites]
    is_right = [
        is_right(pool.candidates[choice.best].heading, choice.quoted(pool).text)
        for (pool, is_right, _, _), choice in zip(sites, choices, strict=True)
    ]
    signs, floor = limits(untrained.to_json()["confidence"], LEAST_IN_CONFIDENCE)
    columns = [it.evidence * signs for it in choices], is_right, [it.in_confidence for it in sites]
    arrays = (np.array(each, float) for each in columns)
    confidence = fit_confidence(*arrays, untrained.confidence, CONFIDENCE_COST, floor)
    return AnswerModel(ranking, signs * confidence)


def main() -> None:
    classifier = QuestionClassifier.fit(*question_classes("train"))
    KINDS_FILE.write_bytes(gzip.compress(orjson.dumps(classifier.weights), mtime=0))
    lists = trecqa("train") + trecqa("dev")
    lists = [(pool, labels) for pool, labels in lists if labels.any() and not labels.all()]
    sites = [it for each in xquad_halves("fit") for it in site_pools(*each, (0.4, 1), False)]
    german = xquad_halves("fit", "german")
    sites += [it for each in german for it in site_pools(*each, (0, 0.5), False)]
    sites += [it for _, *each in manuals("fit") for it in site_pools(*each, (1.5, 4), True)]
    sites = [each for each in sites if each.pool.candidates]
    lexical, embed = fit(lists, sites), cache(encoder(SEMANTIC_MODEL).__call__)
    semantic = fit(
        [(pool.embedded(embed, range(len(labels))), labels) for pool, labels in lists],
        [each._replace(pool=with_embeddings(each.pool, embed, lexical)) for each in sites],
    )
    weights = {"lexical": lexical.to_json(), "semantic": semantic.to_json()}
    WEIGHTS_FILE.write_bytes(orjson.dumps(weights, option=orjson.OPT_INDENT_2) + b"\n")
    print(f"Wrote {KINDS_FILE} and {WEIGHTS_FILE}.")


if __name__ == "__main__":
    main()
