"""The queries on which one ranker of an experiment gains and loses most."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from striver.core.records import PAGE_SIZE
from striver.experiments.verdicts import Reading, Standing, over_the_cap
from striver.indexing.reader import IndexReader
from striver.reporting.traffic import WINDOW
from striver.store.models import version_number
from striver.store.recent import LoggedSearch, recent_searches
from striver.store.store import Store

_QUERIES = 5
_TOP = 5
_SEARCHES_READ = 10


@dataclass(frozen=True, slots=True)
class RankedResult:
    """A result in one ranker's list. `other_rank` is None if the other did not list it."""

    rank: int
    other_rank: int | None
    key: str
    title: str
    clicks: int


@dataclass(frozen=True, slots=True)
class QueryEffect:
    """Visitors who preferred each side, and the two lists at the query's newest search."""

    query: str
    wins: int
    losses: int
    new: list[RankedResult]
    old: list[RankedResult]


@dataclass(frozen=True, slots=True)
class Effects:
    experiment: int
    new: str
    old: str
    helped: list[QueryEffect]
    hurt: list[QueryEffect]


def query_effects(
    store: Store, reader: IndexReader, standing: Standing, read: Reading
) -> Effects | None:
    """The experiment's newest model, or else its first ranker, against the next one."""
    experiment = standing.experiment
    rankers = experiment.rankers
    new = max(range(len(rankers)), key=lambda team: version_number(rankers[team]) or 0)
    old = next((team for team, name in enumerate(rankers) if name != rankers[new]), None)
    if old is None or standing.arms:  # In a split, no visitor chooses between the two.
        return None
    searches: dict[str, list[LoggedSearch]] = defaultdict(list)
    votes: dict[str, dict[str, bool]] = defaultdict(dict)
    left_out = over_the_cap(store, standing, read)
    for each in recent_searches(store.database, standing.origin, WINDOW, standing.last_impression):
        if each.experiment == experiment.id and each.credits and not each.flag:
            credits = [int(credit) for credit in each.credits.split(",")]
            if credits[new] != credits[old] and each.number not in left_out:
                searches[each.query_key].append(each)
                votes[each.query_key].setdefault(each.visitor, credits[new] > credits[old])
    margins = {key: 2 * sum(cast.values()) - len(cast) for key, cast in votes.items()}

    def effect(key: str) -> QueryEffect:
        numbers = (search.number for search in searches[key][:_SEARCHES_READ])
        impressions = [impression for _, impression in store.log.fetch(numbers)]
        clicks = Counter(
            each.listing.keys[click.rank - 1]
            for each in impressions
            for click in each.clicks
            if not click.flag
        )
        listing = impressions[-1].listing

        def ranking(team: int, other: int) -> list[RankedResult]:
            ranks = listing.ranker_ranks
            rows = sorted(zip(ranks[team], ranks[other], listing.keys, listing.ids, strict=True))
            return [
                RankedResult(rank, other_rank or None, key, _title(reader, key, id), clicks[key])
                for rank, other_rank, key, id in rows
                if 0 < rank <= (PAGE_SIZE if clicks[key] else _TOP)
            ]

        wins = sum(votes[key].values())
        query = impressions[-1].query
        return QueryEffect(
            query, wins, len(votes[key]) - wins, ranking(new, old), ranking(old, new)
        )

    def leading(sign: int) -> list[QueryEffect]:
        keys = [key for key, margin in margins.items() if sign * margin > 0]
        keys.sort(key=lambda key: (-abs(margins[key]), len(votes[key])))
        return [effect(key) for key in keys[:_QUERIES]]

    return Effects(experiment.id, rankers[new], rankers[old], leading(1), leading(-1))


def _title(reader: IndexReader, key: str, document_id: str) -> str:
    # The log keeps no titles, so a remote result goes by its address.
    document = reader.document(key)
    if document and document.title:
        return document.title
    return key.removeprefix("//") if key.startswith("/") else document_id
