"""How much each page counts: less when its network or its visitor outweighs the others.

Every cap is relative to the site's other traffic, so a site with ten heavy users, or with one
address for everybody, loses nothing.
"""

import numpy as np

from striver.clicks.result_pages import ResultPages
from striver.core.networks import are_many, period_of
from striver.core.records import Floats, Integers

HALF_LIFE_DAYS = 90
_DAY = 86_400
# (the least cap, the cap as a multiple of the typical visitor's highest count)
_SEARCHES = (30, 5)
_REPEATS_OF_A_QUERY = (1, 1)
_CLICKS_ON_A_DOCUMENT = (2, 1)
RIVAL = 3
"""A network counts at most as much as the one that is this far down the list of the busiest."""
FLOOD = 10
"""Beyond this multiple of its cap, a network counts the less the more it sends."""
SEARCHES_A_CONFIRMED_CLICK = 20
SURPLUS_NAMES, TRUSTED_CHOICES = 3, 5
"""A network with fewer confirmed choices is not believed where it brings so many more names than
there are other networks."""
_NOT_BELIEVED = 1e-3


def time_decay(pages: ResultPages) -> Floats:
    """1 for the newest pages, halving with each half-life."""
    ages: Floats = np.maximum(pages.present() - pages.times, 0)
    return np.exp2(-ages / (HALF_LIFE_DAYS * _DAY))


def visitor_weights(pages: ResultPages) -> Floats:
    """The part of each page that fits within the caps of its network and of its visitor."""
    by_network = network_weights(pages)
    clicked_pages, clicked_slots = pages.clicks()
    clickers, clicked = pages.visitors[clicked_pages], pages.documents[clicked_slots]
    # A visitor has a say in what is typical for each different document that they clicked:
    # a relay has many, and someone who pushes one page has one.
    owners, _, _ = _groups(clickers, clicked)
    believed = np.bincount(pages.visitors, by_network) / np.bincount(pages.visitors)
    say = np.bincount(owners, minlength=len(believed)) * believed

    shares = np.minimum(
        _within_cap(pages.visitors, np.zeros_like(pages.visitors), say, *_SEARCHES),
        _within_cap(pages.visitors, pages.queries, say, *_REPEATS_OF_A_QUERY),
    )
    np.minimum.at(
        shares, clicked_pages, _within_cap(clickers, clicked, say, *_CLICKS_ON_A_DOCUMENT)
    )
    return np.minimum(shares, by_network)


def network_weights(pages: ResultPages) -> Floats:
    """The part of each page that fits within its network's caps, which hold for each period."""
    labels, networks = pages.network_labels, pages.networks
    if not are_many(labels):
        return np.ones(len(networks))
    periods = np.unique(list(map(period_of, labels)), return_inverse=True)[1]
    _, asked, _ = _groups(networks, pages.queries)
    shares = _beside_rivals(networks, periods, pages.queries, np.ones(len(asked)), least=1)

    clicked_pages, clicked_slots = pages.clicks()
    clickers, clicked = networks[clicked_pages], pages.documents[clicked_slots]
    by_click = _beside_rivals(clickers, periods, clicked, shares[clicked_pages], least=2)
    _, choices, _ = _groups(pages.queries[clicked_pages], clicked)
    chosen, choosers = np.divmod(np.unique(choices << 32 | clickers), 1 << 32)
    confirmed = np.bincount(choosers, np.bincount(chosen)[chosen] > 1, len(labels))
    # One visitor's say can decide a rare query, so inventing names must earn less than that.
    surplus = np.maximum(
        _surplus_names(pages.queries, networks, pages.visitors)[clicked_pages],
        _surplus_names(choices, clickers, pages.visitors[clicked_pages]),
    )
    by_click[(surplus >= SURPLUS_NAMES) & (confirmed[clickers] < TRUSTED_CHOICES)] *= _NOT_BELIEVED
    # The query's pages without a click shrink too, or else they would sink the document.
    by_query = np.ones(asked.max() + 1)
    np.minimum.at(by_query, asked[clicked_pages], by_click)
    shares *= by_query[asked]

    # An office earns room for its rare queries by agreeing with other networks on common ones.
    least = np.maximum(_SEARCHES[0], SEARCHES_A_CONFIRMED_CLICK * confirmed)
    shares *= _beside_rivals(networks, periods, np.zeros_like(networks), shares, least)
    return np.where(np.array(labels)[networks] == "", 1.0, shares)


def _surplus_names(things: Integers, networks: Integers, visitors: Integers) -> Integers:
    """For each entry: its network's different visitors for the thing, less the other networks."""
    of_group, group, _ = _groups(things, networks)
    names = np.bincount(_groups(group, visitors)[0])
    surplus: Integers = (names - np.bincount(of_group)[of_group] + 1)[group]
    return surplus


def _beside_rivals(
    networks: Integers, periods: Integers, things: Integers, amounts: Floats, least: int | Floats
) -> Floats:
    """The share to keep of each amount, given the other networks' sums for the same thing.

    `periods`, and `least` if it is an array, have an entry for each network.
    """
    owners, group, _ = _groups(networks, things)
    sums, contests = np.bincount(group, amounts), np.zeros(len(owners), np.int64)
    contests[group] = periods[networks] << 32 | things
    order = np.lexsort((-sums, contests))
    ordered = np.append(contests[order], [-1] * RIVAL)
    rivals = np.searchsorted(ordered[:-RIVAL], contests) + RIVAL - 1
    usual = np.append(sums[order], [0] * RIVAL)[rivals] * (ordered[rivals] == contests)
    within = np.maximum(usual, np.broadcast_to(least, len(periods))[owners]) / sums
    shares: Floats = (np.minimum(1, within) * np.minimum(1, FLOOD * within))[group]
    return shares


def _within_cap(
    visitors: Integers, things: Integers, say: Floats, least: int, multiple: int
) -> Floats:
    owners, group, sizes = _groups(visitors, things)
    highest = np.zeros(len(say))
    np.maximum.at(highest, owners, sizes)
    typical = np.quantile(highest, 0.5, weights=say, method="inverted_cdf")
    shares: Floats = np.minimum(1, max(least, multiple * typical) / sizes[group])
    return shares


def _groups(visitors: Integers, things: Integers) -> tuple[Integers, Integers, Integers]:
    """For each different (visitor, thing) its visitor; each entry's group; the groups' sizes."""
    codes, group, sizes = np.unique(visitors.astype(np.int64) << 32 | things, False, True, True)
    return codes >> 32, group, sizes
