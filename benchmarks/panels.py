"""The CPU time of both panels for 100 results, against TF-IDF and scikit-learn's KMeans alone.

python -m benchmarks.panels

Each list of results is timed once, as a server meets it, and every result needs a prediction.
"""

import time
from dataclasses import replace

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from striver.mining.result_panels import build_panels
from threadpoolctl import threadpool_limits

from benchmarks.clustering import ambient
from benchmarks.common import public_data
from striver.admin.demo_collection import demo_documents
from striver.cli.output import print_table
from striver.ingest.formats.tables import read_documents
from striver.mining.classify.training import train_for_site

SCIENCE = "cell gene cancer risk mice virus brain insulin tumor immune blood children protein dna"
NEWS = "price export japan bank production government market rate import demand european supply"


def peer(documents):
    texts = [f"{document.title} {document.text}" for document in documents]
    KMeans(10, random_state=0).fit(TfidfVectorizer(stop_words="english").fit_transform(texts))


def searches(documents, queries):
    for query in queries.split():
        found = [replace(d, categories=()) for d in documents if query in d.text.lower()]
        yield query, found[:100]


def milliseconds(job, *arguments):
    start = time.process_time()
    job(*arguments)
    return 1000 * (time.process_time() - start)


def main():
    abstracts = list(demo_documents())
    news = list(read_documents(public_data("categories/reuters/train.jsonl.gz")))
    science, business = (train_for_site(((d.id, d) for d in ds), {}) for ds in (abstracts, news))
    long = [replace(d, text=f"{d.text} " * 30) for d in abstracts[:2500]]
    workloads = {
        "web snippets (AMBIENT)": (science, [(query, found) for query, found, _ in ambient()]),
        "news (Reuters)": (business, searches(news, NEWS)),
        "abstracts (SciFact)": (science, searches(abstracts, SCIENCE)),
        "texts of 45 KB": (science, searches(long, "cell gene cancer risk mice")),
    }
    rows = []
    with threadpool_limits(1):
        for name, (categoriser, lists) in workloads.items():
            times = []
            for query, found in lists:
                results = [(document.id, document) for document in found]
                ours = milliseconds(build_panels, query, results, categoriser, {})
                times.append((ours, milliseconds(peer, found)))
            ours, theirs = np.median(times, axis=0)
            rows.append((name, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.2f}"))
    print_table(("Results", "Both panels, ms", "KMeans, ms", "Times as fast"), rows)


if __name__ == "__main__":
    main()
