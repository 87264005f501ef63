"""The CPU time of a page with both panels, and of finding its topics.

python -m benchmarks.panels

Each query is timed once, as a server meets it. The peer is TF-IDF and scikit-learn's KMeans alone.
"""

import shutil
import time

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from threadpoolctl import threadpool_limits

from benchmarks.clustering import ambient
from benchmarks.common import SCRATCH
from benchmarks.manuals import index_manuals
from striver import Site
from striver.admin.demo_collection import demo_documents
from striver.cli.output import print_table
from striver.serving.request import SearchRequest
from striver.web.app import create_app

SCIENCE = "cell gene cancer risk mice virus brain insulin tumor immune blood children protein dna"
PYTHON = "thread socket import list file encoding exception memory format unicode test class path"


def site_of(name, documents):
    shutil.rmtree(folder := SCRATCH / "panels" / name, ignore_errors=True)
    with Site.create(folder) as site:
        with site.index.writer("documents") as writer:
            for document in documents:
                writer.add(document)
        site.after_indexing()
    return folder


def peer(documents):
    texts = [f"{document.title} {document.text}" for document in documents]
    KMeans(10, random_state=0).fit(TfidfVectorizer(stop_words="english").fit_transform(texts))


def milliseconds(job, *arguments):
    start = time.process_time()
    job(*arguments)
    return 1000 * (time.process_time() - start)


def timed(site, client, query):
    page = milliseconds(lambda: client.get("/search", query_string={"q": query}).text)
    listed = site.searcher.serve(SearchRequest(query))
    topics = milliseconds(site.searcher.topics, listed)
    return page, topics, milliseconds(peer, listed.candidates.documents(listed.keys))


def main():
    web = {query: found for query, found, _ in ambient()}
    snippets = (each for found in web.values() for each in found)
    workloads = {
        "Web snippets (AMBIENT)": (site_of("web", snippets), list(web)),
        "Abstracts (SciFact)": (site_of("science", demo_documents()), SCIENCE.split()),
        "Python's manual": (
            index_manuals(SCRATCH / "panels" / "python", ["python"]),
            PYTHON.split(),
        ),
    }
    rows = []
    for name, (folder, queries) in workloads.items():
        with threadpool_limits(1), Site.open(folder) as site:
            client = create_app(site).test_client()
            medians = np.median([timed(site, client, query) for query in queries], axis=0)
            rows.append((name, *(f"{each:.1f}" for each in medians)))
    print_table(("Results", "Whole page, ms", "Topics alone, ms", "KMeans, ms"), rows)


if __name__ == "__main__":
    main()
