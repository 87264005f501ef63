"""How the last runs of `sync`, `index` and `retrain` ended.

One machine keeps them in a file, as loading the database's libraries would take a large part of a
sync that finds no change. Nodes that share PostgreSQL keep them there.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import orjson

from striver.core.errors import StriverError
from striver.core.files import replacing

if TYPE_CHECKING:
    from striver.store.store import Store

FILE_NAME = "runs.json"
MOST_MESSAGES = 200

Job = Literal["sync", "retrain"]

_logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class JobRun:
    """`subjects` are the sources that were read together, or the traffic that was learned from."""

    job: Job
    subjects: list[str]
    time: float
    problem: str | None = None
    notes: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    """Of documents: indexed, unchanged, removed and skipped."""
    skipped: list[str] = field(default_factory=list)
    """The first messages about files and pages that could not be read whole."""
    is_joint: bool = False
    """Whether the counts are of several sources, some of which may have been read again since."""


class JobRuns:
    """Each subject's last sound run, and a failed one since. `shared` is a PostgreSQL store."""

    def __init__(self, folder: Path, shared: "Store | None") -> None:
        self._path = folder / FILE_NAME
        self._shared = shared

    def all(self) -> list[JobRun]:
        """Newest first."""
        if self._shared:
            with self._shared.read() as state:
                return _parsed(state.curation.artefact(FILE_NAME))
        try:
            return _parsed(self._path.read_bytes())
        except OSError:
            return []

    def add(self, runs: Sequence[JobRun]) -> None:
        """The job's work is done by now, so it does not fail if this does."""
        from filelock import FileLock

        try:
            if self._shared:
                with self._shared.amend() as state:
                    known = _parsed(state.curation.artefact(FILE_NAME))
                    state.curation.set_artefact(FILE_NAME, _merged(known, runs))
            else:
                with FileLock(self._path.with_suffix(".lock")), replacing(self._path) as file:
                    file.write(_merged(self.all(), runs))
        except (StriverError, OSError) as error:
            _logger.warning("The operator's pages will not show this run. %s", error)


def last_run(runs: Sequence[JobRun], job: Job, subject: str, sound: bool = False) -> JobRun | None:
    """The newest or, with `sound`, the newest that did not fail."""
    its = (run for run in runs if run.job == job and subject in run.subjects)
    return next((run for run in its if not (sound and run.problem)), None)


def _merged(known: list[JobRun], new: Sequence[JobRun]) -> bytes:
    for run in new:
        done = set(run.subjects)
        earlier = [
            replace(old, subjects=[it for it in old.subjects if it not in done])
            if old.job == run.job and (old.problem or not run.problem)
            else old
            for old in known
        ]
        known = [_storable(run), *(old for old in earlier if old.subjects)]
    return orjson.dumps(known)


def _storable(run: JobRun) -> JobRun:
    def text(message: str) -> str:  # A path may hold bytes that are not text.
        return message.encode(errors="replace").decode()

    return replace(
        run,
        problem=run.problem and text(run.problem),
        notes=list(map(text, run.notes[:MOST_MESSAGES])),
        skipped=list(map(text, run.skipped[:MOST_MESSAGES])),
    )


def _parsed(data: bytes | None) -> list[JobRun]:
    """A damaged record counts as none, and the next run replaces it."""
    try:
        return [JobRun(**each) for each in orjson.loads(data or b"[]")]
    except (ValueError, TypeError):
        return []
