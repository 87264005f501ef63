"""What the operator does about a query that fails."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from striver.core.keys import stable_number

FixKind = Literal["synonym", "pin", "redirect", "missing", "ignored"]
NOTES: tuple[FixKind, ...] = ("missing", "ignored")
"""These change no result. They take their query off the list of failed searches."""
LONGEST_QUERY = 200


@dataclass(frozen=True, slots=True)
class VisitorCounts:
    """How many made a query, how many of them succeeded, and how many got no result at all."""

    visitors: int = 0
    succeeded: int = 0
    empty: int = 0


@dataclass(frozen=True, slots=True)
class Fix:
    """A synonym, a redirect or a note; or the record of a pin, which is an `Override`."""

    kind: FixKind
    query: str
    """The one whose visitors show whether it helped."""
    target: str = ""
    """A synonym's meaning, a pin's key, a redirect's URL, or a remark."""
    term: str = ""
    """The words that get a synonym."""
    mutual: bool = False
    """Whether the meaning finds the term too."""
    time: float = 0.0
    before: VisitorCounts = field(default_factory=VisitorCounts)
    known: tuple[int, ...] = ()
    """For missing content: hashes of the keys that the query found, by which to tell new ones."""

    @property
    def id(self) -> str:
        """A term may have many meanings and a query many pins; of other kinds it has one."""
        target = self.target if self.kind in ("synonym", "pin") else ""
        subject = (self.term or self.query).casefold()
        return f"{stable_number(self.kind, subject, target.casefold()):x}"

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        data = data | {"before": VisitorCounts(**data["before"]), "known": tuple(data["known"])}
        return cls(**data)
