"""From the click log to a model, start to finish."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from striver.errors import StriverError
from striver.learning.clicks.curve import offline_curve
from striver.learning.clicks.examples import Examples
from striver.learning.clicks.fitting import C_VALUES, AnchoredSVM
from striver.learning.clicks.pages import read_pages
from striver.learning.clicks.preferences import read_preferences
from striver.learning.clicks.remembering import remember
from striver.learning.clicks.strategies import DEFAULT_STRATEGY, STRATEGIES
from striver.learning.clicks.study import NothingToLearn, Study, study_log
from striver.learning.learners import DEFAULT_LEARNER, make_learner
from striver.learning.protocol import Learner
from striver.learning.scorers import LinearScorer
from striver.ranking import neighbours
from striver.ranking.features import Features, phi
from striver.ranking.model import Model
from striver.ranking.renaming import as_of_today
from striver.records import Floats, Origin, Snapshot
from striver.settings import Settings
from striver.store.models import Event
from striver.store.store import State, Store

__all__ = ["NothingToLearn", "Trained", "offline_curve", "publish", "train_model"]

MOST_IMPRESSIONS = 1_000_000
STAGES = 4


@dataclass(frozen=True, slots=True)
class Trained:
    """A model that is not stored yet, and what there is to say about it, as plain JSON."""

    model: Model
    summary: dict[str, Any]


def train_model(
    store: Store,
    settings: Settings,
    default: Model,
    origin: Origin,
    *,
    learner: str = DEFAULT_LEARNER,
    strategy: str = DEFAULT_STRATEGY,
    until: int | None = None,
    advance: Callable[[], object] = lambda: None,
) -> Trained:
    """Learn from the log up to the impression numbered `until`. Nothing is stored.

    `advance` is called after each of the `STAGES`. Raises NothingToLearn without usable clicks.
    """
    method = make_learner(learner)
    volume = store.log.volume(origin)
    last = volume.last if until is None else min(until, volume.last)
    study = read_log(store, settings, origin, last)
    advance()
    default_scores = _scores(study, default)
    attraction = study.attraction(default_scores)
    memory = remember(study, attraction)
    examples = _examples(study, default, strategy, default_scores, attraction)
    advance()

    model, c, curve = default, None, {"queries": [], "errors": {}}
    if len(examples.pairs.weights):
        anchor = np.array([default.weights.get(name, 0.0) for name in examples.names])
        svm = AnchoredSVM(examples, anchor)
        if learner != DEFAULT_LEARNER:
            model = _by_other_learner(method, examples)
        elif attraction.informative and (c := svm.choose_c()):
            fit = svm.fit(c)
            model = Model(fit.weights, fit.indicator_weights)
        if learner == DEFAULT_LEARNER:
            curve = offline_curve(svm, c or C_VALUES[0], default_scores)
    advance()

    weights_learned = model is not default
    if weights_learned:
        memory = remember(study, study.attraction(_scores(study, replace(model, memory=memory))))
    propensities = study.examination.by_rank
    model = replace(
        model, memory=memory if attraction.informative else None, propensities=propensities
    )
    advance()
    pages = study.pages
    summary = {
        "origin": origin,
        "learner": learner,
        "strategy": strategy,
        "impressions": len(study.used),
        "clicks": int(np.isin(pages.clicks()[0], study.used).sum()),
        "queries": len(np.unique(pages.queries[study.used])),
        "pairs": len(examples.pairs.weights),
        "C": c,
        "dropped": study.dropped,
        "propensities": list(propensities),
        "last_impression": last,
        "last_time": float(pages.times.max()),
        "weights": dict(model.weights),
        "weights_learned": weights_learned,
        "remembered": len(model.memory.queries) if model.memory else 0,
        "changed": weights_learned or attraction.informative,
        "notes": _notes(attraction.informative, weights_learned),
        "offline_curve": curve,
    }
    return Trained(model, summary)


def publish(state: State, trained: Trained, origin: Origin, now: float) -> str:
    """Store the model as a new version, which is returned. No visitor gets it yet."""
    version = state.models.add(now, origin, trained.summary, trained.model.to_data())
    reason = "on {clicks:,} {origin} clicks in {impressions:,} searches".format(**trained.summary)
    state.models.note(Event(now, origin, version, "trained", reason))
    return version


def read_log(store: Store, settings: Settings, origin: Origin, last: int) -> Study:
    """Weigh and add up the newest impressions, up to the one with this number."""

    def fetch(numbers: Sequence[int]) -> dict[int, Snapshot]:
        return {
            number: as_of_today(impression.snapshot, settings.sources, settings.renamed)
            for number, impression in store.log.fetch(numbers)
            if impression.snapshot
        }

    impressions = store.log.stream(origin, after=max(last - MOST_IMPRESSIONS, 0), until=last)
    return study_log(read_pages(impressions), fetch)


def _lists(study: Study) -> Iterator[tuple[str, Features]]:
    for query, snapshot in zip(study.lists.queries.tolist(), study.lists.snapshots, strict=True):
        yield study.pages.query_keys[query], phi(snapshot)


def _scores(study: Study, model: Model) -> Floats:
    return np.concatenate([model.base_scores(*each) for each in _lists(study)])


def _examples(
    study: Study, default: Model, strategy: str, scores: Floats, attraction: Any
) -> Examples:
    if strategy not in STRATEGIES:
        raise StriverError(f"There is no strategy {strategy!r}. Use {', '.join(STRATEGIES)}.")
    wide = Model(dict.fromkeys(neighbours.NAMES, 0.0), memory=remember(study, attraction))
    newest = phi(study.lists.snapshots[-1]).names
    more = neighbours.NAMES if attraction.informative else ()
    names = tuple(dict.fromkeys([*newest, *default.weights, *more]))
    values = np.concatenate([wide.extended(*each).aligned(names) for each in _lists(study)])
    relevance = study.relevance(attraction, scores)
    return Examples(
        study.lists, names, values, relevance, read_preferences(study, strategy, relevance)
    )


def _by_other_learner(learner: Learner, examples: Examples) -> Model:
    scorer = learner.learn(examples.training_set(np.unique(examples.pair_lists)))
    if isinstance(scorer, LinearScorer):
        return Model(dict(zip(examples.names, scorer.weights.tolist(), strict=True)))
    return Model({}, scorer=scorer, columns=examples.names)


def _notes(informative: bool, weights_learned: bool) -> list[str]:
    if not informative:
        return ["So far, position alone explains the clicks, so none of them is remembered."]
    if not weights_learned:
        return ["Held-out queries show no gain from new weights yet, so the default's are kept."]
    return []
