"""Answers a site's questions, with the weights that its visitors' votes have earned."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import orjson

from striver.core.errors import StoreUnavailable, StriverError
from striver.core.times import DAY
from striver.indexing.embedding import Encoder, local_encoder
from striver.mining.answers import votes
from striver.mining.answers.model import (
    CONFIDENT,
    AnswerModel,
    is_worth_embedding,
    shipped_model,
    with_embeddings,
)
from striver.mining.answers.pool import AnswerPool, Embed
from striver.mining.answers.question_words import is_question
from striver.retrieval.semantic import embed_query
from striver.serving.answers.direct_answer import DirectAnswer, fingerprint
from striver.serving.answers.question_search import QuestionSearch, search_question
from striver.serving.pipeline import Searcher
from striver.serving.request import SearchRequest, Window
from striver.serving.stages import Masked
from striver.settings import Settings
from striver.store.erasing import FROM_VISITORS, erasure_mark, require_mark
from striver.store.interactions import Interaction
from striver.store.store import Store

VOTE_DAYS = 180
FEWEST_NETWORKS = 10
MOST_ANSWERS = 1000
"""Retraining searches again for each answer that it learns from, so it takes no more."""
_ARTEFACT = f"{FROM_VISITORS}answers"


@dataclass(frozen=True, slots=True)
class _Learned:
    """What votes have taught. `until` is the time of the last one that the model knows."""

    withdrawn: frozenset[str] = frozenset()
    model: AnswerModel | None = None
    until: float = 0

    def to_bytes(self) -> bytes:
        weights = self.model and self.model.to_json()
        return orjson.dumps([sorted(self.withdrawn), weights, self.until])

    @classmethod
    def from_bytes(cls, data: bytes | None) -> Self:
        """Nothing if it is damaged, or was made for other features. `retrain` makes it again."""
        with suppress(KeyError, TypeError, ValueError):
            withdrawn, weights, until = orjson.loads(data or b"")
            return cls(frozenset(withdrawn), weights and AnswerModel.from_json(weights), until)
        return cls()

    def model_for(self, pool: AnswerPool) -> AnswerModel:
        fits = self.model and self.model.is_semantic == pool.is_embedded
        return self.model if self.model and fits else shipped_model(pool.is_embedded)


class Answerer:
    """Safe to share between threads."""

    def __init__(self, settings: Settings, store: Store, searcher: Searcher) -> None:
        self._settings = settings
        self._store = store
        self._searcher = searcher
        self._known = -1, _Learned()
        """A revision of the store, and what it had."""

    def is_asked(self, search: Masked) -> bool:
        """Whether a search is a question that may get an answer. This takes microseconds."""
        return self._settings.answers and is_question(search.query.topic, self._settings.language)

    def masked(self, request: SearchRequest) -> Masked:
        """The request's words, filters and user, as a search of the local collections alone."""
        plain = replace(request, visitor="", window=Window(), facets=(), typing=False)
        masked = self._searcher.mask(self._searcher.parse(plain))
        return replace(masked, request=replace(plain, local_only=True))

    def answer(self, search: Masked) -> DirectAnswer | None:
        """Of what `masked` gave. None unless it is a question, and one quote is likely right."""
        if not self.is_asked(search):
            return None
        searched, pool = self._pool(search)
        if pool is None:
            return None
        learned = self._learned(search.deployment.revision)
        choice = learned.model_for(pool).choose(pool)
        if choice.confidence < CONFIDENT:
            return None
        answer = DirectAnswer.of(searched, pool, choice)
        return None if answer.fingerprint in learned.withdrawn else answer

    def refresh(self, thorough: bool) -> str | None:
        """Learn from real visitors' votes and clicks."""
        if not (thorough and self._settings.answers):
            return None
        mark, since = erasure_mark(self._store.database), time.time() - VOTE_DAYS * DAY
        latest: dict[str, Interaction] = {}
        feedback = []
        for each in self._store.interactions.stream("real", votes.FEEDBACK, since=since):
            latest[answer := each.detail["answer"]] = each
            feedback.append(votes.AnswerFeedback(answer, each.kind, each.visitor, each.network))
        before, cast = self._stored(), votes.network_votes(feedback)
        learned, notes = replace(before, withdrawn=frozenset(votes.withdrawn_answers(cast))), []
        if more := len(learned.withdrawn - before.withdrawn):
            notes.append(f"Withdrew {more:,} answer{'s' * (more > 1)} that did not help visitors.")
        until = max((each.time for each in latest.values()), default=0)
        if not cast:
            learned = _Learned()
        elif until > before.until and (model := self._adapted(cast, latest, before)):
            learned = replace(learned, model=model, until=until)
            notes.append("Retrained the answers, which predict visitors' votes better.")
        if learned.to_bytes() != before.to_bytes():
            with self._store.change() as state:
                require_mark(state.curation, mark)
                state.curation.set_artefact(_ARTEFACT, learned.to_bytes())
        return " ".join(notes) or None

    def _adapted(
        self, cast: list[votes.AnswerVote], latest: dict[str, Interaction], before: _Learned
    ) -> AnswerModel | None:
        if votes.distinct_networks(cast) < FEWEST_NETWORKS:
            return None
        from striver.mining.answers.adapting import VotedAnswer, adapt

        # By weight, so that a flood from one network crowds nothing out.
        pools: dict[str, tuple[AnswerPool, int] | None] = {}
        voted = []
        for vote in sorted(
            votes.within_caps(cast), key=lambda it: (-it.weight, -latest[it.answer].time)
        ):
            if vote.answer not in pools and len(pools) < MOST_ANSWERS:
                pools[vote.answer] = self._shown(latest[vote.answer].query, vote.answer)
            if found := pools.get(vote.answer):
                voted.append(VotedAnswer(vote, *found, latest[vote.answer].time > before.until))
        if votes.distinct_networks(each.vote for each in voted) < FEWEST_NETWORKS:
            return None
        pool = voted[0].pool
        return adapt(voted, shipped_model(pool.is_embedded), before.model_for(pool))

    def _shown(self, question: str, answer: str) -> tuple[AnswerPool, int] | None:
        """The question's pool and the answer's place in it, unless the documents have changed."""
        try:
            _, pool = self._pool(self.masked(SearchRequest(question, unrestricted=True)))
        except StoreUnavailable:
            raise
        except StriverError:  # A filter on a field that has gone, say.
            return None
        if pool is None:
            return None
        places = (
            at for at, it in enumerate(pool.candidates) if fingerprint(pool.question, it) == answer
        )
        return next(((pool, at) for at in places), None)

    def _pool(self, search: Masked) -> tuple[QuestionSearch, AnswerPool | None]:
        """Without a pool if nothing can answer."""
        searched = search_question(self._searcher, search)
        pool, semantic = searched.pool(), search.mask.reader.options.semantic
        if not (pool.candidates and pool.question.terms):
            return searched, None
        if not (semantic and (encoder := local_encoder(semantic))):
            return searched, pool
        if not is_worth_embedding(pool, shipped_model()):
            return searched, None
        return searched, with_embeddings(pool, _embedding(encoder), shipped_model())

    def _learned(self, revision: int) -> _Learned:
        """The last known, if the store cannot be read."""
        if revision != self._known[0]:
            with suppress(StoreUnavailable), self._searcher.breaker:
                self._known = revision, self._stored()
        return self._known[1]

    def _stored(self) -> _Learned:
        with self._store.read() as state:
            return _Learned.from_bytes(state.curation.artefact(_ARTEFACT))


@cache
def _embedding(encoder: Encoder) -> Embed:
    """The search has as a rule embedded the question already."""
    return lambda text, is_query: embed_query(encoder, text) if is_query else encoder(text, False)
