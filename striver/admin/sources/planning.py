"""Which source a path or URL on the command line means, and with which options it is read."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from striver.admin.sources.catalogue import Catalogue, Target, new_source
from striver.admin.sources.matching import NamedSource, SourceFinder, overlap
from striver.core.errors import StriverError
from striver.ingest.formats.file_types import USUAL_GROUPS
from striver.ingest.options import AUTHORIZATION_ENV, DEFAULT_COLLECTION, SourceSettings, is_url
from striver.ingest.source_run import SourceRun
from striver.ingest.sources.exclusions import Exclusions, portable_patterns, rescoped_patterns
from striver.ingest.sources.locations import absolute, is_stream, kind_of, name_in_index, root_of

_TABLE_OPTIONS = {"fields", "dates", "encoding", "replace", "access"}
_PAGE_OPTIONS = {"exclude", "formats", "pictures", "sections", "encoding", "replace", "access"}
_CRAWL_LIMITS = {"max_pages", "max_depth", "max_megabytes", "connections"}
OPTIONS_BY_KIND = {
    "records": {*_TABLE_OPTIONS, "prune"},
    "files": {*_TABLE_OPTIONS, *_PAGE_OPTIONS, "base_url", "generator"},
    "site": {*_PAGE_OPTIONS, *_CRAWL_LIMITS, "scope", "authorization_env", "prune"},
}
_OWN_TO_A_SOURCE = {"scope", "prune", "replace", "paused", "indexed_as", "base_url", "exclude"}
_TARGET = {"collection", "engine"}


@dataclass(frozen=True)
class IndexRequest:
    """The rest of the command line. `options` has only those that were given."""

    options: Mapping[str, Any] = field(default_factory=dict)
    target: Target | None = None
    name: str | None = None
    reset: bool = False


@dataclass(frozen=True)
class SourcePlan:
    """A run, and what striver.toml is to say after it."""

    run: SourceRun
    record: SourceSettings | None = None
    name: str | None = None
    drop: tuple[str, ...] = ()
    """The tables that this one takes the place of."""


class SourcePlanner:
    """Plans the runs of one command."""

    def __init__(self, catalogue: Catalogue, request: IndexRequest):
        self._catalogue, self._request = catalogue, request
        self._finder = SourceFinder(catalogue, request.target)

    def plan(self, given: str) -> SourcePlan:
        """The run for a location as the user wrote it."""
        request = self._request
        if not given:
            raise StriverError("The path is empty, so nothing was changed.")
        probe = self._with_options(new_source(absolute(given), {}))
        if is_stream(probe.location) and not request.name:
            return SourcePlan(SourceRun(self._retarget(probe)))
        if named := self._by_name():
            return self._continue(named, probe)
        if is_stream(probe.location):
            return self._start(probe, {"paused": True, "indexed_as": f"records:#{request.name}"})
        if same := self._finder.at(probe) or self._finder.moved_to(probe):
            if request.target in (None, same[1].target):
                return self._continue(same, probe)
            inherited = same[1].model_dump(exclude={"indexed_as", "paused", *request.options})
            return self._start(probe, inherited, [] if self._is_recorded(same) else [same])
        if outer := self._finder.around(probe):
            return self._inside(outer, probe)
        return self._start(probe, {})

    def _continue(self, named: NamedSource, probe: SourceSettings) -> SourcePlan:
        """The same source, perhaps with other options, perhaps somewhere else."""
        (name, old), request, is_recorded = named, self._request, self._is_recorded(named)
        if request.target not in (None, old.target):
            raise StriverError(
                f"The source {name} goes to the {' '.join(old.target)}. To send it elsewhere,"
                f" run `striver source remove {name}` first."
            )
        source, part = self._relocate(named, probe)
        if probe.scope and source.location == old.location and root_of(probe) != root_of(old):
            source = source.model_copy(update={"exclude": rescoped_patterns(old, root_of(probe))})
        if request.reset:
            known: dict[str, object] = {"formats": old.formats}  # A reset must not publish more.
            known |= {} if is_recorded else {"base_url": old.base_url}  # The index had it.
            source = self._retarget(new_source(source.location, known), old.target)
        fresh = {"paused": is_stream(source.location), "indexed_as": None}
        source = self._with_options(source.model_copy(update=fresh))
        if kind_of(source) != "files":
            # Keeping the name in the index spares writing every document again.
            before, after = name_in_index(old), name_in_index(source)
            if before != after and before.split(":")[0] == after.split(":")[0]:
                source = source.model_copy(update={"indexed_as": before})
        moved = (source.location, kind_of(source)) != (old.location, kind_of(old))
        run = self._run(source, part=part, former=old if moved else None)
        if moved or not is_recorded:
            self._refuse_twin(name, source)
            run = self._doubting(run, [] if is_recorded else [named])
        if not is_recorded:
            return SourcePlan(run, source, request.name, self._absorbed(source))
        renamed = request.name not in (None, name)
        return SourcePlan(run, source, request.name or name, (name,) if renamed else ())

    def _relocate(
        self, named: NamedSource, probe: SourceSettings
    ) -> tuple[SourceSettings, str | None]:
        """The source at the location that it is to have, and what to read in place of that."""
        source, location = named[1], probe.location
        if is_stream(location):
            if kind_of(source) != "records":
                raise StriverError(f"{named[0]} is not a source of records. Name another.")
            return source, location
        if location != source.location and root_of(probe) != self._finder.root(named):
            moved = {"location": location, "exclude": portable_patterns(source), "scope": None}
            return source.model_copy(update=moved), None
        if not is_url(location) or location == source.location:
            return source, None
        if self._request.name or self._request.reset or not self._is_recorded(named):
            return source.model_copy(update={"location": location, "scope": probe.scope}), None
        return source, location

    def _start(
        self,
        probe: SourceSettings,
        inherited: Mapping[str, Any],
        unrecorded: Iterable[NamedSource] = (),
    ) -> SourcePlan:
        """A new source."""
        if self._request.reset and not is_stream(probe.location):
            inherited = {key: it for key, it in inherited.items() if key in (*_TARGET, "formats")}
        if is_url(probe.location) or Path(probe.location).is_dir():
            inherited = {"formats": USUAL_GROUPS, **inherited}
        source = self._with_options(self._retarget(new_source(probe.location, inherited)))
        name = name_in_index(source)
        if any(it.indexed_as == name for it in self._catalogue.recorded.values()):
            # A source that has moved away from here still has that name in the index.
            source = source.model_copy(update={"indexed_as": f"{name}#{os.urandom(4).hex()}"})
        run = self._doubting(self._run(source), unrecorded)
        return SourcePlan(run, source, self._request.name, self._absorbed(source))

    def _inside(self, named: NamedSource, probe: SourceSettings) -> SourcePlan:
        """A part of a source or, with options of its own, a source within it."""
        (name, outer), request, root = named, self._request, root_of(probe)
        is_file = Path(probe.location).is_file()
        is_left_out = Exclusions(outer).excludes(root if is_file else f"{root}/")
        if kind_of(probe) == "records":
            alone = is_left_out or probe.fields
            return self._start(
                probe, outer.model_dump(include={"access"} if alone else _TABLE_OPTIONS)
            )
        ignored = {"prune", "authorization_env"}
        same = self._with_options(outer).model_dump(exclude=ignored) == outer.model_dump(
            exclude=ignored
        )
        is_plain = same and not (request.name or request.reset)
        if is_plain and is_left_out:
            raise StriverError(
                f"The source {name} leaves out {probe.location}, so nothing was changed. To index"
                " it all the same, make it a source of its own with --source NAME."
            )
        if not is_url(probe.location):
            location = outer.location + root.removeprefix(self._finder.root(named))
            probe = probe.model_copy(update={"location": location})
            if is_plain:
                run = SourceRun(outer, part=location)
                return SourcePlan(run if self._is_recorded(named) else self._doubting(run))
        own = _OWN_TO_A_SOURCE | ({"fields"} if is_file else set())
        return self._start(probe, outer.model_dump(exclude=own))

    def _run(self, source: SourceSettings, **more: Any) -> SourceRun:
        """Only `sync` prunes without being told: `index` may be given a part of the records."""
        prune = bool(self._request.options.get("prune"))
        return SourceRun(source.model_copy(update={"prune": prune}), **more)

    def _absorbed(self, source: SourceSettings) -> tuple[str, ...]:
        """A new folder takes in the sources inside it that have no options of their own."""
        return tuple(
            name
            for name, inner in self._finder.inside(source.location, source.target)
            if not inner.model_dump(
                exclude_defaults=True, exclude={"location", "formats", *_TARGET}
            )
            if inner.formats == source.formats or Path(inner.location).is_file()
        )

    def _is_recorded(self, named: NamedSource) -> bool:
        return named[0] in self._catalogue.recorded

    def _doubting(self, run: SourceRun, also: Iterable[NamedSource] = ()) -> SourceRun:
        """Tell the run where it meets documents whose options are not known."""
        source, root = run.source, root_of(run.source)
        # What came through a pipe before is another source, and a pipe cannot be read twice.
        if self._request.reset or is_stream(source.location):
            return run
        roots = [root for _ in also] + [
            self._finder.root(it)
            for it in self._catalogue.unrecorded.items()
            if it[1].target == source.target and overlap(root, self._finder.root(it))
            if kind_of(it[1]) == kind_of(source)
        ]
        return replace(run, unrecorded=tuple(roots))

    def _by_name(self) -> NamedSource | None:
        name, catalogue = self._request.name, self._catalogue
        source = name and (catalogue.recorded.get(name) or catalogue.unrecorded.get(name))
        return (name, source) if name and source else None

    def _refuse_twin(self, name: str, source: SourceSettings) -> None:
        root = root_of(source)
        for other in self._catalogue.recorded.items():
            if other[0] != name and (other[1].target, self._finder.root(other)) == (
                source.target,
                root,
            ):
                raise StriverError(
                    f"{source.location} is the source {other[0]} already. To have one source in"
                    f" place of the two, run `striver source remove {name}`."
                )

    def _with_options(self, source: SourceSettings) -> SourceSettings:
        """Given options replace recorded ones, but patterns and fields add to them."""
        given = dict(self._request.options)
        given["fields"] = source.fields | given.get("fields", {})
        more = tuple(it for it in given.get("exclude", ()) if it not in source.exclude)
        given["exclude"] = source.exclude + more
        if os.environ.get(AUTHORIZATION_ENV, "").strip() and not source.authorization_env:
            given.setdefault("authorization_env", AUTHORIZATION_ENV)
        wanted = OPTIONS_BY_KIND[kind_of(source.model_copy(update=given))]
        if given.get("pictures") and (
            source.engine or "engine" in (self._request.target or ())[:1]
        ):
            raise StriverError("--pictures needs a collection. Leave out it or --engine.")
        return source.model_copy(update={key: it for key, it in given.items() if key in wanted})

    def _retarget(self, source: SourceSettings, target: Target | None = None) -> SourceSettings:
        kind, name = target or self._request.target or source.target
        return source.model_copy(
            update={"collection": DEFAULT_COLLECTION, "engine": None, kind: name}
        )
