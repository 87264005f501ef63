"""One source, and what the site knows about it, as the pipeline takes it."""

from dataclasses import dataclass
from functools import cached_property

from striver.ingest.access import Access
from striver.ingest.options import SourceSettings
from striver.ingest.sources.exclusions import Exclusions
from striver.ingest.sources.file_ids import is_within
from striver.ingest.sources.locations import root_of
from striver.ingest.sync import SourceRules


@dataclass(frozen=True)
class SourceRun:
    """Locations are absolute. The default is a source that stands alone."""

    source: SourceSettings
    part: str | None = None
    """What to read in place of the whole: a subfolder, a file, a pipe or another first page."""
    former: SourceSettings | None = None
    """The source as it was, if its documents are to follow it to a new location."""
    related: tuple[SourceSettings, ...] = ()
    """The collection's other sources that overlap this one, or that may replace its documents."""
    mapped_tables: frozenset[str] = frozenset()
    """The real paths of record files that other sources read through a field mapping."""
    unrecorded: tuple[str, ...] = ()
    """The roots that overlap it, and were indexed with options that are not known."""
    restricted: tuple[SourceSettings, ...] = ()
    """The collection's other sources that overlap this one and have an access list."""

    @property
    def location(self) -> str:
        return self.part or self.source.location

    def rules_at(self, place: str) -> SourceRules:
        """For a real path or an unquoted address. The nearest source with a list gives access."""
        around = (access for root, access in self._lists if is_within(place, root))
        return SourceRules(next(around, self.source.access), bool(self.source.fields))

    @cached_property
    def _lists(self) -> list[tuple[str, Access]]:
        sources = (self.source, *self.restricted) if self.restricted else ()
        lists = [(root_of(it), it.access) for it in sources if it.access is not None]
        return sorted(lists, key=lambda pair: -len(pair[0]))

    @cached_property
    def exclusions(self) -> Exclusions:
        return Exclusions(self.source, self.related, self.mapped_tables)
