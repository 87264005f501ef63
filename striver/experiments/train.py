"""From the click log to a model, start to finish."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from striver.clicks.attraction import Attraction
from striver.clicks.click_data import ClickData, NothingToLearn, read_clicks
from striver.clicks.curve import offline_curve
from striver.clicks.examples import Examples, make_examples
from striver.clicks.fitting import USUAL_C, ClickSVM
from striver.clicks.result_pages import read_pages
from striver.clicks.strategies import DEFAULT_STRATEGY, STRATEGIES
from striver.core.errors import StriverError
from striver.core.records import Floats, Origin, Snapshot
from striver.core.training_summary import LearningCurve, Support, SupportVector, TrainingSummary
from striver.ltr.learners.registry import DEFAULT_LEARNER, make_learner
from striver.ltr.protocol import Learner
from striver.ltr.scorers import LinearScorer
from striver.ranking.model import Model
from striver.ranking.renaming import as_of_today
from striver.settings import Settings
from striver.store.erasing import erasure_mark, require_mark
from striver.store.models import Event
from striver.store.store import State, Store

MOST_IMPRESSIONS = 1_000_000
STAGES = 4
KEPT_SUPPORT_VECTORS = 10


@dataclass(frozen=True, slots=True)
class Trained:
    """A model that is not stored yet, and what there is to say about it."""

    model: Model
    summary: TrainingSummary
    erasure_mark: bytes | None
    rival: Model | None = None
    """Another model's weights, with a memory of the same searches."""


def train_model(
    store: Store,
    settings: Settings,
    default: Model,
    origin: Origin,
    learner: str = DEFAULT_LEARNER,
    strategy: str = DEFAULT_STRATEGY,
    *,
    until: int | None = None,
    rival: Model | None = None,
    advance: Callable[[], object] = lambda: None,
) -> Trained:
    """Learn from the log up to the impression numbered `until`. Nothing is stored.

    `advance` is called after each of the `STAGES`. Raises `NothingToLearn` without usable clicks.
    """
    method = None if learner == DEFAULT_LEARNER else make_learner(learner)
    if strategy not in STRATEGIES:
        raise StriverError(f"There is no strategy {strategy!r}. Use {', '.join(STRATEGIES)}.")
    mark, newest = erasure_mark(store.database), store.log.volume(origin).last
    last = newest if until is None else min(until, newest)
    data = read_log(store, settings, origin, last)
    advance()
    attraction = data.attraction(data.scores(default))
    examples = make_examples(data, default, attraction, strategy)
    advance()

    learned, c, curve, support = None, None, LearningCurve(), None
    if len(examples.paired) and method:
        learned = _by_other_learner(method, examples)
    elif len(examples.paired):
        svm = ClickSVM(examples, default)
        if attraction.informative and (c := svm.choose_c()):
            learned, duals = svm.fit(c)
            support = _support(data, examples, duals)
        curve = offline_curve(svm, c or USUAL_C)
    advance()

    model = with_memory(default, data, attraction)
    if learned:
        # It starts from the default's memory, since its scores draw on other queries' clicks.
        model = with_memory(replace(learned, memory=model.memory), data)
    advance()
    summary = replace(
        summarise(model, data, origin, last),
        learner=learner,
        strategy=strategy,
        pairs=len(examples.pairs.weights),
        C=c,
        weights_learned=learned is not None,
        changed=learned is not None or attraction.informative,
        notes=_notes(attraction.informative, learned is not None),
        offline_curve=curve,
        support=support,
    )
    return Trained(model, summary, mark, rival and with_memory(rival, data))


def with_memory(model: Model, data: ClickData, attraction: Attraction | None = None) -> Model:
    """These weights, with all else that a model learns from the clicks.

    The memory's prior is on the scale of the scores, so `attraction`, if given, is this model's.
    """
    attraction = attraction or data.attraction(data.scores(model))
    memory = data.memory(attraction) if attraction.informative else None
    return replace(model, memory=memory, propensities=data.click_model.propensities)


def summarise(model: Model, data: ClickData, origin: Origin, last: int) -> TrainingSummary:
    """Of a model whose weights were not learned."""
    pages = data.pages
    return TrainingSummary(
        origin=origin,
        learner=DEFAULT_LEARNER,
        strategy=DEFAULT_STRATEGY,
        impressions=len(data.used),
        counted_searches=round(float(data.weights[data.used].sum())),
        clicks=int(np.isin(pages.clicks()[0], data.used).sum()),
        queries=len(np.unique(pages.queries[data.used])),
        dropped=data.dropped,
        propensities=list(model.propensities),
        last_impression=last,
        checked_until=last,
        last_time=float(pages.times.max()),
        weights=dict(model.weights),
        remembered=len(model.memory.queries) if model.memory else 0,
        changed=model.memory is not None,
    )


def publish(state: State, trained: Trained, origin: Origin, now: float) -> str:
    """Store the model as a new version, which is returned. No visitor gets it yet."""
    require_mark(state.curation, trained.erasure_mark)
    version = state.models.add(now, origin, trained.summary, trained.model.to_data())
    state.models.note(Event(now, origin, version, "trained", f"on {trained.summary.volume}"))
    state.models.drop_old_memories(origin)
    return version


def relearn_memory(store: Store, settings: Settings, version: str, model: Model) -> None:
    """Give a stored model the memory that it would have got from what is left of its searches."""
    mark = erasure_mark(store.database)
    with store.read() as state:
        entry = state.models.entry(version)
    try:
        data = read_log(store, settings, entry.origin, entry.summary.last_impression)
    except NothingToLearn:
        return
    model = with_memory(model, data)
    if model.memory:
        with store.change() as state:
            require_mark(state.curation, mark)
            summary = replace(entry.summary, remembered=len(model.memory.queries))
            state.models.rewrite(version, summary, model)


def read_log(
    store: Store, settings: Settings, origin: Origin, last: int | None = None
) -> ClickData:
    """Weigh and add up the newest impressions, up to the one with this number."""
    last = store.log.volume(origin).last if last is None else last

    def fetch(numbers: Sequence[int]) -> dict[int, Snapshot]:
        return {
            number: as_of_today(impression.snapshot, settings.backend_names, settings.renamed)
            for number, impression in store.log.fetch(numbers)
            if impression.snapshot
        }

    impressions = store.log.stream(origin, after=max(last - MOST_IMPRESSIONS, 0), until=last)
    return read_clicks(read_pages(impressions), fetch)


def _support(data: ClickData, examples: Examples, duals: Floats) -> Support:
    pairs, support = examples.pairs, np.flatnonzero(duals > 0)
    kept = support[np.argsort(-duals[support], kind="stable")[:KEPT_SUPPORT_VECTORS]]
    rows = zip(pairs.better[kept], pairs.worse[kept], duals[kept].tolist(), strict=True)
    heaviest = [SupportVector(*data.preference(a, b), dual) for a, b, dual in rows]
    return Support(int(np.count_nonzero(duals)), heaviest)


def _by_other_learner(learner: Learner, examples: Examples) -> Model:
    scorer = learner.learn(examples.training_set())
    if isinstance(scorer, LinearScorer):
        return Model(dict(zip(examples.names, scorer.weights.tolist(), strict=True)))
    return Model({}, scorer=scorer, columns=examples.names)


def _notes(informative: bool, weights_learned: bool) -> list[str]:
    if not informative:
        return ["So far, position alone explains the clicks, so none of them is remembered."]
    if not weights_learned:
        return ["The clicked queries have not earned new weights yet, so the default's are kept."]
    return []
