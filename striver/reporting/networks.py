"""What the operator should know of the networks that recent searches came from."""

from collections import Counter
from collections.abc import Sequence

from striver.core.networks import period_of
from striver.core.records import Origin
from striver.store.networks import has_many_networks
from striver.store.recent import LoggedSearch
from striver.store.store import Store

_LEAST_NAMES, _LARGE_SHARE = 50, 1 / 3


def network_notices(
    store: Store, origin: Origin, window: Sequence[LoggedSearch], proxies: int
) -> list[str]:
    """About the busiest network of the newest period, if it has very many visitors."""
    labelled = [each for each in window if each.network]
    newest = period_of(labelled[0].network) if labelled else None
    counts = Counter(each.network for each in labelled if period_of(each.network) == newest)
    busiest, searches = (counts.most_common(1) or [("", 0)])[0]
    names = {each.visitor for each in labelled if each.network == busiest}
    if len(names) < _LEAST_NAMES or searches < _LARGE_SHARE * counts.total():
        return []
    with store.database.reading(slow=True) as connection:
        is_capped = has_many_networks(connection, origin)
    made = f"One network made {searches / counts.total():.0%} of the recent searches"
    if is_capped:
        return [
            f"{made}, and counts for little, as its visitors may be invented. If it is your "
            "office, add it to `trusted_networks`; if your front end, give that a `relay` key."
        ]
    if proxies or len(counts) > 1:
        return []
    return [
        f"{made}, so invented visitors cannot be told apart. Behind a proxy, set `proxies`. "
        "If it is your office, add it to `trusted_networks`."
    ]
