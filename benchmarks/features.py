"""The untrained default on the judged collections: what each part adds, and what it costs.

    python -m benchmarks.features [--split train] [--semantic] [--svm] [SET...]
    python -m benchmarks.features --cost

Indexes are kept in the scratch folder, since embedding takes minutes.
"""

import argparse
import time
import timeit
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from benchmarks.common import SCRATCH, public_data
from benchmarks.gcide import gcide_documents, sample_queries, striver_index
from striver.evaluation.judgments import read_qrels, read_queries
from striver.evaluation.metrics import ndcg
from striver.indexing.local_index import LocalIndex
from striver.indexing.reader import IndexReader
from striver.ingest.pipeline import update
from striver.ltr.svm import RankingSVM
from striver.ranking.defaults import default_model
from striver.ranking.features import Features
from striver.ranking.model import Model
from striver.ranking.rankers import BackendOrder, Ranker, ReciprocalRankFusion, Toprank, rank
from striver.retrieval.backends import DEFAULT_BACKENDS
from striver.retrieval.scorers import divergence
from striver.retrieval.smoothing import neighbour_support
from striver.settings import Settings
from tests.support import features_of, gather, matches_of

SETS = ("scifact", "cranfield", "cisi", "cacm")
LEFT_OUT = ("neighbour_support", "score_title", "document_length", "score_semantic")
FITTED_QUERIES = 100


class Case(NamedTuple):
    features: Features
    grades: np.ndarray
    judged: list[int]


def indexed(name: str, settings: Settings) -> IndexReader:
    local_index = LocalIndex(
        SCRATCH / ("semantic" if settings.semantic else "lexical") / name / "index", settings
    )
    if not local_index.collections():
        with local_index.writer("documents") as writer:
            update(writer, [str(public_data(f"search/{name}/corpus.jsonl.gz"))])
    return local_index.reader()


def cases(name: str, split: str, settings: Settings) -> list[Case]:
    reader, folder = indexed(name, settings), public_data(f"search/{name}")
    queries, made = read_queries(folder / "queries.jsonl"), []
    for query, judged in read_qrels(folder / f"qrels/{split}.tsv").items():
        found = gather(reader, queries[query], backends=settings.backends, plain=True)
        grades = np.array([judged.get(each, 0) for each in found.ids(found.keys)])
        made.append(Case(features_of(found), grades, list(judged.values())))
    return made


def quality(ranker: Ranker, judged: list[Case]) -> float:
    lists = ((case.grades[rank(ranker, "", case.features).rows], case.judged) for case in judged)
    return float(np.mean([ndcg(ranked, grades, 10) for ranked, grades in lists]))


def fitted(sets: list[list[Case]]) -> Model:
    """A Ranking SVM on the judges' grades, in which each collection counts the same."""
    names, rows, better, worse, weights = sets[0][0].features.names, [], [], [], []
    start = 0
    for judged in (each[:FITTED_QUERIES] for each in sets):
        for case in judged:
            high, low = np.nonzero(case.grades[:, None] > case.grades)
            rows.append(case.features.aligned(names))
            better.append(start + high)
            worse.append(start + low)
            weights.append(np.ones(len(high)) / max(len(high), 1) / len(judged))
            start += len(case.grades)
    svm = RankingSVM(C=10, tol=1e-3)
    svm.fit_pairs(*map(np.concatenate, (rows, better, worse, weights)))
    return Model(dict(zip(names, svm.coef_.tolist(), strict=True)))


def rankers(settings: Settings) -> Mapping[str, Ranker]:
    default = default_model(settings.backends, {})
    singles = [name for name in ("bm25", "divergence", "semantic") if name in settings.backends]
    others = tuple(name for name in settings.backends if name != "divergence")
    return {
        **{name: BackendOrder(name) for name in singles},
        "toprank": Toprank(),
        "rrf": ReciprocalRankFusion({}),
        "default": default,
        "  without score_divergence": default_model(others, {}),
        **{
            f"  without {name}": Model({**default.weights, name: 0.0})
            for name in LEFT_OUT
            if name in default.weights
        },
    }


def print_row(label: str, values: list[float]) -> None:
    print(f"{label:<30}", *(f"{value:9.3f}" for value in (*values, np.mean(values))), flush=True)


def print_cost() -> None:
    documents = gcide_documents(30_000)
    reader = striver_index(SCRATCH / "lexical" / "gcide" / "index", documents).reader()
    queries = sample_queries(documents, 400)
    searches = [matches_of(reader, text) for text in queries]
    leaders = [np.sort(search.docs[search.leaders]) for search in searches]
    jobs = {
        "all candidates and features": lambda: [
            gather(reader, text, backends=DEFAULT_BACKENDS).signals() for text in queries
        ],
        "  of which divergence": lambda: list(map(divergence, searches)),
        "  of which neighbour_support": lambda: list(map(neighbour_support, searches, leaders)),
    }
    for label, job in jobs.items():
        seconds = min(timeit.repeat(job, timer=time.process_time, repeat=3, number=1))
        print(f"{label:<30}{1000 * seconds / len(queries):6.2f} ms of CPU a query")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--split", choices=("train", "test"), default="test")
    parser.add_argument("--semantic", action="store_true")
    parser.add_argument("--svm", action="store_true", help="also fit to the other sets' `train`")
    parser.add_argument("--cost", action="store_true", help="time 30,000 entries of GCIDE")
    arguments = parser.parse_args()
    if arguments.cost:
        print_cost()
        return
    settings = Settings(semantic=arguments.semantic)
    sets = {name: cases(name, arguments.split, settings) for name in arguments.sets}
    print(f"{'nDCG@10 on ' + arguments.split:<30}", *(f"{name:>9}" for name in (*sets, "mean")))
    for label, ranker in rankers(settings).items():
        print_row(label, [quality(ranker, judged) for judged in sets.values()])
    if arguments.svm:
        train = {name: cases(name, "train", settings) for name in SETS}
        models = {name: fitted([train[each] for each in SETS if each != name]) for name in sets}
        print_row("Ranking SVM of the other sets", [quality(models[n], sets[n]) for n in sets])


if __name__ == "__main__":
    main()
