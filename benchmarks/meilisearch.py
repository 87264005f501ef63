"""A Meilisearch server as a peer, given Striver's own passages as its records, as DocSearch's
scraper gives it sections. It comes from conda-forge, and needs micromamba on the PATH."""

import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import httpx
import orjson

from benchmarks.common import conda_package
from striver import Site
from striver.core.documents import Passage
from tests.postgres import free_port

INDEX = "/indexes/passages"
ORDERS = (("heading", "title", "text"), ("title", "heading", "text"))
"""Of the searched attributes. Each is the better one for some manuals."""
SNIPPETS = {
    "attributesToRetrieve": "link,title,heading",
    "attributesToHighlight": "title,heading,text",
    "attributesToCrop": "text",
    "cropLength": 30,
}
"""The parameters of a search whose hits have marked snippets."""


@contextmanager
def meilisearch(
    site: Site, order: Sequence[str] = ORDERS[0], kept: Path | None = None
) -> Iterator[str]:
    """The address of a server that has indexed the site's passages, now or into `kept` before."""
    program = conda_package("meilisearch") / "bin" / "meilisearch"
    address = f"127.0.0.1:{free_port()}"
    command = [program, "--http-addr", address, "--no-analytics", "--log-level", "OFF"]
    if kept:
        kept.mkdir(exist_ok=True)
    with (
        nullcontext(kept) if kept else tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process,
    ):
        try:
            transport = httpx.HTTPTransport(retries=8)  # Until it listens.
            with httpx.Client(base_url=f"http://{address}", transport=transport, timeout=120) as it:
                if not it.get(f"{INDEX}/stats").json().get("numberOfDocuments"):
                    _fill(it, list(_records(site)), order)
            yield f"http://{address}"
        finally:
            process.kill()


def _records(site: Site) -> Iterator[dict]:
    for _, document in site.index.reader().documents():
        page, anchor = {"url": document.url, "title": document.title}, None
        if not document.passages:
            yield page | {"link": document.url, "heading": document.title, "text": document.text}
        for each in document.passages:
            anchor = each.anchor or anchor
            yield page | {
                "link": f"{document.url}#{anchor}" if anchor else document.url,
                "heading": _heading(each) or document.title,
                "text": document.text[each.start : each.end],
            }


def _heading(passage: Passage) -> str:
    """A member's anchor has its full name, which its heading may lack."""
    name = passage.heading.rpartition(" ")[2]
    is_qualified = passage.is_definition and (passage.anchor or "").endswith(name)
    return passage.anchor if is_qualified else passage.heading


def _fill(client: httpx.Client, records: list[dict], order: Sequence[str]) -> None:
    distinct = "url" if any(record["url"] for record in records) else None
    settings = {"searchableAttributes": order, "distinctAttribute": distinct}
    client.patch(f"{INDEX}/settings", json=settings).raise_for_status()
    body = orjson.dumps([record | {"id": number} for number, record in enumerate(records)])
    headers = {"Content-Type": "application/json"}
    finished(client, client.post(f"{INDEX}/documents", content=body, headers=headers), 0.5)


def finished(client: httpx.Client, accepted: httpx.Response, pause: float) -> None:
    """Wait until the task that a request has started is done."""
    task = accepted.json()["taskUid"]
    while (state := client.get(f"/tasks/{task}").json())["finishedAt"] is None:
        time.sleep(pause)
    if state["status"] != "succeeded":
        raise RuntimeError(f"Meilisearch did not index the passages: {state['error']}")
