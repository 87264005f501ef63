"""What `retrain` does to a new site that nobody touches. The clicks are simulated.

python -m benchmarks.retraining safety [USER...]   the gain, and each promotion's true worth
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

COLLECTIONS = ("cranfield", "cacm", "scifact", "cisi")
USERS = ("pbm", "trusting", "perfect", "navigational", "informational", "returning", "random")


def safety(*users: str) -> None:
    """Runs of 2,000 searches, each seed on another collection."""
    for user in users or USERS:
        counts, changes, gains = Counter(), {"memory": [], "weights": []}, []
        for seed in SEEDS:
            with unattended(COLLECTIONS[seed % 4], make_user(user), seed, 400) as run:
                for _ in range(5):
                    last = run.search(400)
                    _retrain_and_judge(run, changes)
                gains.append((run.quality("default"), np.mean(last)))
                with run.site.store.read() as state:
                    counts.update(event.action for event in state.models.history())
        before, gain = np.mean(gains, axis=0)
        print(f"{user}: {before:.3f} to {before + gain:.3f} in the last 400 pages; {dict(counts)}")
        for kind, each in changes.items():
            print(f"  promotions of {kind}: {' '.join(f'{x:+.3f}' for x in each)}", flush=True)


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
    for user in users or ("pbm",):
        days = []
        for name, seed in product(COLLECTIONS, SEEDS):
            with unattended(name, make_user(user), seed, searches_a_day=30) as run:
                run.never_clicking = 0.4
                days.append([(np.mean(run.search(30)), run.retrain())[0] for _ in range(10)])
        by_day = " ".join(f"{each:+.3f}" for each in np.mean(days, axis=0))
        better = sum(np.mean(each[-3:]) > 0 for each in days)
        print(f"{user}, by day: {by_day}; days 8-10 better in {better} of {len(days)} runs")


def superseded(*users: str) -> None:
    for user in users or ("pbm",):
        runs = np.array([_days_to_lead(user, seed) for seed in SEEDS])
        for kind, days in (("the only answer", runs[:, :5]), ("one of several", runs[:, 5:])):
            each = sorted(days.reshape(-1).tolist())
            print(f"{user}, {kind}: mean {np.mean(each):.1f}, median {np.median(each):g}; {each}")


def _days_to_lead(user: str, seed: int, history: int = 90, longest: int = 30) -> list[int]:
    """Of 25 equally frequent queries, ten lose their first result to a revised copy.

    For the first five that is the only relevant page. A copy must go on leading.
    """
    with unattended("cranfield", make_user(user), seed, searches_a_day=40) as run:
        firsts = {query.text: run.ranking(query.text)[0] for query, _ in run.traffic}
        answered = [query for query, _ in run.traffic if query.grades.get(firsts[query.text])][:10]
        others = [query for query, _ in run.traffic if query not in answered][:15]
        queries = [replace(q, grades={firsts[q.text]: 1}) for q in answered[:5]] + answered[5:]
        run.traffic = [(query, 1.0) for query in queries + others]
        for _ in range(history // 15):
            run.search(15 * 40)
            run.retrain()
        old = {query.text: firsts[query.text] for query in queries}
        _revise(run, set(old.values()))
        behind = dict.fromkeys(old, 0)
        for day in range(1, longest + 1):
            run.search(40)
            run.retrain()
            for text, name in old.items():
                both = [e for e in run.ranking(text, depth=100) if e in (name, f"{name} anew")]
                behind[text] = behind[text] if both[:1] == [f"{name} anew"] else day
            if day - max(behind.values()) >= 3:
                break
        return [day + 1 for day in behind.values()]


def _revise(run: Unattended, names: set[str]) -> None:
    """Index a copy of each of these pages, which visitors want in its place."""
    reader = run.site.index.reader()
    with run.site.index.writer("documents") as writer:
        for name in sorted(names):
            page = reader.document(reader.key_of(name))
            writer.add(replace(page, id=f"{name} anew", text=f"{page.text} Since revised."))
    run.site.after_indexing()
    run.candidates.clear()
    for place, (query, share) in enumerate(run.traffic):
        grades = {f"{e} anew" if e in names else e: grade for e, grade in query.grades.items()}
        run.traffic[place] = replace(query, grades=grades), share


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
    jobs = {job.__name__: job for job in (safety, small, superseded, names)}
    jobs[sys.argv[1]](*sys.argv[2:])
