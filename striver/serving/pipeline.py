"""One search, top to bottom: parse, mask, match, candidates, rank, interleave, log, respond."""

import random
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial, reduce
from typing import TYPE_CHECKING

import numpy as np

from striver.core.documents import Answer
from striver.core.errors import NotShown, StoreUnavailable
from striver.core.fields import FieldKind
from striver.core.keys import canonical_key, stable_number
from striver.core.records import DEPTH, Impression, Listing, Origin
from striver.core.signing import is_user_pseudonym
from striver.indexing.local_index import LocalIndex
from striver.indexing.reader import IndexReader
from striver.ranking import listings
from striver.ranking.exploration import explore
from striver.ranking.model import Model
from striver.ranking.rankers import Rankings
from striver.retrieval.candidates import Candidates
from striver.retrieval.correction import correct
from striver.retrieval.feedback import add_feedback
from striver.retrieval.finishing import finished
from striver.retrieval.known_fields import KnownFields, kinds_of
from striver.retrieval.mask import Mask, Masks
from striver.retrieval.matches import Matches
from striver.retrieval.operators import resolve_operators
from striver.retrieval.semantic import is_known_to_model
from striver.retrieval.terms import QueryTerms
from striver.serving.block_file import BlockFile
from striver.serving.categories import Categories
from striver.serving.category_views import CategoryViews
from striver.serving.corrected_hits import ask_corrected
from striver.serving.deployment import Deployment, Deployments, Rankers
from striver.serving.extraction.published_values import ExtractionViews
from striver.serving.impression import new_impression, pending_id
from striver.serving.request import SORTED_DEPTH, SearchRequest, Window
from striver.serving.response import Results, respond
from striver.serving.selecting import Selected, select
from striver.serving.stages import Interleaved, Listed, Masked, Matched, Parsed, Ranked, Retrieved
from striver.settings import Settings
from striver.store.breaker import Breaker
from striver.store.store import Store
from striver.text.analysis import Analyzer
from striver.text.query_keys import query_key
from striver.text.syntax import parse
from striver.text.typed_filters import TypedFilters

if TYPE_CHECKING:
    from striver.engines.federation import Federation
    from striver.serving.topics import ResultTopics

REPEAT_SECONDS = 30 * 60
"""For this long, a visitor who repeats a search continues its impression."""


class Searcher:
    """Serves searches and records clicks. It goes on serving while the store is unavailable."""

    def __init__(
        self,
        settings: Settings,
        index: LocalIndex,
        store: Store,
        rankers: Rankers,
        block_file: BlockFile,
        masks: Masks | None = None,
    ) -> None:
        self._settings = settings
        self._index = index
        self._store = store
        self._rankers = rankers
        self._analyzer = Analyzer(settings.language)
        self._masks = masks or Masks()
        self.breaker = Breaker()
        self.categories = Categories(store, self.breaker, index, settings.language)
        self._category_views = CategoryViews(self.categories)
        self._extracted = (
            ExtractionViews(settings, store, self.breaker) if settings.extract else None
        )
        self._deployments = Deployments(
            store, self.breaker, rankers, block_file, self._analyzer, settings.synonyms
        )

    def search(self, request: SearchRequest) -> Results:
        """One page of results."""
        return respond(self.serve(request))

    def serve(self, request: SearchRequest) -> Listed:
        """The request's whole list: the one that its visitor is paging through, or a new one."""
        retrieved = self._retrieved(request)
        keys = retrieved.candidates.sorted
        if keys is not None and request.window.end > DEPTH and not request.topic:
            # That is further than the log's lists go.
            ids = retrieved.candidates.distinct_ids(keys)
            return Listed(**retrieved.retrieved_fields(), keys=keys, ids=ids)
        return self.resume(retrieved) or self.log(self.interleave(self.rank(retrieved)))

    def parse(self, request: SearchRequest) -> Parsed:
        query = parse(request.text, request.plain, may_browse=not request.text.strip())
        return Parsed(request, query.text, query, query_key(query, self._analyzer))

    def mask(self, search: Parsed) -> Masked:
        request = search.request
        deployment = request.draft or self.deployment(request.origin)
        reader = self._index.reader()
        if self._extracted:
            reader = self._extracted.over(reader, deployment.revision)
        reader = self._category_views.over(reader, deployment, request.predicted)
        selected = Selected(TypedFilters(search.text))
        if request.names_fields:
            visible = self._mask_for(request, reader, deployment.rules.always).reader
            selected = select(request, search.text, visible, partial(self._remote_fields, request))
        if selected.selection.filters or selected.selection.sort:
            query = parse(selected.typed.rest, request.plain, may_browse=True)
            search = replace(search, query=query, query_key=query_key(query, self._analyzer))
        mask, pins = self._rules(request, deployment, reader, [search.query_key])
        masked = Masked(
            **vars(search),
            deployment=deployment,
            mask=mask,
            pins=pins,
            selected=selected,
            redirect=None,
        )
        masked.redirect = _redirect(masked)
        request.window.check_within(SORTED_DEPTH if masked.sort else DEPTH)
        return masked

    def match(self, search: Masked) -> Matched:
        """Ask the engines, and find the query's words: mended, if no source knows them."""
        request = search.request
        search.query = resolve_operators(search.query, search.mask.reader)
        if request.typing and (whole := finished(search.query, search.mask.reader)):
            # `vacu` shares the clicks and the rules of `vacuum`, and still finds `vacuole`.
            search = replace(self._searching_for(search, whole), query=search.query)
        answers: Callable[[], Iterable[Answer]] = tuple
        if self._asks_engines(request) and (search.query.text or search.sort):
            ask = partial(self.engines.ask, search.query, principals=request.principals)
            corrections = search.deployment.corrections
            answers = cache(ask_corrected(ask, search.selected.selection, corrections))
        search.pins = _pins_that_hold(search)
        matches = _matches(search)
        sure, likely = correct(matches, partial(is_known_to_model, matches))
        if sure and not request.verbatim and not any(answer.hits for answer in answers()):
            search = self._searching_for(search, sure)
            search.pins = _pins_that_hold(search)
            matches = _matches(search)
        suggestion = likely and search.selected.typed.after(likely)
        return Matched(**vars(search), matches=matches, answers=answers, suggestion=suggestion)

    def retrieve(self, search: Matched) -> Retrieved:
        """The backends' results, with the pinned ones and those that the models remember."""
        request = search.request
        in_use = search.deployment.rankers.values() if request.visitor else [search.ranker]
        models = [ranker for ranker in in_use if isinstance(ranker, Model)]
        candidates = Candidates(
            search.matches,
            search.mask,
            self._settings.backends,
            search.answers,
            extra_keys=[key for model in models for key in model.remembered(search.query_key)],
            pinned=search.pins,
            sort=search.sort,
            depth=max(DEPTH, min(request.window.end, SORTED_DEPTH)),
        )
        rankings = Rankings(candidates, search.query_key)
        key = search.dedup_key_with(candidates)
        return Retrieved(**vars(search), candidates=candidates, rankings=rankings, dedup_key=key)

    def resume(self, search: Retrieved) -> Listed | None:
        """The stored list that this request continues, unless it is known to be another's."""
        request = search.request
        may_continue = request.impression or request.window.start or request.pending
        if not (request.visitor and may_continue):
            return None
        with suppress(StoreUnavailable), self.breaker:
            stored = self._store.log.find(request.impression) if request.impression else None
            if not (stored and _continues(search, stored)):
                stored = self._store.log.find_repeat(
                    search.dedup_key, request.time - REPEAT_SECONDS
                )
            return self._show(search, stored) if stored else None
        return None

    def rank(self, search: Retrieved) -> Ranked:
        """Each ranker's order: of the experiment's rankers if the visitor takes part, else one."""
        request, experiment = search.request, None
        if (keys := search.candidates.sorted) is not None:
            rows = {key: row for row, key in enumerate(search.candidates.keys)}
            order = np.array([rows[key] for key in keys], np.intp)
            return Ranked(**vars(search), experiment=None, arm=None, orders=[order])
        if request.visitor and search.flag != "filtered":
            lot = request.seed or search.dedup_key
            experiment = search.deployment.experiment_for(request.visitor, lot)
        is_split = experiment and experiment.method == "split"
        arm = listings.arm_of(experiment, request.visitor) if experiment and is_split else None
        pinned = [row for _, row in listings.pinned_rows(search.pins, search.candidates.keys)]
        orders = [
            listings.without(search.rankings.by(ranker).rows, pinned)
            for ranker in search.competing(experiment)
        ]
        return Ranked(**vars(search), experiment=experiment, arm=arm, orders=orders)

    def interleave(self, search: Ranked) -> Interleaved:
        """One list from the orders, explored, with the pins, and narrowed to any topic."""
        request, keys = search.request, search.candidates.keys
        # The draws follow from the request, so that they hold without a store too.
        seed = request.seed or stable_number(search.dedup_key, request.time // REPEAT_SECONDS)
        rng, draws = random.Random(seed), dict[str, list[int]]()
        slots = listings.merge(search.orders, search.experiment, search.arm, rng)
        if request.visitor and search.experiment is None and not search.flag:
            slots, draws = explore(slots, search.rankings.by(search.ranker), rng)
        slots = listings.with_pins(slots, listings.pinned_rows(search.pins, keys))
        topics = self.topics(search) if request.topic else None
        if topics and request.topic:
            rows = {key: row for row, key in enumerate(keys)}
            members = [rows[key] for key in topics.members(request.topic) if key in rows]
            slots = listings.alone(np.array(members, np.intp))
        return Interleaved(
            **vars(search), slots=slots, seed=seed, draws=draws, rng=rng, topics=topics
        )

    def log(self, search: Interleaved) -> Listed:
        """Store the list. A visitor who has just made the same search keeps the one they had."""
        request, keys = search.request, search.listed_keys()
        ids = search.candidates.distinct_ids(keys)
        if request.visitor and request.pending:
            pending = pending_id(search, keys)
            return Listed(**search.retrieved_fields(), keys=keys, ids=ids, pending=pending)
        if request.visitor:
            impression = new_impression(search, keys, ids)
            since = None if request.first else request.time - REPEAT_SECONDS
            with suppress(StoreUnavailable), self.breaker:
                stored = self._store.log.add(impression, search.dedup_key, since)
                return self._show(search, stored, search.topics)
        return Listed(**search.retrieved_fields(), keys=keys, ids=ids, topics=search.topics)

    def log_pending(self, impression: str, request: SearchRequest) -> Listed:
        """Make a pending request's list again, and store it if it is the one that was shown."""
        search = self.interleave(self.rank(self._retrieved(request)))
        keys = search.listed_keys()
        made = new_impression(search, keys, search.candidates.distinct_ids(keys))
        if made.id == impression:
            with self.breaker:
                made = self._store.log.add(made, search.dedup_key, request.time - REPEAT_SECONDS)
        if made.id != impression:
            raise NotShown("The site has changed since that search, so it was not logged.")
        ids = made.listing.ids
        return Listed(**search.retrieved_fields(), keys=keys, ids=ids, impression=made)

    def extend(self, impression: str, request: SearchRequest) -> bool:
        """Note that the request's page of a stored list was shown. False if none has this id."""
        with self.breaker:
            if stored := self._store.log.find(impression):
                self._extend_seen(stored, request)
        return stored is not None

    def topics(self, search: Retrieved) -> "ResultTopics":
        """Of the list that the visitor sees or, if it is narrowed to a topic, saw before."""
        from striver.serving.topics import result_topics

        if isinstance(search, Listed) and search.topics:
            return search.topics
        if isinstance(search, Listed) and not search.request.topic:
            keys = search.keys
        else:
            keys = self._unnarrowed(search)
        return result_topics(search.candidates, keys, search.query.text)

    def deployment(self, origin: Origin = "real") -> Deployment:
        """What these visitors get. Only in the demo do real ones get simulated models."""
        return self._deployments.current(self._rankers.served(origin))

    def visible(self, principals: tuple[str, ...] | None = ()) -> Mask:
        """The mask of a request that has no query. With None, it has only the blocks."""
        request = SearchRequest("", principals=principals or (), unrestricted=principals is None)
        return self.mask(self.parse(request)).mask

    def fields(self, principals: tuple[str, ...] = ()) -> dict[str, FieldKind]:
        """The fields that this user's searches may name, each with its kind."""
        request = SearchRequest("", principals=principals)
        reader, remote = self.mask(self.parse(request)).mask.reader, self._remote_fields(request)
        return {
            name: min(kinds_of(reader, name), default=remote.get(name, "keyword"))
            for name in KnownFields(reader, lambda: remote)
        }

    def unmasked(self, request: SearchRequest, extra_keys: Iterable[str] = ()) -> Retrieved:
        """The candidates whatever pins, blocks and access lists say, for the operator's tools."""
        search, pins = self.mask(self.parse(request)), dict.fromkeys(extra_keys, 1)
        mask = Mask(search.mask.reader.whole)
        untrained = replace(self._deployments.untrained, rewrites=search.deployment.rewrites)
        return self.retrieve(
            self.match(replace(search, deployment=untrained, mask=mask, pins=pins))
        )

    def click(
        self,
        impression: str,
        result: str,
        *,
        when: float | None = None,
        flag: str | None = None,
        seen_by: tuple[str, ...] | None = None,
        durable: bool = True,
    ) -> None:
        """Store a click on the result with this id or key. Raises unless it is stored.

        With `seen_by`, a result that is restricted to others counts as one that was not shown.
        Without `durable`, the caller must sync the database before it acknowledges the click.
        """
        mask = (
            None
            if seen_by is None
            else self._masks.over(self._index.reader(), frozenset(), seen_by)
        )

        def locate(listing: Listing) -> int:
            for names, name in ((listing.ids, result), (listing.keys, canonical_key(result))):
                if name in names and not (mask and mask.withholds(listing.keys[names.index(name)])):
                    return names.index(name) + 1
            raise NotShown("That impression did not show this result.")

        with self.breaker:
            origin = self._store.log.add_click(impression, locate, when or time.time(), flag)
            if durable and origin == "real":
                self._store.database.sync()

    @cached_property
    def engines(self) -> "Federation":
        from striver.engines.federation import Federation

        return Federation(self._settings.engines, self._settings.deadline)

    def _retrieved(self, request: SearchRequest) -> Retrieved:
        return self.retrieve(self.match(self.mask(self.parse(request))))

    def _unnarrowed(self, search: Retrieved) -> list[str]:
        """The visitor's list without the topic: as it was logged, else as it would be made."""
        request = replace(search.request, topic=None, window=Window())
        whole = replace(Retrieved(**search.retrieved_fields()), request=request)
        whole.dedup_key = whole.dedup_key_with(whole.candidates)
        with suppress(StoreUnavailable), self.breaker:
            since = request.time - REPEAT_SECONDS
            if request.visitor and (stored := self._store.log.find_repeat(whole.dedup_key, since)):
                return stored.listing.keys
        return self.interleave(self.rank(whole)).listed_keys()

    def _asks_engines(self, request: SearchRequest) -> bool:
        return bool(self._settings.engines) and not request.local_only

    def _remote_fields(self, request: SearchRequest) -> dict[str, FieldKind]:
        kinds = self.engines.fields(request.principals) if self._asks_engines(request) else {}
        withheld = [name for name, each in self._settings.fields.items() if not each.published]
        return {name: kind for name, kind in kinds.items() if name not in withheld}

    def _rules(
        self,
        request: SearchRequest,
        deployment: Deployment,
        reader: IndexReader,
        query_keys: list[str],
    ) -> tuple[Mask, dict[str, int]]:
        if not any(map(deployment.rules.concern, query_keys)):
            return self._mask_for(request, reader, deployment.rules.always), {}
        blocked = reduce(frozenset.union, map(deployment.rules.blocked, query_keys))
        mask = self._mask_for(request, reader, blocked)
        pins = (deployment.rules.pinned(key, mask.reader) for key in reversed(query_keys))
        return mask, reduce(dict.__or__, pins)

    def _mask_for(
        self, request: SearchRequest, reader: IndexReader, blocked: frozenset[str]
    ) -> Mask:
        principals = None if request.unrestricted else request.principals
        return self._masks.over(reader, blocked, principals)

    def _searching_for(self, search: Masked, text: str) -> Masked:
        """The search with a corrected query. The operator's rules for either spelling hold."""
        query = resolve_operators(search.query.with_text(text), search.mask.reader)
        keys = [search.query_key, query_key(query, self._analyzer)]
        search = replace(search, query=query, query_key=keys[1])
        if search.deployment.rules.concern(keys[1]):
            search.mask, search.pins = self._rules(
                search.request, search.deployment, search.mask.reader.whole, keys
            )
        search.redirect = search.redirect or _redirect(search)
        return search

    def _show(
        self, search: Retrieved, stored: Impression, topics: "ResultTopics | None" = None
    ) -> Listed:
        keys, ids = stored.listing.keys, stored.listing.ids
        listed = Listed(**search.retrieved_fields(), keys=keys, ids=ids, topics=topics)
        if search.request.pending:
            listed.pending = stored.id
        else:
            self._extend_seen(stored, search.request)
            listed.impression = stored
        return listed

    def _extend_seen(self, stored: Impression, request: SearchRequest) -> None:
        seen = min(request.window.end, len(stored.listing.keys))
        if seen > stored.seen and not request.robot:
            self._store.log.extend_seen(stored.id, seen)


def _pins_that_hold(search: Masked) -> Mapping[str, int]:
    """None in a sorted list, and none for a document that the filters leave out."""
    if search.sort:
        return {}
    if not search.pins or (within := search.selected.within) is None:
        return search.pins
    docs = search.mask.reader.find(list(search.pins))
    return {key: rank for key, rank in search.pins.items() if key not in docs or within[docs[key]]}


def _continues(search: Retrieved, stored: Impression) -> bool:
    """A user's list is theirs alone, and only while they may see all of it."""
    request = search.request
    if (stored.query, stored.origin) != (search.logged_text, request.origin):
        return False
    if not is_user_pseudonym(stored.visitor):
        return request.first or stored.visitor == request.visitor
    is_whole = not any(map(search.mask.withholds, stored.listing.keys))
    return is_whole and stored.visitor == request.visitor


def _redirect(search: Masked) -> str | None:
    """None for a search that asks for more than its words: that visitor wants a list."""
    url = search.deployment.rewrites.redirect(search.query_key, search.mask)
    request, selection = search.request, search.selected.selection
    wants_list = selection.filters or selection.sort or request.like or request.topic
    return None if wants_list or request.plain else url


def _matches(search: Masked) -> Matches:
    reader = search.mask.reader
    terms = QueryTerms(
        search.query, reader, search.request.typing, search.deployment.rewrites.thesaurus
    )
    liked = list(reader.find(search.request.like).values())
    add_feedback(terms, reader, liked)
    return Matches(reader, terms, liked, pinned=list(search.pins), within=search.selected.within)
