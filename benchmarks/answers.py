"""Question answering with the shipped weights, on data that they did not learn from.

With `--semantic`, TrecQA and XQuAD are also answered with embeddings. With `--show`, the manuals'
answers are printed, to be read.
"""

import sys
import time

import numpy as np

from benchmarks.answer_data import (
    JudgedQuestion,
    manuals,
    question_classes,
    trecqa,
    wikipedia_sentences,
    xquad_halves,
)
from benchmarks.manual_queries import JUDGED, needs_of
from striver import Site
from striver.indexing.embedding import encoder
from striver.indexing.options import SEMANTIC_MODEL
from striver.mining.answers.features import FEATURES
from striver.mining.answers.kinds import shipped_classifier
from striver.mining.answers.model import shipped_model
from striver.mining.answers.pool import AnswerPool


def report_classes() -> None:
    classify, questions = shipped_classifier(), zip(*question_classes("test"), strict=True)
    right = [classify(text).coarse == kind.coarse for text, kind in questions]
    print(f"TREC question classes, coarse: {np.mean(right):.3f} of {len(right)}")


def report_ranking(label: str, lists: list[tuple[AnswerPool, np.ndarray]]) -> None:
    """Beside the model, the share of the question's words, by IDF, that a sentence has."""
    model, figures = shipped_model(lists[0][0].is_embedded), []
    for scores in (model.scores, lambda pool: pool.rows[:, FEATURES.index("coverage")]):
        orders = (labels[np.argsort(-scores(pool), kind="stable")] for pool, labels in lists)
        ranks = [np.flatnonzero(each) + 1 for each in orders]
        precision = np.mean([np.mean(np.arange(1, len(each) + 1) / each) for each in ranks])
        figures.append(f"MAP {precision:.3f}, MRR {np.mean([1 / it[0] for it in ranks]):.3f}")
    print(f"{label}, {len(lists)} questions: {figures[0]}; by words alone {figures[1]}")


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
    report_ranking("TrecQA", lists := trecqa("test"))
    report_ranking("TrecQA in lower case", trecqa("test", str.lower))
    if "--semantic" in sys.argv:
        embed = encoder(SEMANTIC_MODEL)
        embedded = [(pool.embedded(embed, range(len(y))), y) for pool, y in lists]
        report_ranking("TrecQA with embeddings", embedded)
    report_ranking("Wikipedia sentences in lower case", wikipedia_sentences())
    for language in ("english", "german"):
        halves = xquad_halves("report", language)
        report(f"XQuAD, {language}", [row for half in halves for row in ask(*half)])
    if "--semantic" in sys.argv:
        halves = xquad_halves("report", semantic=SEMANTIC_MODEL)
        report("XQuAD, a semantic site", [row for half in halves for row in ask(*half)])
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
