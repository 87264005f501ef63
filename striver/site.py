"""Opens a site's folder and wires the parts together."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from striver.core.errors import StriverError
from striver.core.principals import principals_of
from striver.core.records import PAGE_SIZE, Origin
from striver.core.signing import Secrets, make_secrets, read_secrets
from striver.experiments import lifecycle
from striver.indexing.local_index import LocalIndex
from striver.ingest.pictures.folders import collections_with_pictures
from striver.ranking.rankers import Ranker
from striver.ranking.trust import judge
from striver.serving import block_file
from striver.serving.autocomplete import Completer
from striver.serving.block_file import BlockFile
from striver.serving.deployment import Rankers
from striver.serving.derived import Derived, refresh_all
from striver.serving.fixes import Fixes
from striver.serving.news.site_news import News
from striver.serving.overrides import Overrides
from striver.serving.pipeline import Searcher
from striver.serving.related import SIZE, Recommendations, RelatedDocument, key_in
from striver.serving.request import SearchRequest, Window
from striver.serving.response import Results
from striver.settings import FILE_NAME, Settings, parse_settings, read_settings, starter_settings
from striver.store.database import PATIENCE, Database
from striver.store.job_runs import JobRun, JobRuns
from striver.store.store import Store
from striver.text.syntax import clean_text

if TYPE_CHECKING:
    from striver.serving.answers.answerer import Answerer
    from striver.serving.answers.direct_answer import DirectAnswer
    from striver.serving.categories import Categories
    from striver.serving.extraction.refreshing import Extraction
    from striver.serving.images.picture_search import Pictures
    from striver.serving.writes import PushResult, Writes

DATABASE_FILE = "striver.db"
_SIGNS_OF_USE = (DATABASE_FILE, "secrets.toml", "index", block_file.FILE_NAME)


def has_been_used(folder: Path) -> bool:
    """Whether a site's folder holds more than its settings."""
    return any((folder / name).exists() for name in _SIGNS_OF_USE)


def _several(texts: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(map(clean_text, [texts] if isinstance(texts, str) else texts))


class Site:
    """A folder with `striver.toml`, the indexes and the click log.

    `patience` is how many seconds to wait for a busy database.
    """

    def __init__(self, folder: Path, settings: Settings, patience: float = PATIENCE) -> None:
        self.folder = folder
        self.settings = settings
        self.index = LocalIndex(folder / "index", settings)
        url = settings.database_url
        file = folder / DATABASE_FILE
        self.store = Store(Database(url or file, patience, file, settings.language), judge)
        self.job_runs = JobRuns(folder, self.store if url else None)
        self.rankers = Rankers(settings, self.store)
        self._blocks = BlockFile(folder, self.store)
        self.searcher = Searcher(settings, self.index, self.store, self.rankers, self._blocks)
        parts = self.store, self.index, self.searcher, self._blocks
        self.overrides = Overrides(*parts, on_block=self._revise_guesses)
        self.fixes = Fixes(settings, self.store, self.searcher, self.overrides)
        self.recommendations = Recommendations(self.store, self.searcher.breaker, settings.related)
        self.news = News(settings.news, self.store, self.index)
        self.completer = Completer(self.store.database, self.searcher.breaker)

    @classmethod
    def open(cls, folder: str | os.PathLike[str] = ".", *, patience: float = PATIENCE) -> Self:
        """The site in this folder."""
        path = Path(folder).absolute()
        return cls(path, read_settings(path), patience)

    @classmethod
    def create(cls, folder: str | os.PathLike[str], settings: str | None = None) -> Self:
        """Make a site, with this text as its settings. An existing one is never overwritten."""
        path = Path(folder).absolute()
        if (path / FILE_NAME).exists():
            # Settings alone, as from version control, have had no database to lose.
            if not has_been_used(path):
                with cls.open(path) as unused:
                    unused._start_database()
            make_secrets(path)
            raise StriverError(f"{path} is a site already. Change its {FILE_NAME} instead.")
        settings = starter_settings("english") if settings is None else settings
        site = cls(path, parse_settings(settings, FILE_NAME))
        path.mkdir(parents=True, exist_ok=True)
        make_secrets(path)
        site._start_database()
        (path / FILE_NAME).write_text(settings, encoding="utf-8")
        return site

    def renew_database(self) -> None:
        """Give up a lost or damaged database, and start one that has only the blocks."""
        self.store.discard_damaged()
        self._start_database()

    def _start_database(self) -> None:
        self.store.database.create()
        with self.store.change() as state:
            if not state.experiments.all():
                lifecycle.start_baseline_test(state, time.time())
                for rule in self._blocks.read() or ():
                    state.curation.set_override(rule)
        self._blocks.update(self.overrides.all())

    @cached_property
    def secrets(self) -> Secrets:
        return read_secrets(self.folder)

    @property
    def categories(self) -> "Categories":
        return self.searcher.categories

    @cached_property
    def answerer(self) -> "Answerer":
        from striver.serving.answers.answerer import Answerer

        return Answerer(self.settings, self.store, self.searcher)

    @cached_property
    def extraction(self) -> "Extraction":
        from striver.serving.extraction.refreshing import Extraction

        return Extraction(self.settings, self.index, self.store.database)

    @cached_property
    def pictures(self) -> "Pictures":
        from striver.serving.images.picture_search import Pictures

        return Pictures(self.settings, self.index, self.store, self._blocks)

    def has_pictures(self) -> bool:
        """Whether a source was last indexed with `pictures`, even if it showed none."""
        return bool(collections_with_pictures(self.index.folder))

    def search(
        self,
        query: str = "",
        ranker: str = "live",
        *,
        page: int = 1,
        size: int = PAGE_SIZE,
        verbatim: bool = False,
        user: str | None = None,
        groups: Iterable[str] = (),
        filters: str | Iterable[str] = (),
        sort: str = "",
        facets: str | Iterable[str] = (),
    ) -> Results:
        """One ranker's results, as this user sees them. Nothing is logged.

        With `verbatim`, no word is corrected. A filter is `FIELD:VALUE`, as in `year:2015..`.
        """
        chosen = None if ranker == "live" else self.ranker(ranker)
        return self.searcher.search(
            SearchRequest(
                query,
                window=Window(page, size),
                ranker=chosen,
                verbatim=verbatim,
                principals=principals_of(user, groups),
                filters=_several(filters),
                sort=clean_text(sort),
                facets=_several(facets),
            )
        )

    def answer(
        self,
        question: str,
        *,
        user: str | None = None,
        groups: Iterable[str] = (),
        filters: str | Iterable[str] = (),
    ) -> "DirectAnswer | None":
        """The quote that answers a question, if one is likely right. Nothing is logged."""
        principals = principals_of(user, groups)
        request = SearchRequest(question, principals=principals, filters=_several(filters))
        return self.answerer.answer(self.answerer.masked(request))

    def related(
        self, key: str, *, size: int = SIZE, user: str | None = None, groups: Iterable[str] = ()
    ) -> list[RelatedDocument]:
        """What goes with the document that has this key or URL, as this user sees it."""
        reader = self.searcher.visible(principals_of(user, groups)).reader
        return self.recommendations.related(reader, key_in(reader, key), size)

    def recommended(
        self,
        visitor: str = "",
        *,
        size: int = SIZE,
        user: str | None = None,
        groups: Iterable[str] = (),
    ) -> list[RelatedDocument]:
        """Suggestions from what the user, else the visitor, opened; or the most opened."""
        reader = self.searcher.visible(principals_of(user, groups)).reader
        name = self.secrets.user_pseudonym(user) if user else self.secrets.pseudonym(visitor)
        return self.recommendations.suggested(reader, name, size, or_popular=True)

    def put_documents(
        self,
        records: Iterable[Mapping[str, object]] | Mapping[str, object],
        collection: str | None = None,
        *,
        engine: str | None = None,
        replace: bool = False,
    ) -> "PushResult":
        """Add or replace documents by id: all of them, or none. They are then searchable.

        Only with `replace` may they take the ids of another source's documents.
        """
        from striver.ingest.pushing import as_json

        batch = list(as_json([records] if isinstance(records, Mapping) else records))
        return self.writes(collection, engine).put(batch, replace)

    def delete_documents(
        self,
        ids: Iterable[str | int] | str | int,
        collection: str | None = None,
        *,
        engine: str | None = None,
    ) -> int:
        """Delete documents by id: all of them, or none. Returns how many."""
        listed = [ids] if isinstance(ids, str | int) else ids
        return self.writes(collection, engine).delete(list(map(str, listed)))

    def writes(self, collection: str | None = None, engine: str | None = None) -> "Writes":
        from striver.serving.writes import Writes

        parts = self.settings, self.index, self.overrides, self.news
        return Writes(
            *parts,
            collection,
            engine,
            on_written=self.extraction.after_write,
            on_withdrawn=self._revise_guesses,
        )

    def ranker(self, name: str, origin: Origin = "real") -> Ranker:
        """The ranker that this name stands for now; `origin` says whose `live` is meant."""
        deployment = self.searcher.deployment(origin)  # This also drops models that have changed.
        if name == "live":
            return deployment.rankers[deployment.live]
        with self.store.read() as state:
            frozen = self.rankers.freeze(state, name, origin)
        return self.rankers.get(frozen)

    def origin(self, chosen: Origin | None = None) -> Origin:
        """Whose clicks a command works on: real ones, unless there are only simulated ones."""
        if chosen or self.settings.demo:
            return chosen or "simulated"
        log = self.store.log
        return "simulated" if log.has("simulated") and not log.has("real", clicked=True) else "real"

    def refresh_derived(self, thorough: bool) -> list[str]:
        """Refresh, in this order, all that is derived from the documents or the log."""
        members: dict[str, Callable[[], Derived]] = {
            "the categoriser": lambda: self.categories,
            "the extracted fields": lambda: self.extraction,
            "the news": lambda: self.news,
            **({"the answers": lambda: self.answerer} if thorough else {}),
            "the related documents": lambda: self.recommendations.pairs,
        }
        if self.has_pictures():
            from striver.serving.images.picture_upkeep import PictureUpkeep

            members["the pictures"] = lambda: PictureUpkeep(self.pictures)
        return refresh_all(members, thorough)

    def _revise_guesses(self) -> None:
        if self.has_pictures():
            from striver.serving.images.picture_upkeep import PictureUpkeep

            PictureUpkeep(self.pictures).revise_guesses()

    def after_indexing(self) -> list[str]:
        """Bring what is derived from the documents up to date; returns sentences about it."""
        self.index.refresh()
        self.overrides.bind()
        return self.refresh_derived(thorough=False)

    def retrain(
        self, origin: Origin | None = None, *, now: float | None = None, dry_run: bool = False
    ) -> list[str]:
        """Do what is due of the offline job; returns a sentence for each step."""
        from striver.experiments.retrain import Retraining

        failed = {} if dry_run else self.index.purge()
        notes = [f"Deleted documents may remain in {name}: {why}" for name, why in failed.items()]
        parts = (self.store, self.settings, self.rankers, self.refresh_derived)
        job = Retraining(*parts, self.origin(origin), now or time.time(), dry_run)
        if dry_run:
            return job.run()
        try:
            notes += job.run()
        except (StriverError, OSError) as error:
            self.job_runs.add([JobRun("retrain", [job.origin], time.time(), str(error))])
            raise
        self.job_runs.add([JobRun("retrain", [job.origin], time.time(), notes=notes)])
        return notes

    def close(self) -> None:
        self.index.close()
        if self.settings.engines:
            self.searcher.engines.close()
        self.store.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
