"""Programs that write to a real server while it is killed."""

import random
import threading
import time
from collections import Counter
from itertools import count

import httpx
from whoosh.index import open_dir

from striver import Site
from tests.support import serving

WRITERS = 3
# Every few writes then need a merge, so that kills come during those too.
FILLER = " filler" * 400


class Pushers:
    """Each has ids of its own, which it adds, replaces and deletes, two in a request."""

    def __init__(self):
        self.texts = [{} for _ in range(WRITERS)]
        self.unanswered = [{} for _ in range(WRITERS)]
        self.acknowledged, self.statuses, self.wrong = 0, Counter(), []
        self._numbers = count()

    def write(self, writer, url, secret):
        texts, headers = self.texts[writer], {"Authorization": f"Bearer {secret}"}
        with httpx.Client(base_url=url, headers=headers, timeout=60) as client:
            while True:
                draw = random.Random(number := next(self._numbers))
                ids = [f"{writer}/{it}" for it in draw.sample(range(300), 2)]
                is_deletion = all(it in texts for it in ids) and draw.random() < 0.3
                text = None if is_deletion else f"write{number}{FILLER}"
                self.unanswered[writer] = change = dict.fromkeys(ids, text)
                path = "/api/documents?collection=pushed"
                try:
                    if is_deletion:
                        answer = client.delete(f"{path}&id={ids[0]}&id={ids[1]}")
                    else:
                        answer = client.put(path, json=[{"id": it, "text": text} for it in ids])
                except httpx.TransportError:
                    return
                self.statuses[answer.status_code] += 1
                if answer.is_success:
                    self.texts[writer] = texts = _changed(texts, change)
                    self.acknowledged += 1

    def check(self, site):
        """The index must hold what was acknowledged, and each unanswered write whole or not."""
        documents = (it for key, it in site.index.reader().documents() if key.startswith("pushed:"))
        held = sorted((it.id, it.text) for it in documents)
        with open_dir(site.index.folder / "pushed").searcher() as searcher:
            in_whoosh = sorted((it["id"], it["text"]) for it in searcher.documents())
        # Whoosh's table of contents is written first, so it may have one unanswered write more.
        for pairs in (in_whoosh, held):
            owned = [[it for it in pairs if it[0].startswith(f"{n}/")] for n in range(WRITERS)]
            for own, texts, change in zip(owned, self.texts, self.unanswered, strict=True):
                if own not in (sorted(texts.items()), sorted(_changed(texts, change).items())):
                    self.wrong.append(set(own) ^ set(texts.items()))
        self.texts = list(map(dict, owned))
        self.wrong += site.index.verify().values()


def _changed(texts, change):
    return {id_: text for id_, text in (texts | change).items() if text is not None}


def kill_under_pushes(folder, kills, most_writes=80):
    """Starts and kills the server, with its merging process, this many times."""
    pushers, draw = Pushers(), random.Random(0)
    with Site.open(folder) as site:
        for _ in range(kills):
            with serving(folder, "--workers", "2") as server:
                arguments = [(n, server.url, site.secrets.operator) for n in range(WRITERS)]
                threads = [threading.Thread(target=pushers.write, args=it) for it in arguments]
                enough = pushers.acknowledged + draw.randint(1, most_writes)
                for thread in threads:
                    thread.start()
                deadline = time.monotonic() + 120
                while pushers.acknowledged < enough:
                    assert time.monotonic() < deadline, pushers.statuses
                    time.sleep(0.005)
                time.sleep(draw.random() / 50)
            for thread in threads:
                thread.join()
            pushers.check(site)
    return pushers
