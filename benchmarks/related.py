"""Related documents and suggestions on a site: their quality and their CPU time.

python -m benchmarks.related [citeulike] [manual] [speed]

`citeulike` logs each saved article as an open, retrains, and scores the site's lists against the
articles that were held out. `--validation` holds out a fifth of the training file instead.
`manual` has simulated visitors read Python's manual through the API.
"""

import csv
import gzip
import json
import random
import re
import shutil
import sys
import time
from collections import defaultdict
from contextlib import nullcontext
from unittest import mock

import numpy as np
from werkzeug.test import create_environ

from benchmarks.common import SCRATCH, public_data
from benchmarks.manual_queries import MANUALS
from benchmarks.manuals import index_manuals
from striver import Site
from striver.cli.output import print_table
from striver.core.documents import Document
from striver.core.tokens import make_token, named_user
from striver.serving import related
from striver.store.interactions import Interaction
from striver.store.opens import RELATED_SHOWN
from striver.web.app import create_app

FOLDER = SCRATCH / "related"
SCORED_USERS = 2000
PARTS = {
    "Text alone": lambda: mock.patch.object(related, "VISITORS_WEIGHT", 0),
    "Visitors alone": lambda: mock.patch.object(
        related.SimilarTexts, "cosines", lambda _, docs: np.zeros(len(docs))
    ),
    "The blend": nullcontext,
}


def libraries(name):
    saved = defaultdict(list)
    with gzip.open(public_data(f"implicit/citeulike-t/{name}.csv.gz"), "rt") as lines:
        for row in csv.DictReader(lines):
            saved[row["user"]].append(row["item"])
    for items in saved.values():
        random.Random(0).shuffle(items)  # The file has no times.
    return saved


def citeulike_site(saved, copies=1):
    """Each further copy has articles and users of its own, and a word less in each article."""
    shutil.rmtree(folder := FOLDER / f"citeulike-{copies}", ignore_errors=True)
    with gzip.open(public_data("implicit/citeulike-t/corpus.jsonl.gz"), "rt") as lines:
        records = list(map(json.loads, lines))
    site, now = Site.create(folder), time.time()
    with site.index.writer("documents") as writer:
        for copy in range(copies):
            for number, record in enumerate(records):
                words = record["text"].split()
                text = " ".join(words[: copy - 1] + words[copy:] if copy else words)
                access = ("staff",) if copies > 1 and number % 10 == 0 else None
                writer.add(Document(f"{copy}-{record['_id']}", "", text, access=access))
    for copy in range(copies):
        opens = (
            Interaction(RELATED_SHOWN, now + at, name, key=f"documents:{copy}-{item}")
            for user, items in saved.items()
            for name in [site.secrets.pseudonym(f"{copy}-{user}")]
            for at, item in enumerate(items, -len(items))
        )
        site.store.interactions.add(*opens)
    start = time.process_time()
    note = site.recommendations.pairs.refresh()
    print(f"{note} That took {time.process_time() - start:.1f} s.")
    return site


def recall(found, wanted):
    return len({each.id.partition("-")[2] for each in found} & set(wanted)) / len(wanted)


def citeulike():
    saved, held = libraries("train"), libraries("test")
    if "--validation" in sys.argv:
        held = {user: items[: len(items) // 5] for user, items in saved.items() if items[4:]}
        saved = {user: items[len(held.get(user, ())) :] for user, items in saved.items()}
    users, rows = random.Random(0).sample(sorted(held), SCORED_USERS), []
    with citeulike_site(saved) as site:
        reader = site.index.reader()
        for name, part in PARTS.items():
            with part():
                personal = [
                    recall(site.recommendations.suggested(reader, pseudonym, 10), held[user])
                    for user in users
                    for pseudonym in [site.secrets.pseudonym(f"0-{user}")]
                ]
                beside = [
                    recall(site.related(f"documents:0-{saved[user][-1]}", size=10), held[user])
                    for user in users
                ]
            errors = (np.std(each) / len(users) ** 0.5 for each in (beside, personal))
            figures = zip(map(np.mean, (beside, personal)), errors, strict=True)
            rows.append((name, *(f"{mean:.3f} ± {error:.3f}" for mean, error in figures)))
    print_table(("Recall@10", "Beside one article", "Suggestions"), rows)


def chapters(site):
    """The keys of each chapter's pages, by the way up that Sphinx writes on them."""
    reader, pages = site.index.reader(), defaultdict(list)
    docs = reader.live.nonzero()[0]
    for id, key in zip(reader.strings("id", docs), reader.strings("key", docs), strict=True):
        file = MANUALS["python"].folder / id.partition("/")[2]
        ups = re.findall(r'nav-item-\d"><a href="([^"]+)"', file.read_text(errors="replace"))
        if len(set(ups)) > 1:
            pages[file.parent, ups[-1]].append(key)
    return [keys for keys in pages.values() if 6 <= len(keys) <= 25]


def manual():
    """A visitor reads four pages of one chapter, and one from anywhere."""
    rng, rows = random.Random(0), []
    with Site.open(index_manuals(FOLDER / "python", ["python"])) as site:
        client, groups, done = create_app(site).test_client(), chapters(site), 0
        pages = [(key, set(keys)) for keys in groups for key in keys]
        for visitors in (0, 300, 1000, 3000):
            for number in range(done, visitors):
                address = {"REMOTE_ADDR": f"10.{number // 200}.{number % 200}.1"}
                for key in (*rng.sample(rng.choice(groups), 4), rng.choice(pages)[0]):
                    asked = {"key": key, "visitor": number}
                    client.get("/api/related", query_string=asked, environ_base=address)
            done = visitors
            site.retrain()
            found = [(each, keys) for key, keys in pages for each in site.related(key)]
            right = np.mean([each.key in keys for each, keys in found])
            claimed = np.mean([each.reason == "visitors" for each, _ in found])
            rows.append((f"{visitors:,}", f"{right:.2f}", f"{claimed:.2f}"))
        print(f"{len(pages)} pages in {len(groups)} chapters")
        print_table(("Simulated visitors", "Same chapter", "Share by visitors"), rows)
        reader = site.index.reader()
        longest = reader.strings("key", np.argsort(-reader.column("length_TEXT"))[:50])
        print_times([("Python's 50 longest pages", *times(site, longest))])


def percentiles(job, arguments):
    seconds = []
    for each in arguments[:1] + arguments:
        start = time.process_time()
        job(each)
        seconds.append(time.process_time() - start)
    return " / ".join(f"{each:.2f}" for each in 1000 * np.percentile(seconds[1:], [50, 95]))


def times(site, keys, groups=()):
    """In the API, each key is asked for by a new visitor. The client's own work is left out."""
    app, headers = create_app(site), {}
    if groups:
        token = make_token(site.secrets.token, named_user("ann", groups), time.time() + 3600)
        headers["Authorization"] = f"Bearer {token}"

    def get(environ):
        statuses = []
        b"".join(app(dict(environ), lambda status, _: statuses.append(status)))
        assert statuses == ["200 OK"]

    def asking(path, parameters):
        return [create_environ(path, query_string=each, headers=headers) for each in parameters]

    visits = [{"key": key, "visitor": random.random()} for key in keys]
    texts = (site.index.reader().document(key).text.split() for key in keys)
    searches = [{"q": " ".join(it[:2]) or "a", "visitor": random.random()} for it in texts]
    return (
        percentiles(lambda key: site.related(key, groups=groups), keys),
        percentiles(get, asking("/api/related", visits)),
        percentiles(get, asking("/api/search", searches)),
    )


def print_times(rows):
    print_table(("Median / 95th percentile, ms", "Python", "API, logged", "A search"), rows)


def speed():
    saved, rows = libraries("train"), []
    for copies in (1, 10):
        with citeulike_site(saved, copies) as site:
            public = site.searcher.visible().reader
            keys = public.strings(
                "key", np.random.default_rng(0).choice(public.live.nonzero()[0], 300)
            )
            name = f"{public.size:,} articles"
            rows.append((name, *times(site, keys, ["staff"] * (copies > 1))))
            if copies > 1:
                rows.append((f"{name}, a tenth hidden", *times(site, keys)))
            users = [f"0-{user}" for user in list(saved)[:300]]
            print(f"Suggestions on {name}: {percentiles(site.recommended, users)} ms")
    print_times(rows)


if __name__ == "__main__":
    for part in (citeulike, manual, speed):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
