import shutil
from itertools import cycle

import httpx
import orjson
import pytest

from striver import Site
from tests.engines.catalogue import check_searches, records
from tests.support import serving, write_files
from tests.traffic import check_two_nodes

pytestmark = pytest.mark.servers


@pytest.fixture
def site(tmp_path, postgres, opensearch):
    engine = f'[engines.docs]\nkind = "opensearch"\nurl = "{opensearch}"\n'
    text = f'database = "{postgres.new_database()}"\ndeadline = 20\n{engine}'
    text += "[fields.author]\nfacet = true\n[fields.cost]\npublished = false\n"
    with Site.create(tmp_path / "site", text) as site:
        yield site


def second_node(site):
    """A folder with only the settings and the secrets."""
    other = site.folder.with_name("other")
    other.mkdir()
    for name in ("striver.toml", "secrets.toml"):
        shutil.copy(site.folder / name, other)
    return other


@pytest.fixture
def nodes(site, tmp_path, striver):
    """A client of each of two servers, over the catalogue."""
    file = tmp_path / "books.jsonl"
    file.write_bytes(b"\n".join(map(orjson.dumps, records())))
    striver("index", file, "--engine", "docs")
    with (
        serving(site.folder, "--workers", "1") as first,
        serving(second_node(site), "--workers", "1") as second,
        httpx.Client(base_url=first.url, timeout=60) as one,
        httpx.Client(base_url=second.url, timeout=60) as other,
    ):
        yield one, other


def bearing(printed):
    return {"Authorization": f"Bearer {printed.stdout.strip()}"}


def test_two_nodes_serve_one_postgres_and_one_opensearch(site, tmp_path, striver):
    striver("index", write_files(tmp_path)[0], "--engine", "docs")
    check_two_nodes(site, second_node(site), striver)


def test_a_remote_result_without_a_url_opens_by_its_link_only(site, tmp_path, striver):
    (tmp_path / "bare.jsonl").write_text('{"id": "z", "title": "Zebra", "text": "Stripes."}')
    striver("index", tmp_path / "bare.jsonl", "--engine", "docs")
    with serving(site.folder) as server, httpx.Client(base_url=server.url, timeout=60) as browser:
        (result,) = browser.get("/api/search?q=zebra").json()["results"]
        assert "Stripes." in browser.get(result["click_url"], follow_redirects=True).text
        assert browser.get("/document?key=docs:z").status_code == 404


def test_either_node_filters_counts_and_sorts_for_a_token_as_plain_python(nodes, striver):
    turns = cycle(nodes)

    def search(request):
        groups = [f"--group={name}" for name in request.principals]
        token = bearing(striver("token", "--user", "ann", *groups)) if groups else {}
        params = {"q": request.text, "size": 100, "sort": request.sort}
        params |= {"filter": request.filters, "facet": request.facets}
        return next(turns).get("/api/search", params=params, headers=token).json()

    check_searches(search, records(), rounds=40)


def test_a_push_and_a_revoked_key_hold_on_the_other_node_at_once(nodes, striver):
    one, other = nodes
    key = bearing(striver("key", "create", "cms", "--role", "write"))
    staff = bearing(striver("token", "--user", "ann", "--group", "staff"))

    def found(headers=None, **params):
        return other.get("/api/search", params={"q": "zebra"} | params, headers=headers)

    assert found(staff, filter="shelf:3").status_code == 400
    memo = {"id": "z", "title": "Zebra", "text": "Stripes.", "shelf": 3, "cost": 9}
    pushed = one.put("/api/documents", json=[memo | {"access": ["staff"]}], headers=key)
    assert pushed.json()["fields"] == {"shelf": "number"}
    (result,) = found(staff, filter="shelf:3").json()["results"]
    assert result["fields"] == {"shelf": 3}
    for node in nodes:
        page = node.get(result["click_url"], headers=staff, follow_redirects=True)
        assert "Stripes." in page.text
        assert node.get(page.url.raw_path.decode()).status_code == 404
    assert (found().json()["total"], found(filter="shelf:3").status_code) == (0, 400)

    misfit = other.put("/api/documents", json=[memo | {"shelf": "top"}], headers=key)
    assert "shelf is a number" in misfit.json()["notes"][0]
    one.put("/api/documents", json=[memo], headers=key).raise_for_status()
    assert found().json()["total"] == 1
    one.delete("/api/documents/z", headers=key).raise_for_status()
    assert found(staff).json()["total"] == 0

    striver("key", "revoke", "cms")
    for node in nodes:
        assert node.put("/api/documents", json=[memo], headers=key).status_code == 401
    assert found(staff).json()["total"] == 0
