"""A site's news: what it adds to indexing and to a push, and how quickly its pages come.

python -m benchmarks.news
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.common import debian_package
from benchmarks.streams import agreement, news
from striver import Site
from striver.cli import main
from striver.web.app import create_app

PUSHED, BATCH = 2400, 20


def milliseconds(job: Callable[[], object], repeats: int = 1) -> str:
    start = time.process_time()
    for _ in range(repeats):
        job()
    return f"{1000 * (time.process_time() - start) / repeats:,.1f} ms"


def pages(site: Site, query: str) -> None:
    client = create_app(site).test_client()

    def get(address: str) -> None:
        if (status := client.get(address).status_code) != 200:
            raise SystemExit(f"{address} answers {status}.")

    feed = client.post("/feeds", data={"q": query}).location.replace("/feed", "/feed.atom")
    for number, moment in enumerate(("in a new worker", "after a change")):
        site.put_documents({"id": f"extra{number}", "text": f"{query} {number}"})
        print(f"  /news {moment}: {milliseconds(partial(get, '/news'))}")
    for address in ("/news", "/news.atom", feed):
        get(address)
        print(f"  {address.partition('?')[0]} again: {milliseconds(partial(get, address), 20)}")


def manual(folder: Path) -> None:
    html = debian_package("postgresql-doc-15") / "usr/share/doc/postgresql-doc-15/html"
    Site.create(folder, "").close()
    main(["--site", str(folder), "index", str(html)], standalone_mode=False)
    (folder / "striver.toml").write_text("news = true\n")
    with Site.open(folder) as site:
        print(f"Hashing {len(site.index.reader()):,} pages: {milliseconds(site.news.start)}")
        pages(site, "logical replication")


def headlines(folder: Path) -> None:
    stream = news()[:PUSHED]
    records = [
        {"id": number, "title": text, "text": ""} for number, (_, text, _) in enumerate(stream)
    ]
    with Site.create(folder / "off", "") as off, Site.create(folder / "on", "news = true") as on:
        seconds = {off: 0.0, on: 0.0}
        for start in range(0, PUSHED, BATCH):
            for site in seconds:
                before = time.process_time()
                site.put_documents(records[start : start + BATCH])
                seconds[site] += time.process_time() - before
        without, with_news = (1000 * each * BATCH / PUSHED for each in seconds.values())
        print(f"A push of {BATCH} headlines: {without:.1f} ms, and {with_news:.1f} ms with news")
        items = on.news.view(on.searcher.visible()).items
        shown = [stream[int(item.arrival.name.partition(":")[2])] for item in items]
        print(
            f"  NMI, ARI, topics of {len(items):,}: {agreement(shown, [it.topic for it in items])}"
        )
        pages(on, "xbox")


if __name__ == "__main__":
    for part in (manual, headlines):
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))
