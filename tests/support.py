"""A small judged collection, and real server processes, for tests of the whole product."""

import json
import os
import random
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np

from striver import Site
from striver.core.arrays import NamedRows
from striver.core.documents import Document
from striver.evaluation.judged import JudgedQuery
from striver.evaluation.users import make_user
from striver.experiments.simulate import Simulation
from striver.ranking.rankers import Rankings
from striver.ranking.snapshots import take_snapshot
from striver.retrieval.candidates import Candidates
from striver.retrieval.feedback import add_feedback
from striver.retrieval.mask import Mask
from striver.retrieval.matches import Matches
from striver.retrieval.terms import QueryTerms
from striver.text.syntax import parse

SUBJECTS = {
    "vpn": "network", "router": "network", "firewall": "network", "wifi": "network",
    "payroll": "finance", "invoice": "finance", "budget": "finance", "pension": "finance",
}  # fmt: skip
_WORDS = {
    "network": "packet address gateway tunnel switch cable port traffic",
    "finance": "salary ledger account audit receipt tax quarter payment",
}
PAGES = 30


def handbook():
    """Thirty pages a subject. Visitors want the guides, which mention it least."""
    rng = random.Random(0)
    for subject, category in SUBJECTS.items():
        for number in range(PAGES):
            kind = "guide" if number in (5, 7) else "memo"
            words = rng.choices(_WORDS[category].split(), k=30 + 3 * number)
            yield Document(
                id=f"{subject}-{number}",
                title=f"{subject.title()} {kind} {number}",
                text=" ".join([subject] * 3 + words) + " office",
                url=f"https://{kind}s.example.org/{subject}/{number}",
                categories=(category,) if number % 3 else (),
            )


JUDGED = [JudgedQuery(each, each, {f"{each}-5": 1, f"{each}-7": 1}) for each in SUBJECTS]


def add_documents(site, documents, collection="documents"):
    with site.index.writer(collection) as writer:
        for document in documents:
            writer.add(document)


def make_site(folder, settings="", documents=None):
    site = Site.create(folder, settings)
    add_documents(site, handbook() if documents is None else documents)
    return site


def matches_of(reader, text, plain=False, like=()):
    terms, liked = QueryTerms(parse(text, plain), reader), list(reader.find(like).values())
    add_feedback(terms, reader, liked)
    return Matches(reader, terms, liked)


def gather(reader, text, *, plain=False, like=(), **options):
    """A text's candidates in an index that belongs to no site."""
    return Candidates(matches_of(reader, text, plain, like), Mask(reader), **options)


def snapshot_of(keys, ranks, scores, signals):
    def table(rows, dtype):
        values = np.array(list(rows.values()), dtype).reshape(len(rows), len(keys))
        return NamedRows(tuple(rows), values)

    return take_snapshot(keys, table(ranks, "u1"), table(scores, "f4"), table(signals, "f4"))


def features_of(candidates):
    return Rankings(candidates, "").features


def simulate(site, count, user="pbm", judged=JUDGED, **options):
    """Runs simulated searches of the handbook; returns their impressions."""
    parts = (site.searcher, site.store.log)
    return [each for _, each in Simulation(*parts, judged, make_user(user), count, **options)]


def write_files(folder):
    """The handbook as a user's files; returns the documents and the options for its judgments."""
    documents, queries, qrels = (folder / name for name in ("d.jsonl", "q.tsv", "qrels.txt"))
    fields = ("id", "title", "text", "url", "categories")
    rows = ({name: getattr(each, name) for name in fields} for each in handbook())
    documents.write_text("\n".join(map(json.dumps, rows)))
    queries.write_text("".join(f"{each.id}\t{each.text}\n" for each in JUDGED))
    qrels.write_text("".join(f"{each.id} 0 {id} 1\n" for each in JUDGED for id in each.grades))
    return documents, ["--queries", queries, "--qrels", qrels]


@dataclass
class Running:
    process: subprocess.Popen
    url: str
    report_line: str

    def kill(self, how=signal.SIGKILL):
        """Signals the server and its workers."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, how)
        self.process.wait()


@contextmanager
def serving(folder, *arguments, command="serve", python=sys.executable, **popen):
    """A real server on a free port. It is listening when this yields."""
    words = [python, "-m", "striver", "--site", folder, command, "--port", "0", *arguments]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, text=True, start_new_session=True, **popen
    ) as process:
        running = Running(process, "", "")
        try:
            started = (re.match(r"Search: (\S+)/$", line) for line in process.stdout)
            running.url = next(filter(None, started))[1]
            running.report_line = process.stdout.readline()
            yield running
        finally:
            running.kill()
