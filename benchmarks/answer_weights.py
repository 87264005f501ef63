"""Makes the weights that Striver ships for answering, and writes them into the package.

They learn from TREC's question classes and TrecQA (`train` and `dev`), XQuAD's first 120
paragraphs, and the model-labelled `fit` questions on three manuals. It needs the semantic extra.
"""

import gzip
from collections.abc import Callable, Iterator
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
from striver.serving.answer_pools import search_question
from striver.serving.request import SearchRequest

RANKING_COST, CONFIDENCE_COST = 1.5, 1.0
FLOORS = {"introduces": 0.8, "length": 0.2, "defines": 0, "closeness": 0, "passage_gain": 0}
"""These sets seldom ask for an article's opening sentence, and have no captions to pass over."""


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


def fit(lists: list[tuple[AnswerPool, np.ndarray]], sites: list[JudgedPool]) -> AnswerModel:
    untrained = AnswerModel.untrained(semantic=sites[0].pool.is_embedded)
    labelled = [(*each, 1.0) for each in lists]
    labelled += [(it.pool, it.labels(), it.in_ranking) for it in sites if it.in_ranking]
    pairs = [AnswerPairs(pool.rows[y], pool.rows[~y], weight) for pool, y, weight in labelled]
    floor = np.array([FLOORS.get(name, -np.inf) for name in untrained.to_json()["ranking"]])
    ranking = fit_ranking(pairs, untrained.ranking, RANKING_COST, floor)
    choices = [AnswerModel(ranking, untrained.confidence).choose(each.pool) for each in sites]
    is_right = [
        is_right(pool.candidates[choice.best].heading, choice.quoted(pool).text)
        for (pool, is_right, _, _), choice in zip(sites, choices, strict=True)
    ]
    columns = [it.evidence for it in choices], is_right, [it.in_confidence for it in sites]
    arrays = (np.array(each, float) for each in columns)
    return AnswerModel(ranking, fit_confidence(*arrays, untrained.confidence, CONFIDENCE_COST))


def main() -> None:
    classifier = QuestionClassifier.fit(*question_classes("train"))
    KINDS_FILE.write_bytes(gzip.compress(orjson.dumps(classifier.weights), mtime=0))
    lists = trecqa("train") + trecqa("dev")
    lists = [(pool, labels) for pool, labels in lists if labels.any() and not labels.all()]
    sites = [it for each in xquad_halves("fit") for it in site_pools(*each, (0.4, 1), False)]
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
