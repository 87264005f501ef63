"""How sources are read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from striver.ingest.dates import DateOrder


@dataclass(frozen=True, slots=True)
class SourceOptions:
    """The options of `striver index`; docs/sources.md describes each."""

    fields: Mapping[str, str] = field(default_factory=dict)
    dates: DateOrder | None = None
    prune: bool = False
    base_url: str | None = None
    exclude: tuple[str, ...] = ()
    sections: bool = True
    scope: str | None = None
    max_pages: int = 50_000
    max_depth: int = 50
    max_megabytes: float = 20
    connections: int = 4

    def excludes(self, path: str) -> bool:
        """Whether a pattern matches this path, or any run of its parts."""
        return any(fnmatchcase(f"/{path}/", f"*/{glob.strip('/')}/*") for glob in self.exclude)
