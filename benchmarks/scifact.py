"""A site with the shipped SciFact collection, and its judged training queries."""

from pathlib import Path

from striver.assets import DEMO_COLLECTION
from striver.evaluation.judged import JudgedQuery, judged_queries
from striver.ingest.judgments import read_qrels, read_queries
from striver.site import Site
from striver.updating import update


def scifact_site(folder: Path) -> Site:
    site = Site.create(folder)
    with site.library.writer("scifact") as writer:
        update(writer, [str(DEMO_COLLECTION / "corpus.jsonl.gz")])
    return site


def scifact_queries() -> list[JudgedQuery]:
    queries = read_queries(DEMO_COLLECTION / "queries.jsonl")
    return judged_queries(queries, read_qrels(DEMO_COLLECTION / "qrels" / "train.tsv"))
