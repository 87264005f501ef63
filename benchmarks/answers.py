"""Question answering with the shipped weights, on data that they did not learn from.

With `--semantic`, TrecQA is also ranked with embeddings. With `--show`, the manuals' answers are
printed, to be read.
"""

import sys
import time
from collections.abc import Callable

import numpy as np

from benchmarks.answer_data import JudgedQuestion, manuals, question_classes, trecqa, xquad_halves
from benchmarks.manual_queries import JUDGED, needs_of
from striver import Site
from striver.indexing.embedding import encoder
from striver.indexing.options import SEMANTIC_MODEL
from striver.mining.answers.kinds import shipped_classifier
from striver.mining.answers.model import shipped_model


def report_classes() -> None:
    classify, questions = shipped_classifier(), zip(*question_classes("test"), strict=True)
    right = [classify(text).coarse == kind.coarse for text, kind in questions]
    print(f"TREC question classes, coarse: {np.mean(right):.3f} of {len(right)}")


def report_trecqa(label: str, case: Callable[[str], str], semantic: bool = False) -> None:
    precisions, reciprocals = [], []
    for pool, labels in trecqa("test", case):
        pool = pool.embedded(encoder(SEMANTIC_MODEL), range(len(labels))) if semantic else pool
        order = np.argsort(-shipped_model(semantic).scores(pool), kind="stable")
        ranks = np.flatnonzero(labels[order]) + 1
        precisions.append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
        reciprocals.append(1 / ranks[0])
    print(f"TrecQA, {label}: MAP {np.mean(precisions):.3f}, MRR {np.mean(reciprocals):.3f}")


def ask(site: Site, questions: list[JudgedQuestion], show: bool = False) -> list[tuple]:
    """For each: whether it is answerable, answered and right; its length; and the CPU time."""
    site.answer(questions[0].text)
    rows = []
    for text, is_right, is_answerable in questions:
        start = time.process_time()
        answer = site.answer(text)
        seconds, quote = time.process_time() - start, answer.text if answer else ""
        right = bool(answer) and is_right([answer.title, *answer.place.breadcrumb][-1], quote)
        rows.append((is_answerable, bool(answer), right, len(quote), seconds))
        if show and answer:
            print(f"{'right' if right else 'WRONG'}: {text}\n{answer.link}\n{quote}\n")
    return rows


def report(label: str, rows: list[tuple]) -> None:
    answerable, shown, right, lengths, seconds = map(np.array, zip(*rows, strict=True))
    median, slow = 1000 * np.quantile(seconds, [0.5, 0.95])
    print(
        f"{label}: {right.sum()} of {shown.sum()} shown are right ({right[shown].mean():.3f}); "
        f"{right[answerable].mean():.3f} of {answerable.sum()} answerable get a right answer; "
        f"{shown[~answerable].sum()} of {(~answerable).sum()} others get one; "
        f"{lengths[shown].mean():.0f} characters; {median:.1f} ms, 95th percentile {slow:.1f}"
    )


def main() -> None:
    report_classes()
    report_trecqa("as it is", str)
    report_trecqa("in lower case", str.lower)
    if "--semantic" in sys.argv:
        report_trecqa("with embeddings", str, semantic=True)
    for language in ("english", "german"):
        halves = xquad_halves("report", language)
        report(f"XQuAD, {language}", [row for half in halves for row in ask(*half)])
    together = []
    for name, site, questions in manuals("report"):
        report(name, rows := ask(site, questions, "--show" in sys.argv))
        together += rows
        if name in JUDGED:
            boxes = [site.answer(need.query) is not None for need in needs_of(name)]
            print(f"  {sum(boxes)} of its {len(boxes)} keyword queries get an answer")
    report("The manuals together", together)


if __name__ == "__main__":
    main()
