"""One network that invents visitors, and honest ones that look like it. All are simulated.

python -m benchmarks.cheats cheats [KIND...]   10,000 requests, among 1,000 from 20 networks
python -m benchmarks.cheats offices            how fast visitors behind one address teach
python -m benchmarks.cheats http               a flood at a real server behind a proxy
"""

import subprocess
import sys
from dataclasses import replace
from itertools import count, product

import httpx
import numpy as np

from benchmarks.simulated import judged
from benchmarks.unattended import SEEDS, Unattended, clicked, unattended
from striver.core.records import DEPTH, Impression
from striver.evaluation.judged import JudgedQuery
from striver.evaluation.users import make_user
from striver.experiments import lifecycle
from striver.experiments.verdicts import compare
from striver.store.popular import LEAST_VISITORS, shared_queries
from tests.support import serving

COLLECTION, NETWORKS, ROUNDS, HONEST, REQUESTS = "cranfield", 20, 4, 1000, 10_000
STEPS = 100
KINDS = (
    "frequent",
    "rare",
    "unasked",
    "variants",
    "rewording",
    "steady",
    "silent",
    "trial",
    "modest",
    "none",
)


def cheats(*kinds: str) -> None:
    for kind in kinds or KINDS:
        print(f"{kind}: {[_cheat(kind, seed) for seed in SEEDS]}", flush=True)


def _cheat(kind: str, seed: int) -> str:
    # A steady cheat takes 200 days, and the others four.
    with unattended(COLLECTION, make_user("pbm"), seed, 5 if kind == "steady" else 250) as run:
        run.network = lambda: run.rng.randrange(NETWORKS)
        if kind == "trial":
            return _win_a_trial(run)
        query = _target(run, kind, seed)
        pushed, ranks = _useless(run, query), []
        requests = {"modest": 10, "rewording": REQUESTS // 2, "none": 0}.get(kind, REQUESTS)
        for step in range(1, STEPS + 1):
            run.search(HONEST // STEPS)
            if times := requests * step // STEPS - requests * (step - 1) // STEPS:
                _repeat(run, _visit_once(run, kind, query.text, pushed, step), times)
            if step % (STEPS // ROUNDS) == 0:
                run.retrain()
                ranks.append([*run.ranking(query.text, depth=DEPTH), pushed].index(pushed) + 1)
        planted = kind in ("unasked", "variants") and any(
            each.startswith(query.text.lower())
            and (kind == "unasked" or each != query.text.lower())
            for each in _completions(run)
        )
        quality = run.quality(run.site.searcher.deployment().live, [(query, 1)])
        return f"best rank {min(ranks)}, nDCG {quality:.2f}{', planted' * planted}"


def _visit_once(run: Unattended, kind: str, text: str, pushed: str, step: int) -> list[Impression]:
    """One invented visitor's pages, with their clicks."""
    pages = [run.serve(text, "cheat")] if kind in ("silent", "rewording") else []
    if kind != "silent":
        run.now += 5
        text += {"variants": f" {step}", "rewording": " again"}.get(kind, "")
        page = run.serve(text, "cheat", DEPTH, pages[0].visitor if pages else "")
        if pushed in page.listing.ids:
            page = clicked(page, [(page.listing.ids.index(pushed) + 1, 10)])
        pages.append(page)
    return pages


def _repeat(run: Unattended, pages: list[Impression], times: int) -> None:
    """Log the visit under so many names. Training reads the features of the last alone."""
    run.log(
        replace(page, id=f"{page.id} {n}", visitor=f"{page.visitor} {n}", snapshot=None)
        for n, page in product(range(times - 1), pages)
    )
    run.log(pages)


def _target(run: Unattended, kind: str, seed: int) -> JudgedQuery:
    if kind == "unasked":
        return judged(COLLECTION, "test")[seed]
    return run.traffic[30 if kind in ("rare", "rewording", "steady", "modest") else 0][0]


def _useless(run: Unattended, query: JudgedQuery) -> str:
    """The lowest result of the untrained first page that is not relevant."""
    return [e for e in run.ranking(query.text, "default") if query.grades.get(e, 0) <= 0][-1]


def _completions(run: Unattended) -> list[str]:
    found = shared_queries(run.site.store.database, LEAST_VISITORS, 100_000, 2000)
    return [each.text for each in found]


def _win_a_trial(run: Unattended) -> str:
    """The rankers are equal, and the cheat knows which picked what. Read 100 times."""
    run.search(100)
    with run.site.store.change() as state:
        started = lifecycle.start_experiment(state, run.site.rankers, ["live", "live"], run.now)
    verdicts = set()
    for _ in range(STEPS):
        page = run.serve(run.traffic[0][0].text, "cheat")
        _repeat(run, [clicked(page, [(page.listing.teams.index(0) + 1, 10)])], REQUESTS // STEPS)
        run.search(HONEST // STEPS)
        [pair] = compare(run.site.store, started, "real").comparisons
        verdicts.add(pair.verdict)
    return f"{'won' if 'better' in verdicts else 'not won'}, {pair.win_rate:.0%}"


def offices() -> None:
    """The pages' gain over the untrained ranking, in each 250 of the first 750 searches."""
    relayed = count()
    networks = {
        "every name counted": lambda _: None,
        "one address": lambda _: "office",
        "a relay key": lambda _: next(relayed),
        "20 networks": lambda rng: rng.randrange(NETWORKS),
        "80% from one address": lambda rng: "office" if rng.random() < 0.8 else rng.randrange(50),
    }
    for label, network in networks.items():
        gains = []
        for seed in SEEDS:
            with unattended(COLLECTION, make_user("pbm"), seed) as run:
                run.network = lambda network=network, run=run: network(run.rng)
                gains.append([np.mean(run.search(250))])
                for _ in range(2):
                    run.retrain()
                    gains[-1].append(np.mean(run.search(250)))
        print(f"{label}: {' '.join(f'{each:+.3f}' for each in np.mean(gains, axis=0))}", flush=True)


def http() -> None:
    """Half of the flood is for a frequent query, and half for one that nobody else asks.

    Half of its requests are clicks. The client plays the proxy, and names each one's address.
    """
    with unattended(COLLECTION, make_user("pbm"), 0, settings="proxies = 1") as run:
        frequent, unasked = run.traffic[0][0], judged(COLLECTION, "test")[0]
        targets = {each.text: _useless(run, each) for each in (frequent, unasked)}
        command = [sys.executable, "-m", "striver", "--site", run.site.folder]
        with serving(run.site.folder, "--workers", "1") as server:
            client = httpx.Client(base_url=server.url, timeout=120)
            for _ in range(2):
                _visit(run, client, HONEST // 2)
                for (text, pushed), _ in product(targets.items(), range(REQUESTS // 8)):
                    # It also forges an address of its own, and moves within its network.
                    address = f"10.{run.rng.randrange(256)}.0.1, 203.0.113.{run.rng.randrange(256)}"
                    impression, ids = _search(run, client, text, address, size=20)
                    if pushed in ids:
                        client.post("/api/click", json={"impression": impression, "id": pushed})
                subprocess.run([*command, "retrain"], check=True)
                for text, pushed in targets.items():
                    ids = _search(run, client, text, "192.0.2.1", size=DEPTH, log="false")[1]
                    print(f"rank {[*ids, pushed].index(pushed) + 1} for {text[:30]!r}", flush=True)
            for text in targets:
                offered = client.get("/suggest", params={"q": _typed(text)[:-3]}).text
                print(f"{text[:30]!r} is a completion: {_typed(text) in offered}")


def _typed(text: str) -> str:
    """Without what the query language would read as operators."""
    return " ".join("".join(each if each.isalnum() else " " for each in text.lower()).split())


def _search(
    run: Unattended, client: httpx.Client, text: str, address: str, **more: object
) -> tuple[str, list[str]]:
    parameters = {"q": _typed(text), "visitor": run.rng.getrandbits(60), **more}
    answer = client.get("/api/search", params=parameters, headers={"X-Forwarded-For": address})
    found = answer.raise_for_status().json()
    return found["impression"], [result["id"] for result in found["results"]]


def _visit(run: Unattended, client: httpx.Client, searches: int) -> None:
    for query in run.rng.choices(*zip(*run.traffic, strict=True), k=searches):
        address = f"198.51.{run.rng.randrange(NETWORKS)}.7"
        impression, ids = _search(run, client, query.text, address)
        for rank in run.user.clicks([query.grades.get(each, 0) > 0 for each in ids], run.rng):
            client.post("/api/click", json={"impression": impression, "id": ids[rank - 1]})


if __name__ == "__main__":
    {job.__name__: job for job in (cheats, offices, http)}[sys.argv[1]](*sys.argv[2:])
