"""Whether a search on a real manual leads to the right place, with default settings and no click.

First: the first result is a right page. Lands: one of the first three results links to within
1,500 characters of a right place's start. In section: to there, or to anywhere in the element
that has the place's anchor. Name manuals to measure only those.
"""

import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import orjson

from benchmarks.browsing import Client
from benchmarks.common import SCRATCH
from benchmarks.manual_queries import JUDGED, MANUALS, Need, needs_of
from benchmarks.meilisearch import INDEX, ORDERS, meilisearch
from benchmarks.pagefind import SETTINGS, pagefind
from benchmarks.places import lands
from benchmarks.released import THIS, Installation
from striver import Site

Engine = Callable[[str], Sequence[str]]
"""Gives the first results' links, relative to the manual's folder."""

_NOT_PAGES = ("*.txt", "*.md", "*.rst", "*.pdf", "*.csv", "*.gz")


def index_manuals(
    folder: Path, names: Sequence[str], *init_options: str, striver: Installation = THIS
) -> Path:
    """A new site with each manual's HTML pages in a collection, published under /NAME/."""
    sources = {name: (MANUALS[name].folder, MANUALS[name].left_out) for name in names}
    return index_folders(folder, sources, *init_options, striver=striver)


def index_folders(
    folder: Path,
    sources: Mapping[str, tuple[Path, Sequence[str]]],
    *init_options: str,
    striver: Installation = THIS,
) -> Path:
    """The same for any folders, each with the patterns of the pages to leave out."""
    shutil.rmtree(folder, ignore_errors=True)
    striver.run(folder, "init", *init_options)
    for name, (source, left_out) in sources.items():
        options = [f"--exclude={pattern}" for pattern in (*left_out, *_NOT_PAGES)]
        options += ["--collection", name, "--base-url", f"/{name}/"]
        striver.run(folder, "index", source, *options)
    return folder


def striver_engine(site: Site, name: str) -> Engine:
    def links(query: str) -> list[str]:
        results = site.search(query, size=3).to_json()["results"]
        return [(each.get("link") or each["url"]).removeprefix(f"/{name}/") for each in results]

    return links


def meilisearch_engine(address: str, name: str) -> Engine:
    client = Client(address)

    def links(query: str) -> list[str]:
        hits = orjson.loads(client.get(f"{INDEX}/search", q=query, limit=3))["hits"]
        return [hit["link"].removeprefix(f"/{name}/") for hit in hits]

    return links


def judge(folder: Path, need: Need, links: Sequence[str]) -> tuple[bool, bool, bool]:
    """First, lands, and in section."""
    pages = {place.partition("#")[0] for place in need.places}
    pairs = [(link, place) for link in links[:3] for place in need.places]
    return (
        any(unquote(link.partition("#")[0]) in pages for link in links[:1]),
        any(lands(folder, *pair) for pair in pairs),
        any(lands(folder, *pair, within_element=True) for pair in pairs),
    )


def report(label: str, name: str, needs: Sequence[Need], engine: Engine) -> None:
    folder = MANUALS[name].folder
    scores = {need.query: judge(folder, need, engine(need.query)) for need in needs}

    def shares(queries: list[str]) -> str:
        return " / ".join(f"{share:.2f}" for share in np.mean([scores[q] for q in queries], axis=0))

    print(f"{name}, {label}: {shares([need.query for need in needs])} of {len(needs)} queries")
    for kind in dict.fromkeys(need.kind for need in needs):
        own = [need for need in needs if need.kind == kind]
        originals = [need.made_from for need in own if need.made_from in scores]
        beside = f"; what they were made from {shares(originals)}" if originals else ""
        print(f"  {kind:8} {shares([need.query for need in own])}{beside}")


def main() -> None:
    print("First / lands / in section")
    for name in sys.argv[1:] or JUDGED:
        with Site.open(index_manuals(SCRATCH / "manuals" / name, [name])) as site:
            report("Striver", name, needs_of(name), striver_engine(site, name))
            for order in ORDERS:
                with meilisearch(site, order) as address:
                    engine = meilisearch_engine(address, name)
                    report(f"Meilisearch, {order[0]} first", name, needs_of(name), engine)
            urls = (document.url for _, document in site.index.reader().documents())
            pages = [unquote(url).removeprefix(f"/{name}/") for url in urls]
            for label, settings in SETTINGS.items():
                with pagefind(MANUALS[name].folder, pages, settings) as engine:
                    report(f"Pagefind, {label}", name, needs_of(name), engine)


if __name__ == "__main__":
    main()
