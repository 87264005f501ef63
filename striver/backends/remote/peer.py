"""Another Striver."""

from striver.backends.remote.engine import Engine
from striver.backends.remote.options import Fields, StriverOptions
from striver.backends.remote.question import Question
from striver.backends.remote.reading import HitReader, Results, count_at, rows_at, usable_hits


class Peer(Engine[StriverOptions]):
    async def search(self, question: Question) -> Results:
        url = f"{self.options.url.rstrip('/').removesuffix('/api/search')}/api/search"
        # Nobody sees the peer's own page, so it must not log an impression and learn from it.
        body = await self.get(url, {"q": question.text, "size": self.options.size, "log": "false"})
        rows = rows_at(body, "results")[: self.options.size]
        reader = HitReader(Fields(text="snippet"), base_url=url)
        # A document without an address opens on a page of the peer's, through its click link.
        hits = [reader.hit(row | {"url": row.get("url") or row.get("click_url")}) for row in rows]
        failed = body.get("failed_backends")
        return Results(
            usable_hits(hits, rows),
            count_at(body, "total"),
            f"no answer from {failed}" if failed else None,
        )
