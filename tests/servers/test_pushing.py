import pytest

from striver import Site
from striver.web.app import create_app

pytestmark = pytest.mark.servers


def test_pushes_go_to_the_engine_that_the_sources_fill(striver, opensearch, tmp_path):
    (faq := tmp_path / "faq.csv").write_text("id,text\nf,tunnel\n")
    striver("init")
    settings = f'deadline = 20\nengines.main = {{kind = "opensearch", url = "{opensearch}"}}\n'
    (tmp_path / "site" / "striver.toml").write_text(settings)
    striver("index", faq, "--engine", "main")
    with Site.open(tmp_path / "site") as site:
        client = create_app(site).test_client()
        client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {site.secrets.operator}"

        def put(*ids, query=""):
            records = [{"id": id_, "text": "tunnel"} for id_ in ids]
            return client.put(f"/api/documents{query}", json=records).status_code

        def found():
            return sorted(it["id"] for it in client.get("/api/search?q=tunnel").json["results"])

        assert (put("a/b"), put("c", query="?engine=main"), found()) == (
            200,
            200,
            ["a/b", "c", "f"],
        )
        assert (put("d", "f"), put("d", ""), put("f", query="?replace=true")) == (409, 400, 200)
        assert [client.delete("/api/documents/a/b").status_code for _ in range(2)] == [200, 404]
        assert "pushed" in striver("source", "list", "--engine", "main").stdout
        assert (found(), site.index.collections()) == (["c", "f"], {})
