"""What Striver learns from the real clicks of the TREC 2014 Session track, through its commands.

    python -m benchmarks.real_clicks

The score is nDCG@3 with linear gain over each query's judged documents, for the queries that have
a relevant one. Training never sees the grades. The click model was developed with the judgments
of the even queries in view, so the odd ones are the held-out figure.
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.common import public_data
from striver.evaluation.metrics import ndcg

Grades = dict[int, dict[str, int]]


def read_grades() -> Grades:
    grades: Grades = defaultdict(dict)
    for line in public_data("clicks/trec2014-judged-pages.tsv").read_text().splitlines():
        _, query, documents, _, _, judged = line.split("\t")
        for document, grade in zip(json.loads(documents), json.loads(judged), strict=True):
            grades[int(query)][f"{query}-{document}"] = max(grade, 0)
    return {query: its for query, its in grades.items() if any(its.values())}


def rankings(grades: Grades, folder: Path) -> dict[str, dict[int, list[str]]]:
    """Each query's documents, in the untrained order and in the learned one."""
    data = public_data("clicks/trec2014")
    (folder / "queries.tsv").write_text("".join(f"{query}\tzq{query}\n" for query in grades))
    judged = (f"{q} 0 {each} {grade}\n" for q, its in grades.items() for each, grade in its.items())
    (folder / "qrels").write_text("".join(judged))
    evaluate = "evaluate --queries queries.tsv --qrels qrels --runs . --ranker default"
    for command in (
        ["init"],
        ["index", data / "documents.jsonl.gz"],
        ["log", "import", data / "ubi.ndjson.gz"],
        ["train"],
        [*evaluate.split(), "--ranker", "learned"],
    ):
        run = [sys.executable, "-m", "striver", *command]
        subprocess.run(run, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    runs = {name: defaultdict(list) for name in ("default", "learned")}
    for name, run in runs.items():
        for line in (folder / f"{name}.run").read_text().splitlines():
            query, _, document, *_ = line.split()
            run[int(query)].append(document)
    return runs


def scores(grades: Grades, run: dict[int, list[str]]) -> np.ndarray:
    ranked = {q: [its[each] for each in run[q] if each in its] for q, its in grades.items()}
    return np.array([ndcg(ranked[q], list(its.values()), 3) for q, its in grades.items()])


def main() -> None:
    grades = read_grades()
    with tempfile.TemporaryDirectory() as folder:
        runs = rankings(grades, Path(folder))
    logged, learned = (scores(grades, run) for run in runs.values())
    is_odd = np.array(list(grades)) % 2 == 1
    for name, which in (("even", ~is_odd), ("odd", is_odd), ("all", is_odd | True)):
        gains = (learned - logged)[which]
        print(
            f"{name:<4} {len(gains)} queries: as logged {logged[which].mean():.3f}, learned "
            f"{learned[which].mean():.3f}, gain {gains.mean():+.3f} "
            f"± {gains.std(ddof=1) / np.sqrt(len(gains)):.3f}"
        )


if __name__ == "__main__":
    main()
