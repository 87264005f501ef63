"""The log's record of a list: what was shown, how it came to be, and the features' inputs."""

import hashlib
import secrets

import numpy as np

from striver.core.records import FILTERED, HALF_TYPED, HIDDEN, Impression, Listing
from striver.ranking.listings import ranks_in
from striver.ranking.snapshots import for_log
from striver.retrieval.finishing import is_finished
from striver.retrieval.matches import Matches
from striver.retrieval.terms import QueryTerms
from striver.serving.stages import Interleaved


def pending_id(search: Interleaved, keys: list[str]) -> str:
    """The id of a list that may be logged later. Made again, only the same list has the same id."""
    teams = [team for _, team in search.slots]
    made = search.dedup_key, search.seed, search.flag, keys, teams
    return hashlib.blake2b(repr(made).encode(), digest_size=10).hexdigest()


def new_impression(search: Interleaved, keys: list[str], ids: list[str]) -> Impression:
    """`keys` and `ids` name the results in the search's slots."""
    request, candidates, experiment = search.request, search.candidates, search.experiment
    listed, teams = zip(*search.slots, strict=True) if keys else ((), ())
    rows, flag = np.array(listed, np.intp), search.flag
    listing = Listing(
        keys=keys,
        ids=ids,
        teams=list(teams),
        method=experiment.method if experiment else "single",
        rankers=experiment.rankers if experiment else (search.deployment.live,),
        ranker_ranks=[ranks_in(order, rows, len(candidates.keys)) for order in search.orders],
        arm=search.arm,
        seed=search.seed,
        draws=search.draws,
        milliseconds={name: round(s * 100_000) / 100 for name, s in candidates.seconds.items()},
        failures=candidates.failures,
    )
    return Impression(
        id=pending_id(search, keys) if request.pending else secrets.token_hex(10),
        time=request.time,
        origin=request.origin,
        visitor=request.visitor,
        network="" if flag else request.network,
        query=search.logged_text,
        query_key=search.query_key,
        listing=listing,
        seen=min(request.window.end, len(keys)),
        total=candidates.total,
        experiment=experiment.id if experiment else None,
        flag=flag,
        recognised=not request.first and _may_be_offered(search),
        excuse=None if flag else _excuse(search, keys),
        snapshot=None if flag else for_log(search.rankings.features.snapshot, rows, search.rng),
    )


def _excuse(search: Interleaved, keys: list[str]) -> str | None:
    reader, typing = search.mask.reader, search.request.typing
    if keys:
        may_be_half = typing and search.matches.terms.is_completed
        return HALF_TYPED if may_be_half and not is_finished(search.query, reader) else None
    if any(clause.field in ("url", "categories") for clause in search.query.clauses):
        return FILTERED
    if not reader.hides_documents:
        return None
    terms = QueryTerms(search.query, reader.whole, typing, search.deployment.rewrites.thesaurus)
    return HIDDEN if len(Matches(reader.whole, terms).docs) else None


def _may_be_offered(search: Interleaved) -> bool:
    """Neither a typo nor half a word may become a completion, however many people type it."""
    is_whole = not search.request.typing or is_finished(search.query, search.mask.reader)
    return is_whole and search.query.text == search.logged_text
