"""Picture search: an ordinary search of the pictures' own index, which is not logged."""

from base64 import b64decode
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import orjson

from striver.core.documents import Document, Place
from striver.core.errors import NoSuchDocument, StoreUnavailable
from striver.core.principals import principals_of
from striver.core.records import DEPTH
from striver.indexing.local_index import LocalIndex
from striver.indexing.passage_arrays import Locator
from striver.ingest.pictures.picture_index import PictureDetails, PictureIndex, guesses_of
from striver.mining.images.votes import Votes, by_votes
from striver.ranking.defaults import default_model
from striver.retrieval.backends import DEFAULT_BACKENDS
from striver.retrieval.places import anchor_fragment, breadcrumb_of
from striver.serving.block_file import BlockFile
from striver.serving.deployment import Rankers
from striver.serving.images.picture_mask import PictureMasks
from striver.serving.images.picture_results import GRID_SIZE, Picture, PictureResults
from striver.serving.pipeline import Searcher
from striver.serving.request import SearchRequest, Window
from striver.settings import Settings
from striver.store.erasing import FROM_VISITORS
from striver.store.store import Store
from striver.text.highlighting import Highlighter
from striver.text.syntax import clean_text

VOTES = f"{FROM_VISITORS}picture votes"
_SAME_SHAPE = 0.03
_SAME_COLOUR, _SAME_ON_AVERAGE = 16, 1.5


class _Found(NamedTuple):
    key: str
    document: Document
    details: PictureDetails


class Pictures:
    """The pictures of the sources that have `pictures = true`."""

    def __init__(
        self, settings: Settings, index: LocalIndex, store: Store, blocks: BlockFile
    ) -> None:
        self.settings, self.store, self._blocks = settings, store, blocks
        self.index = PictureIndex(index)
        self._ranker = default_model(DEFAULT_BACKENDS, {})  # Learned weights are for pages.
        self._votes: tuple[int, Votes] = -1, {}

    @cached_property
    def searcher(self) -> Searcher:
        """With the site's blocks and synonyms, and without its engines."""
        local: dict[str, object] = {
            "engines": {},
            "backends": DEFAULT_BACKENDS,
            "semantic": None,
            "fields": {},
        }
        settings, masks = self.settings.model_copy(update=local), PictureMasks(self.index.documents)
        rankers = Rankers(self.settings, self.store)
        return Searcher(settings, self.index.places, self.store, rankers, self._blocks, masks)

    def search(
        self,
        query: str = "",
        *,
        page: int = 1,
        size: int = GRID_SIZE,
        verbatim: bool = False,
        user: str | None = None,
        groups: Iterable[str] = (),
    ) -> PictureResults:
        """The pictures that this user may see. Nothing is logged."""
        window, principals = Window(page, size), principals_of(user, groups)
        text = clean_text(query)
        return self.serve(
            SearchRequest(text, window=window, verbatim=verbatim, principals=principals)
        )

    def serve(self, request: SearchRequest) -> PictureResults:
        window = request.window
        window.check_within(DEPTH)
        listed = self.searcher.serve(
            replace(request, visitor="", window=Window(1, DEPTH), ranker=self._ranker)
        )
        documents = listed.candidates.read(listed.keys, lambda it, docs: it.reader.stored(docs))
        found = [_Found(it.url or "", it, PictureDetails.of(it)) for it in documents]
        highlighter = Highlighter(listed.query, listed.mask.reader.analyzer)
        found = _without_repeats(sorted(found, key=lambda it: _doubt(it.document, highlighter)))
        if not listed.sort:
            votes = self._current_votes(listed.deployment.revision).get(listed.query_key, {})
            found = [found[at] for at in by_votes([it.key for it in found], votes)]
        shown = enumerate(found[window.start : window.end], window.start + 1)
        return PictureResults(
            request.text,
            [_picture(rank, it, highlighter) for rank, it in shown],
            total=len(found) if len(documents) < DEPTH else listed.candidates.total,
            listed=len(found),
            page=window.page,
            size=window.size,
            corrected=listed.corrected,
            suggestion=listed.suggestion,
            notes=(*listed.selected.typed.notes, *listed.candidates.notes),
            searched=listed.query.text,
        )

    def thumbnail(self, key: str, *, user: str | None = None, groups: Iterable[str] = ()) -> bytes:
        """A result's, in WebP."""
        self.require_visible(key, principals_of(user, groups))
        return self.webp(key)

    def require_visible(self, key: str, principals: tuple[str, ...]) -> None:
        if not self.searcher.visible(principals).reader.find([key]):
            raise NoSuchDocument("This picture is not in the index. It may have been removed.")

    def webp(self, key: str) -> bytes:
        """Whoever may see it."""
        if not (content := self.index.decoded([key.removeprefix("/")], "webp")[0]):
            raise NoSuchDocument("This picture has no thumbnail. The next sync makes one.")
        return content

    def _current_votes(self, revision: int) -> Votes:
        if revision != self._votes[0]:
            with suppress(StoreUnavailable), self.searcher.breaker, self.store.read() as state:
                self._votes = revision, orjson.loads(state.curation.artefact(VOTES) or b"{}")
        return self._votes[1]


def _doubt(document: Document, highlighter: Highlighter) -> tuple[bool, float]:
    """A picture that only guessed words find comes after the others, the surest first."""
    sure = sum(it for word, it in guesses_of(document).items() if highlighter.marked(word).marks)
    if not sure or highlighter.marked(f"{document.title}\n{document.text}").marks:
        return False, 0
    return True, -sure


def _without_repeats(found: list[_Found]) -> list[_Found]:
    """Less those that are an earlier one in another size or format.

    Two of one size and format that are not the same file differ, if only by a ticked box.
    """
    if not found:
        return found
    sketches = np.array([list(b64decode(it.details.sketch)) for it in found], np.int16)
    shapes = np.log([it.details.width / it.details.height for it in found])
    forms = [(it.details.width, it.details.name.rpartition(".")[2].lower()) for it in found]
    kept: list[int] = []
    for at, form in enumerate(forms):
        rivals = [it for it in kept if forms[it] != form]
        gaps = np.abs(sketches[rivals] - sketches[at])
        is_alike = (gaps.max(axis=1) <= _SAME_COLOUR) & (gaps.mean(axis=1) <= _SAME_ON_AVERAGE)
        if not (is_alike & (np.abs(shapes[rivals] - shapes[at]) <= _SAME_SHAPE)).any():
            kept.append(at)
    return [found[at] for at in kept]


def _picture(rank: int, found: _Found, highlighter: Highlighter) -> Picture:
    key, document, it = found
    locator = Locator(anchor=it.anchor, page=it.page, breadcrumb=tuple(it.breadcrumb))
    breadcrumb = breadcrumb_of(locator, it.holder_title)
    place = Place(anchor_fragment(locator), breadcrumb, it.page, it.passage)
    return Picture(
        rank,
        key,
        highlighter.marked(document.title),
        tuple(guesses_of(document)),
        it.width,
        it.height,
        it.name,
        it.holder_key or None,
        it.holder_title,
        place,
        place.link_in(it.url),
    )
