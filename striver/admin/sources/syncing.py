"""What `index`, `sync` and `source remove` do to a site."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from striver.admin.sources.catalogue import Catalogue, Target
from striver.admin.sources.matching import SourceFinder, overlap
from striver.admin.sources.planning import OPTIONS_BY_KIND, IndexRequest, SourcePlan, SourcePlanner
from striver.admin.sources.run_records import run_record
from striver.core.errors import StriverError
from striver.ingest.options import AUTHORIZATION_ENV, SourceSettings, is_url
from striver.ingest.pictures.folders import collections_with_pictures
from striver.ingest.pictures.signs import PICTURES_ADVICE, holds_only_pictures
from striver.ingest.pipeline import Pipeline
from striver.ingest.source_run import SourceRun
from striver.ingest.sources.locations import (
    FILES,
    PUSHED,
    can_be_read_again,
    described,
    kind_of,
    name_in_index,
    root_of,
)
from striver.ingest.sync import DocumentSink, SyncSummary
from striver.settings import FILE_NAME
from striver.store.job_runs import JobRun

if TYPE_CHECKING:
    from striver.admin.sources.recording import SourceTables

_FLAGS = {"fields": "field"}
_ALBUM_NOTE = (
    "There are only pictures, so --pictures was taken as given. Find them with `striver images"
    " search`, or at /images. --no-pictures withdraws them."
)


@dataclass
class Indexer:
    """`advance` is called for each document, and `on_wait` with a collection that is busy.

    `on_move` is called with a crawled site's old and new address, before its pages are published.
    `on_run` is told how runs of whole sources ended. `on_parsing` is as in `Pipeline`.
    """

    catalogue: Catalogue
    advance: Callable[[], None] = lambda: None
    on_wait: Callable[[str], object] = lambda _: None
    on_move: Callable[[str, str], None] = lambda _old, _new: None
    on_run: Callable[[list[JobRun]], None] = lambda _: None
    on_parsing: Callable[[], None] = lambda: None

    def index(self, locations: Sequence[str], request: IndexRequest) -> dict[str, SyncSummary]:
        """Index these as one change, and record them; returns a summary for each collection."""
        plans = self._plan(locations, request)
        is_undecided = "pictures" not in request.options
        if are_albums := is_undecided and all(map(self._is_new_album, plans)):
            request = replace(request, options={**request.options, "pictures": True})
            plans = self._plan(locations, request)
        try:
            summaries = self._index(plans, locations, request)
        except (StriverError, OSError) as error:
            # A mistake in new options says nothing of the source as it is recorded.
            if names := self._recorded_as([plan.run for plan in plans]):
                self.on_run([run_record(names, error)])
            raise
        with suppress(StriverError):
            self.catalogue.reload()
        for target in {plan.run.source.target for plan in plans}:
            read = [plan.run.source.location for plan in plans]
            summary = self._gather_pictures(target, summaries[target[1]], read)
            its = (it.run.source for it in plans if it.run.source.target == target)
            if are_albums:
                summary.notes.append(_ALBUM_NOTE)
            elif is_undecided and summary.met_pictures and any(map(_could_have_pictures, its)):
                summary.notes.append(PICTURES_ADVICE)
        runs = [
            run_record(names, summary)
            for target, summary in summaries.items()
            if (names := self._recorded_as([it.run for it in plans], target))
        ]
        if runs:
            self.on_run(runs)
        return summaries

    def sync(self, chosen: Sequence[str] = ()) -> Iterator[tuple[str, SyncSummary | StriverError]]:
        """Update recorded sources, by default all. One that fails stops no other."""
        catalogue, recorded = self.catalogue, self.catalogue.recorded
        names = [catalogue.find(it)[0] for it in chosen] or [
            *(name for name, it in recorded.items() if not it.paused),
            *(name for name, it in catalogue.unrecorded.items() if can_be_read_again(it.location)),
        ]
        if not names and not recorded:
            raise StriverError(
                "There are no sources yet. Add one with `striver index PATH_OR_URL`."
            )
        groups = defaultdict(list)
        for name in dict.fromkeys(names):
            if source := recorded.get(name):
                alone = None if kind_of(source) == "files" else name
                groups[source.replace, source.target, alone].append(name)
            else:
                yield name, _unrecorded(catalogue.unrecorded[name])
        # Folders are read together, so that their pages can link to each other.
        for _, group in sorted(groups.items(), key=lambda entry: entry[0][0]):
            result = self._sync(group, names)
            results = [(group, result)]
            if isinstance(result, StriverError) and len(group) > 1:
                results = [([name], self._sync([name], names)) for name in group]
            self.on_run([run_record(*each) for each in results])
            yield from ((", ".join(its[:3]) + ", ..." * (len(its) > 3), it) for its, it in results)
        for name, source in recorded.items():
            if source.paused and not chosen and (source.access is not None or not source.engine):
                result = self._apply_rules([name], source.target)
                if isinstance(result, StriverError) or result.indexed:
                    yield name, result

    def remove(self, name: str, source: SourceSettings) -> int:
        """Remove the source and its documents; returns how many it had."""
        inner = SourceFinder(self.catalogue).inside(source.location, source.target)
        with self._writer(source.target) as sink:
            pipeline = Pipeline(sink)
            pipeline.remove(source, [it.location for _, it in inner])
            # If the commit fails, the documents stay as an unrecorded source, to be removed again.
            if name in self.catalogue.recorded:
                with self._editing() as tables:
                    tables.remove(name)
        self._gather_pictures(source.target, pipeline.summary)
        return pipeline.summary.removed

    def pause(self, collection: str) -> list[str]:
        """Keep `sync` from filling a removed collection again; returns its sources' names."""
        target, recorded = ("collection", collection), self.catalogue.recorded
        names = [name for name, source in recorded.items() if source.target == target]
        if names:
            with self._editing() as tables:
                for name in names:
                    tables.put(name, recorded[name].model_copy(update={"paused": True}))
        self._gather_pictures(target, SyncSummary())
        return names

    def _index(
        self, plans: list[SourcePlan], locations: Sequence[str], request: IndexRequest
    ) -> dict[str, SyncSummary]:
        targets = sorted({plan.run.source.target for plan in plans})
        summaries = {}
        with ExitStack() as stack:
            sinks = {target: stack.enter_context(self._writer(target)) for target in targets}
            if self.catalogue.reload():  # The indexer that it waited for may have added a pattern.
                plans = self._plan(locations, request)
                if {plan.run.source.target for plan in plans} != sinks.keys():
                    raise StriverError(f"{FILE_NAME} changed meanwhile. Run the command again.")
            _refuse_shared_login([plan.run.source for plan in plans])
            for target, sink in sinks.items():
                its = [plan for plan in plans if plan.run.source.target == target]
                pipeline = self._pipeline(sink, target, bool(request.options.get("prune")))
                summaries[target[1]] = pipeline.run(self._runs(its, target))
            notes = summaries[targets[0][1]].notes
            used = {it for plan in plans for it in OPTIONS_BY_KIND[kind_of(plan.run.source)]}
            for option in sorted(request.options.keys() - used - {"prune"}):
                flag = _FLAGS.get(option, option.replace("_", "-"))
                notes.append(f"--{flag} does not apply to this kind of source.")
            for run in (plan.run for plan in plans):
                if run.former and is_url(run.former.location) and is_url(run.location):
                    self.on_move(root_of(run.former), root_of(run.source))
            self._record(plans, notes)
        return summaries

    def _plan(self, locations: Sequence[str], request: IndexRequest) -> list[SourcePlan]:
        planner = SourcePlanner(self.catalogue, request)
        plans = {os.path.realpath(plan.run.location): plan for plan in map(planner.plan, locations)}
        if request.name and len(plans) > 1:
            raise StriverError("--source names one source. Give it one path or URL.")
        pages = [
            Path(it.run.location) for it in plans.values() if kind_of(it.run.source) == "files"
        ]
        is_one = len(pages) == 1 or (pages and not any(path.is_dir() for path in pages))
        if "base_url" in request.options and not is_one:
            raise StriverError("--base-url says where one folder is published. Give it one folder.")
        return list(plans.values())

    def _is_new_album(self, plan: SourcePlan) -> bool:
        """Whoever names only folders of nothing but pictures can only mean those."""
        run = plan.run
        is_new = plan.record and plan.name not in self.catalogue.recorded and not run.unrecorded
        if not (is_new and _could_have_pictures(run.source)):
            return False
        # Inside another source, they may belong to its unpublished pages.
        is_inner = SourceFinder(self.catalogue).around(run.source)
        return not is_inner and holds_only_pictures(run.location)

    def _recorded_as(self, runs: list[SourceRun], target: str | None = None) -> list[str]:
        """The recorded sources that these runs read whole and as recorded, into this target."""
        whole = {it.location: it.source.model_dump(exclude={"prune"}) for it in runs if not it.part}
        return [
            name
            for name, source in self.catalogue.recorded.items()
            if source.location in whole and target in (None, source.target[1])
            if whole[source.location] == source.model_dump(exclude={"prune"})
        ]

    def _sync(self, group: list[str], everything: Sequence[str]) -> SyncSummary | StriverError:
        catalogue, target = self.catalogue, self.catalogue.recorded[group[0]].target
        try:
            with self._writer(target) as sink:
                catalogue.reload()
                sources = {
                    it: catalogue.recorded[it] for it in everything if it in catalogue.recorded
                }
                its = {name: sources[name] for name in group if name in sources}
                if any(it.authorization_env == AUTHORIZATION_ENV for it in its.values()):
                    _refuse_shared_login(list(sources.values()))
                plans = [SourcePlan(SourceRun(source)) for source in its.values()]
                summary = self._pipeline(sink, target).run(self._runs(plans, target))
        except (StriverError, OSError) as error:
            applied = self._apply_rules(group, target)
            count = applied.indexed if isinstance(applied, SyncSummary) else 0
            more = f" Changed access lists and declarations were applied to {count:,} documents."
            return StriverError(f"{error}{more if count else ''}")
        return self._gather_pictures(target, summary, [it.location for it in its.values()])

    def _apply_rules(self, names: list[str], target: Target) -> SyncSummary | StriverError:
        """A narrower access list must not wait until its source can be read."""
        recorded = self.catalogue.recorded
        plans = [SourcePlan(SourceRun(recorded[it])) for it in names if it in recorded]
        try:
            with self._writer(target) as sink:
                summary = self._pipeline(sink, target).apply_rules(self._runs(plans, target))
        except (StriverError, OSError) as error:
            return StriverError(str(error))
        return self._gather_pictures(target, summary)

    def _gather_pictures(
        self, target: Target, summary: SyncSummary, read: Sequence[str] = ()
    ) -> SyncSummary:
        """After a commit, which stands whatever becomes of this. `read` has the run's locations."""
        catalogue = self.catalogue
        is_wanted = any(it.pictures and it.target == target for it in catalogue.recorded.values())
        had_any = target[1] in collections_with_pictures(catalogue.index.folder)
        if target[0] != "collection" or not (is_wanted or had_any):
            return summary
        from striver.ingest.pictures.gathering import PictureGatherer
        from striver.ingest.pictures.picture_index import PictureIndex

        language = catalogue.settings.language if catalogue.settings.images.ocr else ""
        index = PictureIndex(catalogue.index)
        try:
            catalogue.reload()
            its = [it for it in catalogue.recorded.values() if it.target == target]
            runs = self._runs([SourcePlan(SourceRun(it)) for it in its], target)
            PictureGatherer(index, target[1], language, summary, self.advance).run(runs, read)
        except (StriverError, OSError) as error:
            summary.skipped.append(f"the pictures: {error}")
        return summary

    def _runs(self, plans: list[SourcePlan], target: Target) -> list[SourceRun]:
        """One collection's runs, with one for each source inside their folders, and related."""
        finder = SourceFinder(self.catalogue)
        replaced = {name for plan in plans for name in (plan.name, *plan.drop)}
        runs = {plan.run.location: plan.run for plan in plans}
        for plan in plans:
            for name, inner in finder.inside(plan.run.location, target):
                if name not in replaced and Path(inner.location).exists():
                    runs.setdefault(inner.location, SourceRun(inner))
        kept = [it for name, it in self.catalogue.recorded.items() if name not in replaced]
        sources = [*kept, *(plan.record for plan in plans if plan.record)]
        # A folder that read these too would publish the columns that the mapping keeps out.
        tables = frozenset(root_of(it) for it in sources if it.fields and kind_of(it) == "records")
        kinds = {is_url(location) for location in runs}  # Reading an address imports much.
        others = [
            (source, root_of(source))
            for source in sources
            if source.target == target
            if source.replace or (source.exclude and is_url(source.location) in kinds)
            if source.replace or not Path(source.location).is_file()
        ]
        restricted = [it for it in sources if it.target == target and it.access is not None]
        return [
            replace(_related(run, others, restricted), mapped_tables=tables)
            for run in runs.values()
        ]

    def _record(self, plans: list[SourcePlan], notes: list[str]) -> None:
        """Before the commit: a pattern must never be in force without being recorded."""
        recorded = self.catalogue.recorded
        changes = [
            (plan, plan.record)
            for plan in plans
            if plan.record and (plan.drop or plan.record != recorded.get(plan.name or ""))
        ]
        if not changes:
            return
        try:
            "".join(source.location for _, source in changes).encode()
            with self._editing() as tables:
                for name in (name for plan, _ in changes for name in plan.drop):
                    tables.remove(name)
                for plan, source in changes:
                    tables.put(plan.name, source)
        except (OSError, UnicodeError) as error:
            problem = f"{FILE_NAME} cannot be written ({error})"
            if any(plan.name in recorded for plan, _ in changes):
                raise StriverError(f"{problem}, so nothing was changed. Edit it by hand.") from None
            notes.append(f"{problem}, so these options are not recorded. Add them by hand.")

    def _pipeline(self, sink: DocumentSink, target: Target, confirmed: bool = False) -> Pipeline:
        cache = self.catalogue.folder / "crawls"
        known_as, language = partial(self._known_as, target), self.catalogue.settings.language
        return Pipeline(sink, cache, self.advance, known_as, confirmed, language, self.on_parsing)

    def _known_as(self, target: Target, name_there: str) -> str:
        if name_there in (FILES, PUSHED, ""):
            return described(name_there)
        for name, source in (self.catalogue.recorded | self.catalogue.unrecorded).items():
            if (source.target, name_in_index(source)) == (target, name_there):
                return f"the source {name} ({source.location})"
        return described(name_there)

    def _editing(self) -> AbstractContextManager["SourceTables"]:
        from striver.admin.sources.recording import editing_sources

        return editing_sources(self.catalogue.folder)

    def _writer(self, target: Target) -> AbstractContextManager[DocumentSink]:
        return self.catalogue.writer(target, partial(self.on_wait, target[1]))


def _could_have_pictures(source: SourceSettings) -> bool:
    return not (source.pictures or source.engine) and kind_of(source) != "records"


def _related(
    run: SourceRun, others: list[tuple[SourceSettings, str]], restricted: list[SourceSettings]
) -> SourceRun:
    own = root_of(run.source) if others or restricted else ""
    related = (it for it, root in others if root != own and (it.replace or overlap(root, own)))
    near = (it for it in restricted if (root := root_of(it)) != own and overlap(root, own))
    return replace(run, related=tuple(related), restricted=tuple(near))


def _unrecorded(source: SourceSettings) -> StriverError:
    return StriverError(
        f"its options are not recorded, so it was not read. Run `striver index {source.location}`"
        " once with every --exclude, --field and other option that it needs."
    )


def _refuse_shared_login(sources: list[SourceSettings]) -> None:
    using = [it for it in sources if it.authorization_env == AUTHORIZATION_ENV]
    if len(hosts := sorted({urlsplit(it.location).netloc.lower() for it in using})) > 1:
        raise StriverError(
            f"{AUTHORIZATION_ENV} would be sent to both {hosts[0]} and {hosts[1]}, so nothing was"
            " changed. Index each alone, with --authorization-env and a variable of its own."
        )
