"""What training says about a model. The fields' names are stored, and are those of `--json`."""

from dataclasses import dataclass, field

from striver.core.records import Origin


@dataclass(frozen=True, slots=True)
class LearningCurve:
    """By ranker, the share of held-out preferences violated at each number of training queries."""

    queries: list[int] = field(default_factory=list)
    errors: dict[str, list[float]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class SupportVector:
    """A preference between two documents' keys. Its query stays in the log, under `impression`."""

    impression: int
    preferred: str
    other: str
    dual: float


@dataclass(frozen=True, slots=True)
class Support:
    """The preferences whose dual variables in the Ranking SVM are above zero."""

    count: int
    heaviest: list[SupportVector]


@dataclass(frozen=True, slots=True)
class TrainingSummary:
    """`changed` is whether the model ranks otherwise than the untrained default."""

    origin: Origin
    learner: str = ""
    strategy: str = ""
    impressions: int = 0
    clicks: int = 0
    queries: int = 0
    pairs: int = 0
    C: float | None = None
    dropped: dict[str, int] = field(default_factory=dict)
    propensities: list[float] = field(default_factory=list)
    last_impression: int = 0
    last_time: float = 0.0
    weights: dict[str, float] = field(default_factory=dict)
    weights_learned: bool = False
    remembered: int = 0
    changed: bool = False
    notes: list[str] = field(default_factory=list)
    offline_curve: LearningCurve = field(default_factory=LearningCurve)
    support: Support | None = None
    counted_searches: int = 0
    """The sum of the searches' weights."""
    checked_until: int = 0
    """The newest impression when it was trained, those held back included."""
    refreshed: float | None = None
    """When its memory was last learned anew, up to `last_impression`."""

    @property
    def volume(self) -> str:
        return f"{self.clicks:,} {self.origin} clicks in {self.impressions:,} searches"
