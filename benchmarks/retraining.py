"""What `retrain` does to a new site that nobody touches. The clicks are simulated.

python -m benchmarks.retraining gain               the last pages against untrained ones
python -m benchmarks.retraining safety [USER...]   how often a worse model is promoted
python -m benchmarks.retraining small              30 searches a day, 40% of them never clicked
python -m benchmarks.retraining superseded         the days until a page's successor leads
python -m benchmarks.retraining names              a win rate when the rankers change places
"""

import sys
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np

from benchmarks.unattended import SEEDS, Unattended, unattended
from striver.evaluation.users import make_user
from striver.experiments import lifecycle
from striver.experiments.verdicts import compare

COLLECTIONS = ("cranfield", "cisi", "cacm", "scifact")
USERS = ("pbm", "trusting", "perfect", "navigational", "informational", "returning", "random")
EVERY = 250


def gain(*names: str) -> None:
    for name in names or COLLECTIONS:
        found = []
        for seed in SEEDS:
            with unattended(name, make_user("pbm"), seed) as run:
                gains = []
                for _ in range(5000 // EVERY):
                    gains += run.search(EVERY)
                    run.retrain()
                found.append((run.quality("default"), np.mean(gains[-500:])))
        before, change = np.mean(found, axis=0)
        print(f"{name}: {before:.3f} to {before + change:.3f}", flush=True)


def safety(*users: str) -> None:
    for user in users or USERS:
        counts, changes = Counter(), {"memory": [], "weights": []}
        for name, seed in product(COLLECTIONS, SEEDS):
            with unattended(name, make_user(user), seed, searches_a_day=500) as run:
                for _ in range(6):
                    run.search(500)
                    _retrain_and_judge(run, changes)
                with run.site.store.read() as state:
                    counts.update(event.action for event in state.models.history())
        print(f"{user}: {counts['tested']} trials, {counts['rolled back']} withdrawn")
        for kind, each in changes.items():
            worse = [round(change, 3) for change in each if change < 0]
            print(f"  {kind}: {len(each)} promotions, {sum(each):+.3f} in all; worse: {worse}")
        sys.stdout.flush()


def _retrain_and_judge(run: Unattended, changes: dict[str, list[float]]) -> None:
    """Note the true gain of a promotion, between the rankers as the visitors compared them."""
    before = run.site.searcher.deployment()
    trial = before.experiment if before.experiment and before.experiment.is_trial else None
    lead = run.quality(trial.rankers[0]) - run.quality(before.live) if trial else 0.0
    run.retrain()
    live = run.site.searcher.deployment().live
    if trial and live == trial.rankers[0]:
        changes["weights"].append(lead)
    elif live not in (before.live, "default"):
        changes["memory"].append(run.quality(live) - run.quality("default"))


def small(*users: str) -> None:
    for user in users or ("pbm", "navigational", "returning"):
        days = []
        for name, seed in product(COLLECTIONS, SEEDS):
            with unattended(name, make_user(user), seed, searches_a_day=30) as run:
                run.never_clicking = 0.4
                days.append([(np.mean(run.search(30)), run.retrain())[0] for _ in range(10)])
        by_day = " ".join(f"{each:+.3f}" for each in np.mean(days, axis=0))
        better = sum(np.mean(each[-3:]) > 0 for each in days)
        print(f"{user}, by day: {by_day}; days 8-10 better in {better} of {len(days)} runs")


def superseded(*users: str) -> None:
    for user in users or ("pbm", "navigational"):
        days = [day for seed in SEEDS for day in _days_to_lead(user, seed)]
        print(f"{user}: mean {np.mean(days):.1f}, median {np.median(days):g}; {sorted(days)}")


def _days_to_lead(user: str, seed: int, history: int = 90, longest: int = 40) -> list[int]:
    """Of 25 equally frequent queries, five lose their first result to a revised copy."""
    with unattended("cranfield", make_user(user), seed, searches_a_day=40) as run:
        queries = [query for query, _ in run.traffic[:25]]
        run.traffic = [(query, 1.0) for query in queries]
        for _ in range(history // 10):
            run.search(400)
            run.retrain()
        firsts = {query.text: run.ranking(query.text)[0] for query in queries}
        old = dict([(q.text, firsts[q.text]) for q in queries if q.grades.get(firsts[q.text])][:5])
        reader = run.site.index.reader()
        with run.site.index.writer("documents") as writer:
            for name in set(old.values()):
                page = reader.document(reader.key_of(name))
                writer.add(replace(page, id=f"{name} anew", text=f"{page.text} Since revised."))
        run.site.after_indexing()
        run.candidates.clear()
        run.traffic = [
            (replace(q, grades={f"{d} anew" if d in old.values() else d: g for d, g in grades}), 1)
            for q in queries
            for grades in [q.grades.items()]
        ]
        behind = dict.fromkeys(old, 0)
        for day in range(1, longest + 1):
            run.search(40)
            run.retrain()
            for text, name in old.items():
                both = [e for e in run.ranking(text, depth=100) if e in (name, f"{name} anew")]
                behind[text] = behind[text] if both[:1] == [f"{name} anew"] else day
            if day - max(behind.values()) >= 5:
                break
        return [day + 1 for day in behind.values()]


def names() -> None:
    """Two models with different memories, and one of them against the untrained ranking."""
    counts = {pair: np.zeros((2, 2), int) for pair in (("v1", "default"), ("later", "v1"))}
    for seed in SEEDS:
        with unattended("cranfield", make_user("pbm"), seed) as run:
            earlier, later = run.trained_after(500), run.trained_after(1000)
            for pair, sums in zip(
                [(earlier, "default"), (later, earlier)], counts.values(), strict=True
            ):
                for place, order in enumerate((1, -1)):
                    with run.site.store.change() as state:
                        started = lifecycle.start_experiment(
                            state, run.site.rankers, pair[::order], run.now
                        )
                    run.search(1000)
                    [votes] = compare(run.site.store, started, "real").comparisons
                    sums[place] += (votes.a_wins, votes.b_wins)[::order]
    for pair, sums in counts.items():
        rates, votes = sums[:, 0] / sums.sum(axis=1), sums.sum(axis=1)
        error = np.sqrt((rates * (1 - rates) / votes).sum())
        print(f"{pair}: named first {rates[0]:.1%}, second {rates[1]:.1%}; error {error:.1%}")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (gain, safety, small, superseded, names)}
    jobs[sys.argv[1]](*sys.argv[2:])
