import shutil

import httpx
import pytest

from striver import Site
from tests.support import serving, write_files
from tests.traffic import check_two_nodes

pytestmark = pytest.mark.servers


@pytest.fixture
def site(tmp_path, postgres, opensearch):
    engine = f'[engines.docs]\nkind = "opensearch"\nurl = "{opensearch}"\n'
    text = f'database = "{postgres.new_database()}"\ndeadline = 20\n{engine}'
    with Site.create(tmp_path / "site", text) as site:
        yield site


def test_two_nodes_serve_one_postgres_and_one_opensearch(site, tmp_path, striver):
    striver("index", write_files(tmp_path)[0], "--engine", "docs")
    other = tmp_path / "other"
    other.mkdir()
    for name in ("striver.toml", "secrets.toml"):
        shutil.copy(site.folder / name, other)
    check_two_nodes(site, other, striver)


def test_a_remote_result_without_a_url_opens_by_its_link_only(site, tmp_path, striver):
    (tmp_path / "bare.jsonl").write_text('{"id": "z", "title": "Zebra", "text": "Stripes."}')
    striver("index", tmp_path / "bare.jsonl", "--engine", "docs")
    with serving(site.folder) as server, httpx.Client(base_url=server.url, timeout=60) as browser:
        (result,) = browser.get("/api/search?q=zebra").json()["results"]
        assert "Stripes." in browser.get(result["click_url"], follow_redirects=True).text
        assert browser.get("/document?key=docs:z").status_code == 404
