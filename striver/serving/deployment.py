"""Rankers by name, and which of them visitors get."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

from striver.core.errors import BlocksUnknown, StoreUnavailable, StriverError
from striver.core.keys import stable_number
from striver.core.records import DEFAULT_MODEL, Experiment, Origin
from striver.ranking.defaults import default_model
from striver.ranking.listings import takes_part
from striver.ranking.model import DamagedModel, Model
from striver.ranking.rankers import BackendOrder, Ranker, ReciprocalRankFusion, Toprank
from striver.serving.block_file import BlockFile
from striver.serving.rewrites import Rewrites
from striver.serving.rules import Rules
from striver.settings import BASELINES, Settings
from striver.store.breaker import Breaker
from striver.store.models import version_number
from striver.store.store import State, Store
from striver.text.analysis import Analyzer

_logger = logging.getLogger(__name__)


class Rankers:
    """Turns the names that people use into frozen names, and those into rankers."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self.is_demo = settings.demo
        weights = {name: engine.weight for name, engine in settings.engines.items()}
        self.default = default_model(settings.backends, weights)
        self._fixed: dict[str, Ranker] = {
            **{name: BackendOrder(name) for name in settings.backend_names},
            **{old: BackendOrder(new) for old, new in settings.renamed.items()},
            **dict(zip(BASELINES, (Toprank(), ReciprocalRankFusion(weights)), strict=True)),
            DEFAULT_MODEL: self.default,
        }
        self._stored = lru_cache(maxsize=8)(self._load)

    def served(self, origin: Origin) -> Origin:
        """Whose models and experiments these visitors get: in the demo, the simulated users'."""
        return "simulated" if self.is_demo else origin

    def require_served(self, origin: Origin) -> None:
        """No model is trained that nobody could get."""
        if self.served(origin) != origin:
            raise StriverError("The demo learns from simulated clicks only. Leave out --origin.")

    def freeze(self, state: State, name: str, origin: Origin) -> str:
        """What the name stands for now: `live` and `learned` become versions."""
        origin = self.served(origin)
        if name in self._fixed:
            return name
        if name == "live":
            return state.models.live(origin)
        if name == "learned":
            if (newest := state.models.newest(origin) or state.models.newest()) is None:
                raise StriverError("There is no learned model yet. Run `striver train`.")
            return newest.version
        if version_number(name) is None:
            raise StriverError(
                f"There is no ranker {name!r}. Choose a model's version, such as v1, or one of "
                f"{', '.join(self.names(state))}."
            )
        return state.models.entry(name).version

    def names(self, state: State) -> list[str]:
        """What can be compared now, apart from older versions."""
        learned = ["learned"] if state.models.newest() else []
        return ["live", *learned, DEFAULT_MODEL, *BASELINES, *self._settings.backend_names]

    def get(self, frozen: str) -> Ranker:
        return self._fixed.get(frozen) or self.model(frozen)

    def model(self, version: str) -> Model:
        return self.default if version == DEFAULT_MODEL else self._stored(version)

    def is_damaged(self, name: str) -> bool:
        """Whether it names a model that cannot be loaded."""
        try:
            if version_number(name):
                self.model(name)
        except DamagedModel:
            return True
        return False

    def forget_models(self) -> None:
        """Read them from the store again, where erasing searches may have rewritten them."""
        self._stored.cache_clear()

    def _load(self, version: str) -> Model:
        with self._store.read() as state:
            return Model.from_data(state.models.data(version), self._settings.renamed)


@dataclass(frozen=True, slots=True)
class Deployment:
    """What one kind of visitor is served, as of one revision of the store."""

    revision: int
    live: str
    rankers: Mapping[str, Ranker]
    """By frozen name: the live ranker and those of the experiments."""
    experiment: Experiment | None = None
    rules: Rules = field(default_factory=Rules)
    holdback: Experiment | None = None
    corrections: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By key: the categories that the operator gave the document."""
    rewrites: Rewrites = field(default_factory=Rewrites)

    def experiment_for(self, visitor: str, search: int) -> Experiment | None:
        """The one that a search with this random number takes part in.

        The operator's experiment takes a share of the visitors. Striver's own take a share of the
        searches, so that a site with ten visitors has them too.
        """
        if self.experiment and not self.experiment.automatic:
            return self.experiment if takes_part(self.experiment, visitor) else None
        lot = stable_number("lot", search) / 2**63
        for each in filter(None, (self.holdback, self.experiment)):
            if (lot := lot - each.share) < 0:
                return each
        return None


class Deployments:
    """Follows the store, so that a running server takes up each change."""

    def __init__(
        self,
        store: Store,
        breaker: Breaker,
        rankers: Rankers,
        block_file: BlockFile,
        analyzer: Analyzer,
        synonyms: Iterable[Sequence[str]],
    ) -> None:
        self._store = store
        self._breaker = breaker
        self._rankers = rankers
        self._block_file = block_file
        self._by_query = lru_cache(maxsize=2)(partial(Rules.by_query, analyzer=analyzer))
        self._rewrites = lru_cache(1)(partial(Rewrites.of, groups=synonyms, analyzer=analyzer))
        self._known: dict[Origin, Deployment] = {}
        self.untrained = Deployment(-1, DEFAULT_MODEL, {DEFAULT_MODEL: rankers.default})

    def current(self, origin: Origin) -> Deployment:
        """While the store is unavailable, the last one that was read, with the blocks on file."""
        try:
            with self._breaker:
                revision = self._store.revision()
                if self._known.get(origin, self.untrained).revision != revision:
                    self._known[origin] = self._read(origin, revision)
                return self._known[origin]
        except StoreUnavailable as error:
            on_file = self._block_file.read()
            if on_file is None and origin not in self._known:
                raise BlocksUnknown(f"{BlocksUnknown.EXPLANATION} {error}") from error
            last = self._known.get(origin, self.untrained)
            return replace(last, rules=self._by_query((*last.rules.all, *(on_file or ()))))

    def _read(self, origin: Origin, revision: int) -> Deployment:
        with self._store.read() as state:
            lineage = state.models.lineage(origin)
            running = [state.experiments.running(origin), state.experiments.holdback(origin)]
            rules, corrections = state.curation.overrides(), state.curation.corrections()
            fixes = tuple(state.curation.fixes())
        self._block_file.update(rules)
        self._rankers.forget_models()
        live = next(name for name in reversed(lineage) if self._usable(name))
        experiment, holdback = (
            each if each and all(map(self._usable, each.rankers)) else None for each in running
        )
        names = [live, *(name for each in (experiment, holdback) if each for name in each.rankers)]
        rankers = {name: self._rankers.get(name) for name in names}
        return Deployment(
            revision,
            live,
            rankers,
            experiment,
            self._by_query(tuple(rules)),
            holdback,
            corrections,
            self._rewrites(fixes),
        )

    def _usable(self, name: str) -> bool:
        try:
            self._rankers.get(name)
        except StoreUnavailable:
            raise
        except StriverError as error:
            _logger.warning("The ranker %s cannot serve, and is passed over. %s", name, error)
            return False
        return True
