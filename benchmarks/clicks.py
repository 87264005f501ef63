"""What Striver learns from simulated clicks over human judgments.

    python -m benchmarks.clicks unseen [--semantic]   nDCG@10 on `test`, as clicks on `train` grow
    python -m benchmarks.clicks strategies            the same, for each way of reading clicks
    python -m benchmarks.clicks repeated [--policy P] Zipf traffic, trained anew every 250 searches
    python -m benchmarks.clicks bait --user returning how often a useless, tempting title is first
    python -m benchmarks.clicks meanings              whether a query's rarer meaning is on the page
    python -m benchmarks.clicks quiet                 30 searches a day, 40% of them only looking
    python -m benchmarks.clicks counts                the same traffic, ranked by raw click counts
    python -m benchmarks.clicks safety                few clicks, random clicks, a pushed page
    python -m benchmarks.clicks propensities          estimated position bias against the true one

Each figure is a mean over --seeds runs for each collection. --user and --eta choose the users.
The log is kept in a list unless --database is given; the results are the same.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks.features import SETS, print_row
from benchmarks.simulated import Lab, judged, new_lab, page_quality
from striver.clicks.strategies import STRATEGIES
from striver.evaluation.users import is_tempting, make_user
from striver.experiments import lifecycle
from striver.experiments.holdback import WON_SHARE
from striver.experiments.simulate import Audience, Simulation, traffic
from striver.experiments.train import publish, read_log, with_memory
from striver.ranking.exploration import explore
from striver.ranking.rankers import Ranker
from striver.serving import pipeline
from striver.serving.request import SearchRequest

SEARCHES, FEWER_SEARCHES, EVERY = 5000, 1500, 250
Figures = dict[str, float]
Options = argparse.Namespace


def unseen(lab: Lab, seed: int, options: Options) -> Figures:
    list(lab.simulation(options.clicker, SEARCHES, seed))
    rankers = {name: lab.site.rankers.get(name) for name in ("bm25", "toprank", "rrf", "default")}
    rankers |= {f"after {n} searches": lab.model(until=n) for n in (20, 100, 500, 1500, SEARCHES)}
    return {name: lab.quality(each, judged(lab.name, "test")) for name, each in rankers.items()}


def strategies(lab: Lab, seed: int, options: Options) -> Figures:
    list(lab.simulation(options.clicker, SEARCHES, seed))
    test = judged(lab.name, "test")
    return {name: lab.quality(lab.model(strategy=name), test) for name in STRATEGIES}


def repeated(lab: Lab, seed: int, options: Options) -> Figures:
    site, before_exploring, shown, cost = lab.site, [], [], []
    queries, shares = zip(*traffic(judged(lab.name, "train"), 1, seed), strict=True)
    untrained, best = _bounds(lab, queries, shares)

    def watched(slots, ranking, rng):
        before_exploring[:] = [row for row, _ in slots[:10]]
        return (slots, {}) if options.no_exploring else explore(slots, ranking, rng)

    figures, newest = {"untrained": untrained, "best order": best}, None
    simulation = lab.simulation(options.clicker, options.searches, seed, zipf=1)
    with patch.object(pipeline, "explore", watched):
        for done, (query, impression) in enumerate(simulation, 1):
            shown.append(page_quality(query, impression.listing.ids))
            found = lab.retrieve(query).candidates
            unexplored = found.ids([found.keys[row] for row in before_exploring])
            cost.append(page_quality(query, unexplored) - shown[-1] if unexplored else 0)
            before_exploring.clear()
            if done % EVERY == 0:
                newest = _renew(lab, options.policy, simulation.now)
            if done in (250, 500, 1000, 2500, options.searches):
                quality = lab.quality(site.rankers.get(newest or "default"), queries, shares)
                figures[f"gap closed after {done}"] = (quality - untrained) / (best - untrained)
    return figures | {
        "last model": quality,
        "pages shown": np.mean(shown),
        "  cost of exploring": np.mean(cost),
    }


def _renew(lab: Lab, policy: str, now: float) -> str | None:
    """Train as the policy says, and return the newest version."""
    lab.site.searcher.deployment.cache_clear()
    if policy == "retrain":
        lab.site.retrain("simulated", now=now)
        with lab.site.store.read() as state:
            entry = state.models.newest()
        return entry and entry.version
    trained = lab.train()
    with lab.site.store.change() as state:
        version = publish(state, trained, "simulated", now)
        lifecycle.start_trial(state, version, "simulated", now)
        if policy == "promote":
            lifecycle.promote(state, version, "simulated", now, "at once")
            lifecycle.start_holdback(state, "simulated", now, WON_SHARE)
    return version


def _learning(lab: Lab, simulation: Simulation) -> Iterator[tuple[str, Ranker]]:
    """The untrained ranking, and some of the models that the traffic is served by in turn."""
    yield "untrained", lab.site.rankers.default
    for done, _ in enumerate(simulation, 1):
        if done % EVERY == 0:
            version = _renew(lab, "promote", simulation.now)
            if done in (EVERY, 2 * EVERY, FEWER_SEARCHES):
                yield f"after {done}", lab.site.rankers.get(version)


def bait(lab: Lab, seed: int, options: Options) -> Figures:
    def is_bait_first(query, ids):
        return is_tempting(ids[0]) and query.grades.get(ids[0], 0) <= 0

    simulation, figures = lab.simulation(options.clicker, FEWER_SEARCHES, seed, zipf=1), {}
    searched = list(zip(*simulation.traffic, strict=True))
    for name, ranker in _learning(lab, simulation):
        figures[f"bait first, {name}"] = lab.quality(ranker, *searched, is_bait_first)
        figures[f"  nDCG@10, {name}"] = lab.quality(ranker, *searched)
    return figures


def meanings(lab: Lab, seed: int, options: Options) -> Figures:
    def is_served(query, ids):
        return any(query.grades.get(each, 0) > 0 for each in ids)

    def is_lost(query, ids):
        untrained = lab.first_page(lab.site.rankers.default, query)
        return is_served(query, untrained) and not is_served(query, ids)

    audience, figures = Audience(second_meaning=0.2), {}
    simulation = lab.simulation(options.clicker, FEWER_SEARCHES, seed, zipf=1, audience=audience)
    common, rare = (list(zip(*simulation.traffic[n::2], strict=True)) for n in (0, 1))
    for name, ranker in _learning(lab, simulation):
        figures[f"rare on the page, {name}"] = lab.quality(ranker, *rare, is_served)
        figures[f"  pushed off it, {name}"] = lab.quality(ranker, *rare, is_lost)
        figures[f"  common nDCG, {name}"] = lab.quality(ranker, *common)
    return figures


def quiet(lab: Lab, seed: int, options: Options) -> Figures:
    """The gain in nDCG@10 of a memory alone, which learns from the untrained ranking's pages."""
    site, audience = lab.site, Audience(searches_a_day=30, never_clicking=0.4)
    simulation = lab.simulation(options.clicker, 300, seed, zipf=1, audience=audience)
    list(simulation)
    searched, default = list(zip(*simulation.traffic, strict=True)), site.rankers.default
    figures, untrained = {}, lab.quality(default, *searched)
    for days in (2, 5, 10):
        model = with_memory(default, read_log(site.store, site.settings, "simulated", 30 * days))
        figures[f"gain after {days} days"] = lab.quality(model, *searched) - untrained
    return figures


def _bounds(lab: Lab, queries, shares) -> tuple[float, float]:
    """The quality of the untrained ranking, and of the best order of its candidates."""
    best = []
    for query in queries:
        retrieved = lab.retrieve(query)
        ids = retrieved.candidates.ids(retrieved.candidates.keys)
        best.append(page_quality(query, sorted(ids, key=lambda each: -query.grades.get(each, 0))))
    return lab.quality(lab.site.rankers.default, queries, shares), np.average(best, weights=shares)


def counts(lab: Lab, seed: int, options: Options) -> Figures:
    """The usual popularity boost: most clicked first, and the default's order among equals."""
    queries, shares = zip(*traffic(judged(lab.name, "train"), 1, seed), strict=True)
    rng, clicks, pages = random.Random(seed), defaultdict(Counter), {}
    for query in queries:
        retrieved = lab.retrieve(query)
        keys = retrieved.rankings.keys_by(lab.site.rankers.default)[:10]
        pages[query.id] = retrieved.candidates.ids(keys)
    for _ in range(SEARCHES // EVERY):
        for query in rng.choices(queries, shares, k=EVERY):
            page = pages[query.id]
            ranks = options.clicker.clicks([query.grades.get(each, 0) > 0 for each in page], rng)
            clicks[query.id].update(page[rank - 1] for rank in ranks)
        for query, its in clicks.items():
            pages[query].sort(key=its.__getitem__, reverse=True)
    quality = np.average([page_quality(each, pages[each.id]) for each in queries], weights=shares)
    untrained, best = _bounds(lab, queries, shares)
    return {"gap closed": (quality - untrained) / (best - untrained)}


def safety(lab: Lab, seed: int, options: Options) -> Figures:
    """Changes in nDCG@10 from the untrained default. --pusher adds a tenth of traffic."""
    site, train, default = lab.site, judged(lab.name, "train"), lab.site.rankers.default
    target = lab.retrieve(query := random.Random(seed).choice(train))
    first_page = target.candidates.ids(target.rankings.keys_by(default)[:10])
    bad = min(reversed(first_page), key=lambda each: query.grades.get(each, 0))
    simulation = lab.simulation(options.clicker, options.searches, seed)
    for done, _ in enumerate(simulation, 1):
        if options.pusher and done % 9 == 0:
            visit = SearchRequest(
                query.text, "pusher", simulation.now, plain=True, origin="simulated", first=True
            )
            impression = site.searcher.serve(visit).impression
            if bad in impression.listing.ids[:10]:
                site.searcher.click(impression.id, bad, when=simulation.now + 10)
    splits = {"unseen": judged(lab.name, "test"), "searched": train}
    untrained = {name: lab.quality(default, queries) for name, queries in splits.items()}
    figures = {}
    for count in (20, 100, 500, None):
        model = lab.model(until=count)
        for name, queries in splits.items():
            change = lab.quality(model, queries) - untrained[name]
            figures[f"{count or options.searches} searches, {name}"] = change
    return figures


def propensities(lab: Lab, seed: int, options: Options) -> Figures:
    list(lab.simulation(options.clicker, 20_000, seed))
    true = np.arange(1, 11) ** -options.eta
    found = {count: lab.model(until=count).propensities for count in (2000, 20_000)}
    return {f"relative error at {n}": np.abs(found[n] / true - 1).mean() for n in found}


MEASURES = {
    each.__name__: each
    for each in (unseen, strategies, repeated, bait, meanings, quiet, counts, safety, propensities)
}


def run(options: Options, name: str, seed: int) -> Figures:
    with new_lab(name, options.semantic, options.database or options.policy == "retrain") as lab:
        return MEASURES[options.measure](lab, seed, options)


def main() -> None:
    parser = argparse.ArgumentParser(
        __spec__.name, None, __doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--user", default="pbm")
    parser.add_argument("--eta", type=float, default=1.0)
    parser.add_argument("--searches", type=int, default=SEARCHES, help="for `repeated`, `safety`")
    parser.add_argument(
        "--policy",
        choices=("promote", "train", "retrain"),
        default="promote",
        help="each model goes live at once; each only meets the default; `retrain` decides",
    )
    for flag in ("--semantic", "--database", "--pusher", "--no-exploring"):
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    options.clicker = make_user(options.user, options.eta)
    names = [name for name in options.sets for _ in range(options.seeds)]
    seeds = [options.first_seed + n for n in range(options.seeds)] * len(options.sets)
    with ProcessPoolExecutor(2) as pool:
        runs = list(pool.map(partial(run, options), names, seeds, chunksize=options.seeds))
    print(f"{options.measure:<30}", *(f"{name:>9}" for name in (*options.sets, "mean")))
    for label in runs[0]:
        values = np.reshape([each[label] for each in runs], (len(options.sets), -1))
        print_row(label, values.mean(axis=1).tolist())


if __name__ == "__main__":
    main()
