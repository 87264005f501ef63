"""The sources that a site has: those in striver.toml, and those known only to its index."""

import os
import re
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from striver.core.decoding import STDIN
from striver.core.errors import StriverError
from striver.indexing.local_index import LocalIndex
from striver.ingest.options import DEFAULT_COLLECTION, SourceSettings, is_url
from striver.ingest.sources.file_ids import FileIds, readable
from striver.ingest.sources.locations import FILES, absolute, location_of, name_in_index, root_of
from striver.ingest.sync import DocumentSink
from striver.settings import Settings, read_settings

Target = tuple[str, str]
Stamps = Mapping[str, Mapping[str, str]]

DEFAULT_TARGET = "collection", DEFAULT_COLLECTION
_NOT_OPTIONS = {"location", "collection", "engine", "indexed_as"}


@dataclass(frozen=True, slots=True)
class SourceDescription:
    """A line of `striver source list`. An engine's documents are counted only on request."""

    name: str
    location: str
    collection: str | None
    engine: str | None
    documents: int | None
    recorded: bool
    options: dict[str, object]


class Catalogue:
    """The index is read only when a question needs it, and of the engines only `engine`."""

    def __init__(self, folder: Path, engine: str | None = None):
        self.folder, self._engine = folder.absolute(), engine
        self.settings: Settings = read_settings(self.folder)
        self.index = LocalIndex(self.folder / "index", self.settings)
        self.recorded = recorded_sources(self.folder, self.settings)

    def reload(self) -> bool:
        """Read the sources again; returns whether another process has changed them."""
        before = self.recorded
        self.recorded = recorded_sources(self.folder, read_settings(self.folder))
        if self.recorded != before:
            for cached in ("stamps", "files", "unrecorded"):
                vars(self).pop(cached, None)
        return self.recorded != before

    def writer(
        self, target: Target, on_wait: Callable[[], object] = lambda: None
    ) -> AbstractContextManager[DocumentSink]:
        """Open the collection or the engine's index for one change."""
        kind, name = target
        if kind == "collection":
            return self.index.writer(name, on_wait)
        from striver.ingest.opensearch.writer import open_writer

        return open_writer(
            self.settings.engines, name, self.settings.language, self.settings.fields
        )

    @cached_property
    def stamps(self) -> dict[Target, Stamps]:
        """By target, by a source's name in the index, by id."""
        stamps: dict[Target, Stamps] = {}
        for name in self.index.collections():
            with suppress(StriverError):  # A damaged collection must not stop the others.
                stamps["collection", name] = self.index.stamps(name)
        if self._engine:
            with self.writer(("engine", self._engine)) as sink:
                stamps["engine", self._engine] = {it: sink.stamps(it) for it in sink.sources()}
        return stamps

    @cached_property
    def files(self) -> dict[Target, FileIds]:
        """The files that each target holds."""
        return {target: FileIds(stamps.get(FILES, {})) for target, stamps in self.stamps.items()}

    @cached_property
    def unrecorded(self) -> dict[str, SourceSettings]:
        """The sources that have documents and no table in striver.toml."""
        sources: dict[str, SourceSettings] = {}
        for source in self._indexed():
            sources[free_name(source, self.recorded.keys() | sources.keys())] = source
        return sources

    def find(self, text: str) -> tuple[str, SourceSettings]:
        """The source with this name or location."""
        if text in self.recorded:
            return text, self.recorded[text]
        everything = self.recorded | self.unrecorded
        if text in everything:
            return text, everything[text]
        place = absolute(text).rstrip("/")
        names = [name for name, it in everything.items() if it.location.rstrip("/") == place]
        if len(names) == 1:
            return names[0], everything[names[0]]
        problem = "Several sources have that location" if names else "There is no such source"
        raise StriverError(f"{problem}. Name one of: {', '.join(names or everything) or 'none'}.")

    def describe(self) -> list[SourceDescription]:
        """Every source."""
        entries = []
        for name, source in (self.recorded | self.unrecorded).items():
            options = source.model_dump(exclude_defaults=True, exclude=_NOT_OPTIONS)
            location = readable(source.location)
            collection = None if source.engine else source.collection
            count, recorded = self._count(source), name in self.recorded
            entries.append(
                SourceDescription(
                    name, location, collection, source.engine, count, recorded, options
                )
            )
        return entries

    def _count(self, source: SourceSettings) -> int | None:
        if source.target not in self.stamps:
            return None if source.engine else 0
        files, name = self.files[source.target], name_in_index(source)
        in_files = files.documents_of(files.within(files.spelling(source.location)))
        return len(in_files) + (name != FILES) * len(self.stamps[source.target].get(name, ()))

    def _indexed(self) -> Iterator[SourceSettings]:
        for (kind, name), stamps in self.stamps.items():
            recorded = [it for it in self.recorded.values() if it.target == (kind, name)]
            names, roots = set(map(name_in_index, recorded)), set(map(root_of, recorded))
            found = dict.fromkeys(map(location_of, sorted(stamps.keys() - names)), "")
            for root in self.files[kind, name].roots:
                real = Path(os.path.realpath(root.path))
                if roots.isdisjoint(map(str, (real, *real.parents))):
                    found[root.path] = root.base_url or ""
            for location, base_url in found.items():
                if location:
                    yield new_source(location, {kind: name, "base_url": base_url or None})


def recorded_sources(folder: Path, settings: Settings) -> dict[str, SourceSettings]:
    """The sources of striver.toml. A relative path there starts from the site's folder."""
    return {
        name: it.model_copy(update={"location": absolute(os.path.expanduser(it.location), folder)})  # noqa: PTH111
        for name, it in settings.sources.items()
    }


def new_source(location: str, options: Mapping[str, object]) -> SourceSettings:
    """A source from checked options. Its path may hold bytes that are not text."""
    return SourceSettings(location="-").model_copy(update={**options, "location": location})


def free_name(source: SourceSettings, taken: Container[str]) -> str:
    """A name from the last part of its location: `faq`, else `faq-2`."""
    last = readable(root_of(source) if is_url(source.location) else source.location).split("/")[-1]
    stem = last if is_url(source.location) else last.lstrip(".").partition(".")[0]
    name = re.sub(r"[^\w-]+", "-", stem).strip("-")[:60] or "source"
    name = "pushed" if source.location == STDIN else name
    return next(it for n in count(1) if (it := f"{name}-{n}" if n > 1 else name) not in taken)
