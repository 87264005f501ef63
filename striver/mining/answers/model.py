"""Ranks a question's candidates, and says how likely the best one is to be right."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import orjson

from striver.core.records import Floats
from striver.mining.answers.candidates import AnswerCandidate
from striver.mining.answers.features import FEATURES, REFERS_BACK
from striver.mining.answers.kinds import QuestionKind as Kind
from striver.mining.answers.phrases import tells_where
from striver.mining.answers.pool import AnswerPool, Embed
from striver.mining.answers.quotes import LONGEST_ANSWER

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
CONFIDENT = 0.65
"""The least chance of being right with which an answer is shown."""
SHORTLIST = 5
"""The most candidates that a site embeds."""

_TELLING = (
    *("coverage", "heading_gain", "previous_gain", "trail_gain", "passage_gain"),
    *("worst_gap", "term_pairs", "support", "document_rank", "passage_merit"),
    *("opens_topic", "heading_pairs", "heading_precision", "same_question"),
    *("names_subject", "names_code", "names_only", "says_little", "points_elsewhere"),
    *("in_release_notes", "is_reversed", "lacks_literal", "lacks_lead", "has_default"),
    *("spells_out", "defines", "defined_term", "in_glossary", "is_subject", "shows_how"),
    *("lead_precision", "lacks_half"),
)
_OF_CHOICE = (
    *("bias", "score", "margin", "share", "unknown_share", "few_terms", "in_section"),
    *("site_size", "lacks_phrase", "lacks_default", "lacks_definition", "is_fragment"),
    *("wants_manner", "wants_definition", "not_english", "lacks_place"),
)
_TELLING_COLUMNS = [FEATURES.index(name) for name in _TELLING]
_PHRASE_COLUMNS = [FEATURES.index(f"has_{name}") for name in ("number", "date", "default")]
_DEFINING_COLUMNS = [FEATURES.index(name) for name in ("is_subject", "in_glossary")]
_FRAGMENT_COLUMNS = [FEATURES.index(name) for name in ("unfinished", "says_little")]
_SIZES = 2, 4  # Powers of ten. Among more passages, more match by chance.
_SAME_QUESTION, _ALIKE = FEATURES.index("same_question"), 0.3
_NEIGHBOUR_MARGIN = 1.5
_CONTENDING_MARGIN, _HOPELESS = 1.0, 0.2
_SHORT_ANSWER = 60  # Characters.


class AnswerChoice(NamedTuple):
    """A pool's `best` candidate, quoted with its neighbours from `first` to `last`."""

    best: int
    first: int
    last: int
    evidence: Floats
    confidence: float

    def quoted(self, pool: AnswerPool) -> AnswerCandidate:
        """The best one, widened to its neighbours."""
        first, best, last = (pool.candidates[at] for at in (self.first, self.best, self.last))
        is_cut = first.quote.is_cut or last.quote.is_cut or last.text.endswith(":")
        return best._replace(quote=replace(last.quote, start=first.quote.start, is_cut=is_cut))


@dataclass(frozen=True, slots=True)
class AnswerModel:
    """A Ranking SVM over the candidates, and a logistic regression over the evidence for one."""

    ranking: Floats
    confidence: Floats

    @property
    def is_semantic(self) -> bool:
        return len(self.ranking) > len(FEATURES)

    def scores(self, pool: AnswerPool) -> Floats:
        return pool.rows @ self.ranking

    def choose(self, pool: AnswerPool, best: int | None = None) -> AnswerChoice:
        """The case for one candidate of a pool that has any; by default, for the best."""
        scores = self.scores(pool)
        best = int(scores.argmax()) if best is None else best
        first, last = _with_neighbours(pool, scores, best)
        evidence = _evidence(pool, scores, best, slice(first, last + 1))
        chance = 0.5 + 0.5 * np.tanh(evidence @ self.confidence / 2)
        return AnswerChoice(best, first, last, evidence, float(chance))

    def to_json(self) -> dict[str, dict[str, float]]:
        parts = zip(_names(self.is_semantic).items(), (self.ranking, self.confidence), strict=True)
        return {
            part: dict(zip(names, weights.round(3).tolist(), strict=True))
            for (part, names), weights in parts
        }

    @classmethod
    def from_json(cls, weights: Mapping[str, Mapping[str, float]]) -> Self:
        """Raises KeyError if it lacks a feature."""
        parts = _names("cosine" in weights["ranking"]).items()
        return cls(*(np.array([weights[part][it] for it in names], float) for part, names in parts))

    @classmethod
    def untrained(cls, semantic: bool) -> Self:
        return cls(*(np.zeros(len(names)) for names in _names(semantic).values()))


@cache
def shipped_model(semantic: bool = False) -> AnswerModel:
    weights = orjson.loads(WEIGHTS_FILE.read_bytes())
    return AnswerModel.from_json(weights["semantic" if semantic else "lexical"])


def is_worth_embedding(pool: AnswerPool, lexical: AnswerModel) -> bool:
    """Cosines cost most of an answer's time, and cannot make up for so poor a match of words."""
    return lexical.choose(pool).confidence >= _HOPELESS


def with_embeddings(pool: AnswerPool, embed: Embed, lexical: AnswerModel) -> AnswerPool:
    """The pool with cosines for the best candidate by its words, and the few that come close."""
    scores = lexical.scores(pool)
    best = np.argsort(-scores)[:SHORTLIST]
    return pool.embedded(embed, best[scores[best] >= scores.max() - _CONTENDING_MARGIN].tolist())


def _names(semantic: bool) -> dict[str, tuple[str, ...]]:
    further = ("cosine",) * semantic
    return {"ranking": (*FEATURES, *further), "confidence": (*_OF_CHOICE, *_TELLING, *further)}


def _with_neighbours(pool: AnswerPool, scores: Floats, best: int) -> tuple[int, int]:
    """A sentence of the same paragraph is added if it is nearly as good, or if sense needs it."""
    candidates, own = pool.candidates, pool.candidates[best]
    merits = {at: scores[at] - scores[best] for at in (best - 1, best + 1) if 0 <= at < len(scores)}
    says_little = len(own.text) < _SHORT_ANSWER * (1 + pool.question.is_concept)
    needed = {best - 1: REFERS_BACK.match(own.text), best + 1: says_little}
    first = last = best
    for at in sorted(merits, key=lambda at: (not needed[at], -merits[at])):
        low, high, other = candidates[min(first, at)], candidates[max(last, at)], candidates[at]
        if (
            (needed[at] or merits[at] > -_NEIGHBOUR_MARGIN)
            and (other.passage is own.passage and other.quote.paragraph == own.quote.paragraph)
            and candidates[min(at, best)].quote.form == "sentence"
            and high.quote.end - low.quote.start <= LONGEST_ANSWER
        ):
            first, last = min(first, at), max(last, at)
    return first, _continued(pool, best, first, last)


def _continued(pool: AnswerPool, best: int, first: int, last: int) -> int:
    """Where a quote ends that goes on: to an example, or under the very question as its heading."""
    candidates, start = pool.candidates, pool.candidates[first].quote.start
    is_all_answer = pool.rows[best, _SAME_QUESTION] > _ALIKE
    if not (is_all_answer or pool.question.kind is Kind.MANNER):
        return last
    end = last
    while candidates[end].quote.form == "sentence" and end + 1 < len(candidates):
        after, own = candidates[end + 1], candidates[best]
        is_own = after.passage is own.passage and after.heading == own.heading
        if not is_own or after.quote.end - start > LONGEST_ANSWER:
            break
        end += 1
    return end if is_all_answer or candidates[end].quote.form != "sentence" else last


def _lacks_place(pool: AnswerPool, quoted: slice) -> bool:
    """For "Where is X?", all that is said of X matches, so only a place can show the answer."""
    question = pool.question
    is_bare = question.kind is Kind.PLACE and len(question.terms) == 1
    if not (is_bare and question.language == "english"):
        return False
    return not any(tells_where(question, each.text) for each in pool.candidates[quoted])


def _evidence(pool: AnswerPool, scores: Floats, best: int, quoted: slice) -> Floats:
    question, row, odds = pool.question, pool.rows[best], np.exp(2 * (scores - scores.max()))
    rivals = np.delete(scores, quoted)
    wants_phrase = question.wants_default or question.kind in (Kind.NUMBER, Kind.DATE)
    lacks_phrase = not pool.rows[quoted, _PHRASE_COLUMNS].any()
    of_choice = [
        1,
        scores[best] / 4,
        np.clip(scores[best] - rivals.max(initial=scores[best] - 2), -2, 2) / 2,
        odds[quoted].sum() / odds.sum(),
        pool.unknown_share,
        1 / max(sum(question.terms.values()), 1),
        bool(pool.candidates[best].passage.heading),
        np.interp(np.log10(pool.size + 1), _SIZES, (0, 1)),
        wants_phrase and lacks_phrase,
        question.wants_default and lacks_phrase,
        question.is_concept * (1 - min(pool.rows[quoted, _DEFINING_COLUMNS].max() * 2, 1)),
        lacks_phrase and pool.rows[quoted, _FRAGMENT_COLUMNS].all(),
        question.kind is Kind.MANNER,
        question.kind is Kind.DEFINITION and not question.wants_default,
        question.language != "english",  # Fewer features help, so right answers score less.
        _lacks_place(pool, quoted),
    ]
    return np.concatenate([of_choice, row[_TELLING_COLUMNS], row[len(FEATURES) :]])
