"""Visitors who search and click over HTTP, and kills of the server under them."""

import random
import threading
import time
import uuid
from collections import Counter
from contextlib import contextmanager

import httpx

from striver import Site
from tests.support import SUBJECTS, serving


class Traffic:
    """What the visitors saw: statuses, and the clicks that the API acknowledged."""

    def __init__(self):
        self.statuses = Counter()
        self.acknowledged = []
        self.stopping = threading.Event()

    def wait_for(self, clicks):
        """Waits until this many more clicks are acknowledged."""
        goal, deadline = len(self.acknowledged) + clicks, time.monotonic() + 120
        while len(self.acknowledged) < goal:
            assert time.monotonic() < deadline, self.statuses
            time.sleep(0.002)

    def visit(self, url):
        with httpx.Client(base_url=url, timeout=60) as client:
            for _ in range(100_000):
                if self.stopping.is_set():
                    return
                try:
                    self._search_and_click(client)
                except httpx.TransportError:
                    self.statuses["no answer"] += 1
                    time.sleep(0.02)

    def _search_and_click(self, client):
        parameters = {"q": random.choice(list(SUBJECTS)), "visitor": uuid.uuid4().hex}
        found = client.get("/api/search", params=parameters)
        self.statuses[found.status_code] += 1
        if found.is_success and (impression := found.json()["impression"]):
            result = random.choice(found.json()["results"])
            for repeat in range(2):
                stored = client.post("/api/click", json={"impression": impression, **result})
                self.statuses[stored.status_code] += 1
                if stored.is_success and not repeat:
                    self.acknowledged.append((impression, result["rank"]))

    def lost_or_doubled(self, folder):
        """The acknowledged clicks that the log does not hold exactly once."""
        with Site.open(folder) as site:
            log = site.store.log
            stored = Counter((i.id, c.rank) for _, i in log.stream("real") for c in i.clicks)
            assert log.volume("real").clicks == stored.total()
        return [click for click in self.acknowledged if stored[click] != 1]


@contextmanager
def traffic_on(*urls, traffic=None):
    """Two visitors a server, for the length of the block."""
    traffic = traffic or Traffic()
    traffic.stopping.clear()
    visitors = [threading.Thread(target=traffic.visit, args=(url,)) for url in urls * 2]
    for visitor in visitors:
        visitor.start()
    try:
        yield traffic
    finally:
        traffic.stopping.set()
        for visitor in visitors:
            visitor.join()


def kill_under_traffic(folder, kills):
    """Starts and kills the server this many times; returns the traffic of all of them."""
    traffic, rng = Traffic(), random.Random(0)
    for _ in range(kills):
        with serving(folder, "--workers", "2") as server, traffic_on(server.url, traffic=traffic):
            traffic.wait_for(rng.randint(1, 20))
            time.sleep(rng.random() / 100)
            server.kill()
    return traffic


def check_two_nodes(site, other_folder, striver):
    """Two servers over one database. `other_folder` has the same settings and secrets."""
    with serving(site.folder) as one, serving(other_folder) as other:
        for visitor in range(40):
            answer = httpx.get(f"{one.url}/api/search?q=vpn&visitor={visitor}", timeout=60).json()
            link = answer["results"][3]["click_url"]
            assert httpx.get(other.url + link, timeout=60).status_code == 302
        assert site.store.log.volume().clicks == 40
        with site.store.database.job_lock(), Site.open(other_folder) as second:
            assert "Another run" in second.retrain()[0]
        striver("train")
        striver("model", "promote", "v1")
        for node in (one, other):
            answer = httpx.get(f"{node.url}/api/search?q=budget").json()
            assert site.store.log.find(answer["impression"]).listing.rankers == ("v1",)
        with traffic_on(one.url, other.url) as traffic:
            traffic.wait_for(10)
            one.kill()
            traffic.wait_for(10)
    assert traffic.lost_or_doubled(site.folder) == []
