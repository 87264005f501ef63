"""Chooses the news that one visitor follows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from striver.core.arrays import Array
from striver.core.errors import NoSuchDocument, StoreUnavailable, StriverError
from striver.indexing.reader import IndexReader
from striver.indexing.schema import Field
from striver.mining.streams.keywords import TermCounts
from striver.mining.streams.topic_names import topic_name
from striver.mining.streams.tracking import Profile, Profiles
from striver.serving.news.site_news import News
from striver.serving.news.user_views import NewsItem, NewsView, starts_of_documents, title_of
from striver.serving.pipeline import Searcher
from striver.serving.related import key_in
from striver.serving.request import MAX_LIKED, SearchRequest
from striver.serving.stages import Matched
from striver.store.subscriptions import Interest, Subscription, Subscriptions

MAX_CHARACTERS = 500
_MOST_OPENED = 20
_SHARE_OF_WORDS = 0.75


@dataclass(frozen=True, slots=True)
class Followed:
    """A feed at one moment."""

    view: NewsView
    items: list[NewsItem]
    opened: int
    """How many opened documents it has learned from."""


@dataclass(frozen=True, slots=True)
class Feeds:
    """As a user with these principals sees them."""

    searcher: Searcher
    news: News
    subscriptions: Subscriptions
    principals: tuple[str, ...]

    def interest(self, query: str, filters: tuple[str, ...], names: tuple[str, ...]) -> Interest:
        """Raises unless it can be followed. `names` are documents' keys, addresses or ids."""
        interest = Interest(query, filters, names)
        if interest == Interest():
            raise StriverError("There is nothing to follow. Give a search, or mark a few results.")
        if len(interest.search) > MAX_CHARACTERS:
            raise StriverError(
                f"Shorten the search and its filters to {MAX_CHARACTERS} characters."
            )
        if len(names) > MAX_LIKED:
            raise StriverError(f"Mark at most {MAX_LIKED} results.")
        reader = self._reader()
        try:
            keys = tuple(dict.fromkeys(key_in(reader, name) for name in names))
        except NoSuchDocument:
            raise NoSuchDocument("Only documents that this site holds can be followed.") from None
        self._search(interest)
        return Interest(query, filters, keys)

    def name(self, interest: Interest) -> str:
        """It is made anew each time, since a document that named it may since have been hidden."""
        if interest.search:
            return interest.search
        reader = self._reader()
        if not (starts := _starts(reader, interest.keys)):
            return "Documents that cannot be shown"
        titles = [title_of(each) or "Untitled" for each in starts]
        return topic_name(titles, [text for _, text in starts], reader.analyzer)

    def followed(self, subscription: Subscription) -> Followed:
        """What has the search's words or an example's topic, and what fits the profile."""
        interest = subscription.interest
        try:
            search = self._search(interest)
        except StoreUnavailable:
            raise
        except StriverError:  # A field that it names has gone, or is hidden.
            return Followed(self.news.view(self.searcher.visible(self.principals)), [], 0)
        mask = search.mask if search else self.searcher.visible(self.principals)
        view, reader = self.news.view(mask), mask.reader
        examples = _terms(reader, interest.keys)
        opened = _terms(reader, self.subscriptions.opened(subscription, _MOST_OPENED))
        if search and opened and search.query.topic:
            examples.append(TermCounts.of(search.query.topic, "", reader.analyzer))
        profiles = Profiles([Profile(view.weights, examples, opened)] if examples else [])
        has_words = np.zeros(reader.size, bool)
        if search and not (interest.keys and search.query.is_browsing):  # Filters only narrow.
            has_words = _has_words(search)
        topics = {item.topic for item in view.items if item.key in interest.keys}
        items = [
            item
            for item in view.items
            if not search or search.matches.admits(item.doc)
            if has_words[item.doc] or item.topic in topics or profiles.matching(item.expanded)
        ]
        return Followed(view, items, len(opened))

    def _reader(self) -> IndexReader:
        return self.searcher.visible(self.principals).reader

    def _search(self, interest: Interest) -> Matched | None:
        if not interest.search:
            return None
        # A word that no document has yet is just what someone may wait for, so none is corrected.
        request = SearchRequest(
            interest.query,
            verbatim=True,
            local_only=True,
            filters=interest.filters,
            predicted=True,
            principals=self.principals,
        )
        return self.searcher.match(self.searcher.mask(self.searcher.parse(request)))


def _has_words(search: Matched) -> Array:
    """By document. A feed has no ranking to bury weak matches, so it needs nearly every word."""
    matches, query = search.matches, search.query
    credits = matches.terms.credits(1.0, unfinished=False)
    counts = np.zeros(matches.reader.size, np.int16)
    for terms in credits.T:
        holders = [matches.lookup.holders(term, Field.TEXT) for term in terms.nonzero()[0].tolist()]
        counts[np.concatenate(holders)] += 1
    needed = math.ceil(_SHARE_OF_WORDS * credits.shape[1])
    if query.text.split().count("OR") > sum(it.written.split().count("OR") for it in query.clauses):
        needed = min(needed, 1)  # It is an operator, since no clause has it.
    is_match = np.zeros(len(counts), bool)
    is_match[matches.docs] = counts[matches.docs] >= needed
    return is_match


def _starts(reader: IndexReader, keys: Sequence[str]) -> list[tuple[str, str]]:
    found = reader.find(keys)
    return starts_of_documents(reader, np.array([found[it] for it in keys if it in found], np.intp))


def _terms(reader: IndexReader, keys: Sequence[str]) -> list[TermCounts]:
    return [TermCounts.of(*start, reader.analyzer) for start in _starts(reader, keys)]
