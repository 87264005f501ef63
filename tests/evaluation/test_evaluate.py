import json
import random

import pytest
import pytrec_eval
from scipy import stats

MEASURES = {"ndcg@10": "ndcg_cut_10", "map": "map", "mrr": "recip_rank", "p@10": "P_10"}


@pytest.fixture
def judged(striver, tmp_path):
    """A site of few words, so that scores tie; the last query finds nothing."""
    rng, words = random.Random(0), ["alpha", "beta", "gamma", "delta", "omega", "sigma"]
    documents = [
        {"id": f"d{n}", "title": rng.choice(words), "text": " ".join(rng.choices(words, k=3))}
        for n in range(60)
    ]
    (tmp_path / "docs.jsonl").write_text("\n".join(map(json.dumps, documents)))
    texts = [*(" ".join(rng.sample(words, 2)) for _ in range(11)), "nothing"]
    (tmp_path / "queries.tsv").write_text("".join(f"q{n}\t{q}\n" for n, q in enumerate(texts)))
    qrels = [f"q{n} 0 d{d} {d % 3}\n" for n in range(12) for d in rng.sample(range(60), 15)]
    (tmp_path / "qrels").write_text("".join(qrels))
    striver("init")
    striver("index", tmp_path / "docs.jsonl")
    return ["evaluate", "--queries", tmp_path / "queries.tsv", "--qrels", tmp_path / "qrels"]


def test_trec_eval_reproduces_every_figure_from_the_run_files(striver, judged, tmp_path):
    result = json.loads(striver(*judged, "--runs", tmp_path / "runs", "--json").stdout)
    qrels = pytrec_eval.parse_qrel((tmp_path / "qrels").read_text().splitlines())
    evaluator = pytrec_eval.RelevanceEvaluator(qrels, set(MEASURES.values()))
    assert {"bm25", "title", "toprank", "rrf", "live"} <= result["rankers"].keys()
    scores = {}
    for name, figures in result["rankers"].items():
        run = pytrec_eval.parse_run((tmp_path / f"runs/{name}.run").read_text().splitlines())
        by_query = evaluator.evaluate(run)
        for ours, theirs in MEASURES.items():
            scores[name, ours] = [by_query.get(query, {theirs: 0})[theirs] for query in qrels]
            assert figures[ours] == pytest.approx(sum(scores[name, ours]) / 12)
    [test] = [c for c in result["comparisons"] if (c["a"], c["metric"]) == ("title", "map")]
    expected = stats.ttest_rel(scores["title", "map"], scores["bm25", "map"]).pvalue
    assert test["uncorrected_p"] == pytest.approx(expected) and test["p"] >= test["uncorrected_p"]
    assert "bm25 found nothing, and so scored 0, on 1 of 12 queries." in result["notes"]


def test_chosen_rankers_and_metrics_are_shown_and_nothing_is_logged(striver, judged):
    shown = striver(*judged, "--ranker", "rrf", "--baseline", "live", "--metric", "P@5").stdout
    header, first, second = (line.split() for line in shown.splitlines()[:3])
    assert (header[1], first[0], second[0], second[-1]) == ("p@5", "rrf", "live", "baseline")
    assert json.loads(striver("status", "--json").stdout)["impressions"] == 0


def test_mistakes_are_named(striver, judged, tmp_path):
    assert "no ranker 'bm'" in striver(*judged, "--ranker", "bm", succeeds=False).output
    assert "striver train" in striver(*judged, "--ranker", "learned", succeeds=False).output
    (tmp_path / "qrels").write_text("q0 0 doc-0 1\n")
    assert "Check the ids" in striver(*judged).stdout


def test_an_id_with_a_space_stays_one_column(striver, judged, tmp_path):
    (tmp_path / "more.jsonl").write_text('{"id": "my notes", "text": "nothing"}')
    striver("index", tmp_path / "more.jsonl")
    striver(*judged, "--ranker", "bm25", "--runs", tmp_path)
    assert (tmp_path / "bm25.run").read_text().endswith("q11 Q0 my%20notes 1 1 bm25\n")
