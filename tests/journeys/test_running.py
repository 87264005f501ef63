"""Running a site: logs, metrics, a proxy, and two web nodes."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from selectolax.lexbor import LexborHTMLParser

from tests.postgres import free_port
from tests.support import make_site, serving
from tests.traffic import check_two_nodes

NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off; client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server { listen 127.0.0.1:%d; %s }
}
"""


@contextmanager
def nginx(folder, location):
    port = free_port()
    (folder / "nginx.conf").write_text(NGINX % (port, location))
    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def test_the_documented_nginx_block_serves_the_site_under_a_prefix(tmp_path, needs, request):
    needs("nginx", shutil.which("nginx"))
    guide = (request.config.rootpath / "docs" / "operations.md").read_text()
    location = guide.partition("```nginx")[2].partition("```")[0]
    site = make_site(tmp_path / "site", "proxies = 1")
    with (
        serving(site.folder) as server,
        nginx(tmp_path, location.replace("http://127.0.0.1:8000", server.url)) as url,
        httpx.Client(base_url=url, timeout=60) as browser,
    ):
        response = browser.get("/find/search?q=vpn+budget")
        assert "HttpOnly; Path=/find; SameSite=Lax" in response.headers["Set-Cookie"]
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        nodes = LexborHTMLParser(response.text).css("[href], [src], [action]")
        links = {
            value
            for node in nodes
            for name, value in node.attributes.items()
            if name in ("href", "src", "action")
        }
        assert all(link.startswith(("/find/", "#")) for link in links)
        assert {browser.get(link).status_code for link in links if link[0] == "/"} == {200, 302}
        assert f"{url}/find/search?q=" in browser.get("/find/opensearch.xml").text
        signed_in = browser.post("/find/operator/sign-in", data={"secret": site.secrets.operator})
        assert browser.get(signed_in.headers["Location"]).status_code == 200
        assert httpx.get(f"{url}/find/metrics").status_code == 403
        over_tls = httpx.get(server.url, headers={"X-Forwarded-Proto": "https"})
        assert "Secure" in over_tls.headers["Set-Cookie"]


@pytest.mark.parametrize("option", ["--access-log", "--log-queries"])
def test_logs_are_json_with_queries_only_on_request_and_metrics_add_up(
    handbook_site, tmp_path, option
):
    with (
        (tmp_path / "log").open("w") as log,
        serving(handbook_site.folder, "--workers", "2", option, stderr=log) as server,
    ):
        for _ in range(10):
            httpx.get(f"{server.url}/api/search?q=pension", timeout=60)
        families = text_string_to_metric_families(httpx.get(f"{server.url}/metrics").text)
    totals = {each.name: each.value for family in families for each in family.samples}
    assert totals["striver_searches_total"] == 10
    text = (tmp_path / "log").read_text()
    assert [json.loads(line)["route"] for line in text.splitlines()].count("/api/search") == 10
    assert ("pension" in text, "127.0.0.1" in text) == (option == "--log-queries", False)


def test_a_port_in_use_is_named(handbook_site, striver):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in striver("serve", "--port", taken.getsockname()[1], succeeds=False).output


def test_two_nodes_share_one_postgres(tmp_path, postgres, striver):
    with make_site(tmp_path / "site", f'database = "{postgres.new_database()}"') as site:
        check_two_nodes(site, shutil.copytree(site.folder, tmp_path / "other"), striver)
