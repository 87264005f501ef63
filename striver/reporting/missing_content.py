"""What visitors look for and the site lacks, as a list to hand to its writers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from striver.core.fixes import Fix, VisitorCounts
from striver.core.times import moment
from striver.reporting.failed_searches import WorkList
from striver.reporting.spreadsheets import to_csv

if TYPE_CHECKING:
    from striver.serving.response import Result
    from striver.site import Site


@dataclass(frozen=True, slots=True)
class MissingContent:
    note: Fix
    since: VisitorCounts
    arrived: "list[Result]"
    """New pages among the query's first results."""

    @property
    def failed(self) -> int:
        """How many visitors, before it was noted and since."""
        return sum(each.visitors - each.succeeded for each in (self.note.before, self.since))


def missing_content(site: "Site", work: WorkList) -> list[MissingContent]:
    """What may have arrived comes first, and then what most visitors lacked."""
    notes = site.fixes.all("missing")
    rows = (MissingContent(it, work.since_fix(it), site.fixes.arrivals(it)) for it in notes)
    return sorted(rows, key=lambda row: (not row.arrived, -row.failed))


def missing_csv(rows: Iterable[MissingContent]) -> bytes:
    header = ["query", "visitors who failed", "noted", "remark", "new page"]
    cells = (
        [
            row.note.query,
            row.failed,
            moment(row.note.time),
            row.note.target,
            next((each.url or each.key for each in row.arrived), ""),
        ]
        for row in rows
    )
    return to_csv([header, *cells])
