"""Keeps what is derived from the documents or the log in step with them."""

from collections.abc import Callable, Mapping
from typing import Protocol

from striver.core.errors import StriverError


class Derived(Protocol):
    """A model or a table that can be made again. While unused, it imports nothing heavy."""

    def refresh(self, thorough: bool) -> str | None:
        """Catch up; returns a sentence for the operator if there is something to tell.

        Indexing waits for this, so what is slow is done only if `thorough`, as in `retrain`.
        """


class RefreshFailed(StriverError):
    """Some derived things are out of date. The others were refreshed, and `notes` has theirs."""

    def __init__(self, failures: Mapping[str, str], notes: list[str]) -> None:
        names_by_cause: dict[str, list[str]] = {}
        for name, cause in failures.items():
            names_by_cause.setdefault(cause, []).append(name)
        super().__init__(
            " ".join(
                f"Could not refresh {', '.join(names)}. {cause}"
                for cause, names in names_by_cause.items()
            )
        )
        self.notes = notes


def refresh_all(members: Mapping[str, Callable[[], Derived]], thorough: bool) -> list[str]:
    """Open and refresh each in turn; returns their sentences. One failure stops no other."""
    notes: list[str] = []
    errors: dict[str, Exception] = {}
    for name, open_member in members.items():
        try:
            if note := open_member().refresh(thorough):
                notes.append(note)
        except Exception as error:
            errors[name] = error
    if errors:
        causes = {
            name: str(error) if isinstance(error, StriverError | OSError) else repr(error)
            for name, error in errors.items()
        }
        raise RefreshFailed(causes, notes) from next(iter(errors.values()))
    return notes
