"""The manual's nginx configuration, in a real nginx that serves HTTPS."""

import base64
import re
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest
import trustme
from selectolax.lexbor import LexborHTMLParser

from striver.core.documents import Document
from striver.core.tokens import make_token, named_user
from tests.forms import submit
from tests.postgres import free_port
from tests.support import add_documents, make_site, serving

MANUAL = (Path(__file__).parents[2] / "docs" / "operations.md").read_text()
DOCUMENTED = MANUAL.partition("```nginx")[2].partition("```")[0]
AT_THE_ROOT = re.sub(r".*X-Forwarded-Prefix.*", "", DOCUMENTED).replace("/find/", "/")
INNER = re.sub(r".*X-Forwarded-(Host|Proto).*", "", AT_THE_ROOT)
NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off; client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {
        listen 127.0.0.1:%d ssl; ssl_certificate server.pem; ssl_certificate_key server.pem;
        %s
    }
    server { listen 127.0.0.1:%d; %s }
}
"""
LONG_URLS = {
    "zebra": "https://example.org/" + "a/b&c=%20" * 1000,
    "okapi": "https://example.org/" + "東" * 9000 + "#part",
}


@contextmanager
def nginx(folder, block, upstream, chained):
    """Gives a browser that trusts it. If chained, a second proxy stands before the upstream."""
    authority, context = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(context)
    certificate = authority.issue_cert("127.0.0.1")
    certificate.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    port, inner_port, documented = free_port(), free_port(), "http://127.0.0.1:8000"
    outer = block.replace(documented, f"http://127.0.0.1:{inner_port}" if chained else upstream)
    inner = INNER.replace(documented, upstream)
    (folder / "nginx.conf").write_text(NGINX % (port, outer, inner_port, inner))
    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            url = f"https://127.0.0.1:{port}"
            with httpx.Client(base_url=url, verify=context, timeout=60) as browser:
                browser.tls = context
                yield browser
        finally:
            process.terminate()


@pytest.fixture(scope="module", params=[("/find", 1), ("", 1), ("/find", 2)], ids=str)
def behind_nginx(request, tmp_path_factory, needs):
    needs("nginx", shutil.which("nginx"))
    (prefix, proxies), folder = request.param, tmp_path_factory.mktemp("nginx")
    with make_site(folder / "site", f"proxies = {proxies}") as site:
        add_documents(site, [Document(word, text=word, url=url) for word, url in LONG_URLS.items()])
        block = DOCUMENTED if prefix else AT_THE_ROOT
        with (
            serving(site.folder, "--workers", "2") as server,
            nginx(folder, block, server.url, proxies == 2) as browser,
        ):
            yield site, browser, prefix


def test_links_and_cookies_name_the_public_address(behind_nginx):
    _, browser, prefix = behind_nginx
    browser.cookies.clear()
    response = browser.get(f"{prefix}/search?q=vpn+budget")
    assert f"Secure; HttpOnly; Path={prefix or '/'}; SameSite=Lax" in response.headers["Set-Cookie"]
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    links = {
        value
        for node in LexborHTMLParser(response.text).css("[href], [src], [action]")
        for name, value in node.attributes.items()
        if name in ("href", "src", "action")
    }
    assert all(link.startswith((f"{prefix}/", "#")) for link in links)
    assert {browser.get(link).status_code for link in links if link[0] == "/"} == {200, 302}
    origin = str(browser.base_url).rstrip("/")
    assert f'"{origin}{prefix}/search?q=' in browser.get(f"{prefix}/opensearch.xml").text
    assert browser.get(f"{prefix}/api/search?q=vpn", headers={"Origin": origin}).status_code == 200
    assert browser.get(f"{prefix}/metrics").status_code == 403


def test_the_operator_signs_in_changes_something_and_signs_out(behind_nginx):
    site, browser, prefix = behind_nginx
    address = f"{prefix}/operator/explain?q=pension"
    signed_in = submit(browser, browser.get(address), secret=site.secrets.operator)
    assert signed_in.headers["Location"] == address
    cookie, *attributes = signed_in.headers["Set-Cookie"].split("; ")
    assert {"Secure", "HttpOnly", f"Path={prefix or '/'}", "SameSite=Lax"} < set(attributes)

    page = browser.get(address)
    change = {"q": "pension", "key": "//memos.example.org/pension/0"}
    assert submit(browser, page, "overrides", **change, csrf="guess").status_code == 403
    assert site.overrides.all() == []
    assert submit(browser, page, "overrides", **change).headers["Location"] == address
    assert [each.key for each in site.overrides.all()] == [change["key"]]

    assert browser.get(address, headers={"Cookie": cookie}).status_code == 200
    assert submit(browser, page, "sign-out").headers["Location"] == f"{prefix}/"
    assert "striver_operator" not in browser.cookies
    assert {browser.get(address, headers={"Cookie": cookie}).status_code for _ in range(8)} == {401}


def get_long(browser, target):
    """httpx refuses URLs of over 64 KB, and headers likewise."""
    with (
        socket.create_connection(("127.0.0.1", browser.base_url.port), timeout=60) as plain,
        browser.tls.wrap_socket(plain, server_hostname="127.0.0.1") as connection,
    ):
        connection.sendall(f"GET {target} HTTP/1.0\r\nHost: search.example\r\n\r\n".encode())
        return connection.makefile(encoding="utf-8").read()


@pytest.mark.parametrize("word", LONG_URLS)
def test_a_long_url_has_a_click_link_that_works(behind_nginx, word):
    site, browser, prefix = behind_nginx
    (result,) = browser.get(f"{prefix}/api/search?q={word}").json()["results"]
    before = site.store.log.volume().clicks
    location = quote(LONG_URLS[word], ":/&=%#")
    assert f"\nLocation: {location}\n" in get_long(browser, result["click_url"])
    assert site.store.log.volume().clicks == before + 1


@pytest.mark.parametrize(
    ("length", "status", "says"),
    [(1000, 200, "Vpn memo"), (4000, 200, "Vpn memo"), (20_000, 400, "16,000 characters")],
)
def test_pasted_chinese_text_gives_results_or_a_clear_page(behind_nginx, length, status, says):
    _, browser, prefix = behind_nginx
    text = "vpn " + "".join(chr(0x4E00 + number % 5000) for number in range(length - 4))
    response = get_long(browser, f"{prefix}/search?q={quote(text)}")
    assert response.startswith(f"HTTP/1.1 {status}")
    assert says in LexborHTMLParser(response).text()


LOGIN_MANUAL = (Path(__file__).parents[2] / "docs" / "permissions.md").read_text()
BY_SERVICE, BY_PASSWORD = re.findall(r"(?s)```nginx(.*?)```", LOGIN_MANUAL)
LOGIN_SETTINGS = re.search(r"(?s)```toml\n(proxies.*?)```", LOGIN_MANUAL)[1]
LISTS = {"all": None, "ann": ("ann",), "bob": ("bob",), "staff": ("staff",), "hr": ("hr",)}
SPOOFED = [
    {},
    {"X-Forwarded-User": "bob", "X-Forwarded-Groups": "hr"},
    {"X_Forwarded_User": "bob", "X_Forwarded_Groups": "hr"},
    {"X-Auth-Request-Email": "bob", "X-Auth-Request-Groups": "hr"},
    {"Connection": "X-Forwarded-User, X-Forwarded-Groups", "X-Forwarded-For": "127.0.0.1"},
]


class LoginService(BaseHTTPRequestHandler):
    """Knows Ann, who is in a group, and Eve, who is in none."""

    def do_GET(self):
        user = {"session=1": "ann", "session=2": "eve"}.get(self.headers["Cookie"])
        self.send_response(202 if user else 401)
        self.send_header("X-Auth-Request-Email", user or "")
        if user == "ann":
            self.send_header("X-Auth-Request-Groups", "sales,staff")
        self.end_headers()


def password(user, word):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{word}".encode()).decode()}


@pytest.fixture(scope="module")
def restricted(tmp_path_factory, needs):
    needs("nginx", shutil.which("nginx"))
    documents = [Document(name, "Pay", f"pay {name}", access=LISTS[name]) for name in LISTS]
    with (
        make_site(tmp_path_factory.mktemp("login"), LOGIN_SETTINGS, documents) as site,
        serving(site.folder, "--workers", "2") as server,
        ThreadingHTTPServer(("127.0.0.1", 0), LoginService) as service,
    ):
        threading.Thread(target=service.serve_forever, daemon=True).start()
        yield site, server.url, service.server_port
        service.shutdown()


@pytest.mark.parametrize(
    ("block", "login", "ids"),
    [
        (BY_SERVICE, {"Cookie": "session=1"}, {"all", "ann", "staff"}),
        (BY_SERVICE, {"Cookie": "session=2"}, {"all"}),
        (BY_PASSWORD, password("ann", "sesame"), {"all", "ann"}),
    ],
    ids=["service", "service without groups", "password"],
)
def test_a_login_proxy_names_the_user_and_nobody_else_can(restricted, tmp_path, block, login, ids):
    _, upstream, port = restricted
    (tmp_path / "htpasswd").write_text("ann:{PLAIN}sesame\n")
    with nginx(tmp_path, block.replace(":4180", f":{port}"), upstream, False) as browser:
        for spoofed in SPOOFED:
            for stranger in (spoofed, spoofed | password("bob", "guess")):
                assert browser.get("/api/search?q=pay", headers=stranger).status_code == 401
            answer = browser.get("/api/search?q=pay", headers=login | spoofed)
            assert {each["id"] for each in answer.json()["results"]} == ids
            assert answer.headers["Cache-Control"] == "no-store"
        browser.headers.update(login)
        for result in answer.json()["results"]:
            page = browser.get(browser.get(result["click_url"]).headers["Location"])
            assert (page.status_code, "Searching as" in page.text) == (200, True)
        assert browser.get("/document?key=documents:bob").status_code == 404


def test_programs_go_past_the_login_proxy_with_a_key_or_a_large_token(restricted):
    site, upstream, _ = restricted

    def statuses(token):
        headers = {"Authorization": f"Bearer {token}"}
        return {
            httpx.get(f"{upstream}/api/search?q=pay", headers=headers).status_code for _ in "1234"
        }

    assert httpx.get(f"{upstream}/api/search?q=pay").status_code == 401
    assert httpx.get(f"{upstream}/readyz").status_code == 200
    key = site.store.api_keys.create("shop", ["search"], 0)
    assert statuses(key) == {200}
    site.store.api_keys.revoke("shop")
    assert statuses(key) == {401}
    user = named_user("ann", [f"Members of project {number}" for number in range(1500)])
    assert statuses(make_token(site.secrets.token, user, time.time() + 60)) == {200}
