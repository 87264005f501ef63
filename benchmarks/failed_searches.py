"""Times the list of failed searches on a long, made-up log.

python -m benchmarks.failed_searches [SEARCHES [POSTGRESQL_URL]]
"""

import sys
import tempfile
import time
from pathlib import Path

from striver import Site
from striver.web.app import create_app

# Half succeed, and one in ten finds nothing. A third of the queries are rare.
FILL = """
WITH RECURSIVE counted(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < {count})
INSERT INTO impressions (
    number, id, time, origin, visitor, network, recognised, query, query_key, total, seen,
    click_count
)
SELECT n, 'i' || n, {start} + n, 'real', 'v' || n / 3, '0001:' || n / 3 - n / 15000 * 5000, true,
    {query}, {query}, 10, CASE WHEN n / 10 * 10 + 1 = n THEN 0 ELSE 10 END, 1 - n + n / 2 * 2
FROM counted
"""
QUERY = "'q' || CASE WHEN n / 3 * 3 = n THEN n ELSE n - n / 997 * 997 END"
CLICKS = "INSERT INTO clicks SELECT number, 1, time, NULL FROM impressions WHERE click_count > 0"


def main(count: str = "1000000", url: str = "") -> None:
    settings = f'database = "{url}"' if url else ""
    with tempfile.TemporaryDirectory() as folder, Site.create(Path(folder), settings) as site:
        fill = FILL.format(count=int(count), start=time.time() - int(count), query=QUERY)
        with site.store.database.writing(slow=True) as connection:
            for statement in (fill, CLICKS, "ANALYZE"):
                connection.exec_driver_sql(statement)
        client = create_app(site).test_client()
        headers = {"Authorization": f"Bearer {site.secrets.operator}"}
        for path in ("", "", "fix?q=q5&kind=synonym&target=other"):
            start, processor = time.perf_counter(), time.process_time()
            status = client.get(f"/operator/failed/{path}", headers=headers).status_code
            seconds, used = time.perf_counter() - start, time.process_time() - processor
            print(f"/operator/failed/{path}: {status}, {seconds:.2f} s, {used:.2f} s of processor")


if __name__ == "__main__":
    main(*sys.argv[1:])
