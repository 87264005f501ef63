"""The judged questions from which the answer weights are made, and on which they are measured.

XQuAD's first 120 paragraphs are for fitting and the others for reporting; no article has both.
"""

import gzip
import random
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from benchmarks.common import SCRATCH, public_data
from benchmarks.manuals import index_manuals
from striver import Site
from striver.mining.answers.kinds import QuestionKind
from striver.mining.answers.pool import AnswerPool
from striver.mining.answers.quotes import quotes_in
from striver.mining.answers.sentence_lists import sentence_pools
from striver.settings import starter_settings

FOLDER = SCRATCH / "answers"
_FITTED_PARAGRAPHS = 120


class JudgedQuestion(NamedTuple):
    text: str
    is_right: Callable[[str, str], bool]
    """Given an answer's heading and its text."""
    is_answerable: bool


def read_lines(part: str) -> list[dict]:
    data = public_data(part).read_bytes()
    return list(
        map(orjson.loads, (gzip.decompress(data) if part[-3:] == ".gz" else data).splitlines())
    )


def question_classes(part: str) -> tuple[list[str], list[QuestionKind]]:
    rows = read_lines(f"questions/trec-qc/{part}.jsonl.gz")
    return [row["text"] for row in rows], [QuestionKind.of(row["fine"]) for row in rows]


def trecqa(part: str, case: Callable[[str], str] = str) -> list[tuple[AnswerPool, np.ndarray]]:
    """Each pool, and whether each of its sentences is right."""
    rows = read_lines(f"questions/trecqa/{part}.jsonl.gz")
    lists = [(case(it["question"]), [case(c["text"]) for c in it["candidates"]]) for it in rows]
    labels = [np.array([each["correct"] for each in row["candidates"]]) for row in rows]
    return list(zip(sentence_pools(lists), labels, strict=True))


def wikipedia_sentences() -> list[tuple[AnswerPool, np.ndarray]]:
    """The same for XQuAD's reported questions, each with its paragraph's shuffled sentences.

    All is in lower case.
    """
    paragraphs, lists, labels, rng = _paragraphs(), [], [], random.Random(0)
    for row in read_lines("questions/xquad-en.jsonl.gz"):
        text = paragraphs[row["document"]]
        sentences = [text[each.start : each.end] for each in quotes_in(text, "english")]
        rng.shuffle(sentences)
        right = np.array([row["answer"] in each for each in sentences])
        if int(row["document"]) > _FITTED_PARAGRAPHS and right.any() and not right.all():
            lists.append((row["question"].lower(), [each.lower() for each in sentences]))
            labels.append(right)
    return list(zip(sentence_pools(lists), labels, strict=True))


def xquad_halves(
    part: str, language: str = "english", semantic: str | None = None
) -> Iterator[tuple[Site, list[JudgedQuestion]]]:
    """Two sites, each with the half of the paragraphs that the other lacks.

    German has no marked answers. There a quote is right if it has the English answer, or stands
    as far into the translated paragraph as that does in the original.
    """
    folder = "search/xquad-en" if language == "english" else "search/xquad-de"
    paragraphs = read_lines(f"{folder}/corpus.jsonl.gz")
    random.Random(0).shuffle(paragraphs)
    rows = read_lines("questions/xquad-en.jsonl.gz")
    asked = [each["text"] for each in read_lines(f"{folder}/queries.jsonl")]
    originals = _paragraphs()
    for half in (paragraphs[::2], paragraphs[1::2]):
        texts = {each["_id"]: each["text"] for each in half}
        shutil.rmtree(FOLDER / "xquad", ignore_errors=True)
        with Site.create(FOLDER / "xquad", starter_settings(language, semantic)) as site:
            site.put_documents(half)
            questions = []
            for text, row in zip(asked, rows, strict=True):
                if (int(row["document"]) <= _FITTED_PARAGRAPHS) == (part == "fit"):
                    source, answer = texts.get(row["document"], ""), row["answer"]
                    original = originals[row["document"]]
                    at = (original.index(answer) + len(answer) / 2) / len(original)
                    is_right = _quotes(source, answer, None if language == "english" else at)
                    questions.append(JudgedQuestion(text, is_right, bool(source)))
            yield site, questions


def manuals(part: str) -> Iterator[tuple[str, Site, list[JudgedQuestion]]]:
    """Their sites are kept in the scratch folder."""
    lines = Path(__file__).with_name("answer_questions.tsv").read_text().splitlines()
    rows = [[*line.split("\t"), ""][:4] for line in lines if not line.startswith("#")]
    for name in dict.fromkeys(manual for manual, own, _, _ in rows if own == part):
        if not (FOLDER / name).exists():
            index_manuals(FOLDER / name, [name])
        chosen = [row[2:] for row in rows if row[:2] == [name, part]]
        with Site.open(FOLDER / name) as site:
            yield name, site, [JudgedQuestion(q, _matches(it), bool(it)) for q, it in chosen]


def _paragraphs() -> dict[str, str]:
    return {each["_id"]: each["text"] for each in read_lines("search/xquad-en/corpus.jsonl.gz")}


def _quotes(source: str, answer: str, at: float | None) -> Callable[[str, str], bool]:
    def is_right(_: str, text: str) -> bool:
        if (start := source.find(text)) < 0:
            return False
        return answer in text or (at is not None and 0 <= at * len(source) - start <= len(text))

    return is_right


def _matches(pattern: str) -> Callable[[str, str], bool]:
    return lambda heading, text: bool(
        pattern and re.search(pattern, " ".join(f"{heading} | {text}".split()))
    )
