"""What is kept of a run of `sync` or `index`, for the operator's pages."""

import time
from collections.abc import Sequence

from striver.core.errors import StriverError
from striver.ingest.sources.gaps import unread_line
from striver.ingest.sync import SyncSummary
from striver.store.job_runs import JobRun

_WHY_UNREAD = "They are of no format that their source reads."


def run_record(names: Sequence[str], result: SyncSummary | StriverError | OSError) -> JobRun:
    """For sources that were read together."""
    if not isinstance(result, SyncSummary):
        return JobRun("sync", list(names), time.time(), str(result))
    counts = {name: getattr(result, name) for name in ("indexed", "unchanged", "removed")}
    unread = [f"{unread_line(result.unread)} {_WHY_UNREAD}"] if result.unread else []
    return JobRun(
        "sync",
        list(names),
        time.time(),
        notes=[*unread, *result.fields.left_out_lines(), *result.notes],
        counts=counts | {"skipped": len(result.skipped)},
        skipped=result.skipped,
        is_joint=len(names) > 1,
    )
