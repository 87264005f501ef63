"""Tokens, keys and a login proxy's headers."""

import base64
import hashlib
import hmac
import json
import time

import pytest

from striver import Site, StriverError
from striver.core.documents import Document
from striver.settings import parse_settings
from striver.web.app import create_app
from striver.web.identity import caller, require
from tests.support import make_site

LISTS = {"all": None, "staff": ("staff",), "ann": ("ann",), "zoë": ("zoë",), "none": ()}
DOCUMENTS = [Document(name, text=f"pay {name}", access=names) for name, names in LISTS.items()]
PROXY = """
proxies = 1
[login]
user_header = "X-User"
groups_header = "X-Groups"
proxy_addresses = ["127.0.0.1", "10.1.0.0/16"]
"""


@pytest.fixture
def settings():
    return ""


@pytest.fixture
def site(tmp_path, settings):
    with make_site(tmp_path / "site", settings, DOCUMENTS) as site:
        yield site


def bearer(token):
    return {"Authorization": f"Bearer {token.strip()}"}


def found(client, headers=None, **options):
    """The ids that a search finds, or the status that refuses it."""
    response = client.get("/api/search?q=pay", headers=headers, **options)
    if response.status_code != 200:
        return response.status_code
    return {each["id"] for each in response.json["results"]}


def by_hand(secret, claims, algorithm="HS256"):
    """RFC 7515's compact form, without the library under test."""

    def encoded(data):
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    body = ".".join(encoded(json.dumps(part).encode()) for part in ({"alg": algorithm}, claims))
    signature = hmac.digest(secret.encode(), body.encode(), hashlib.sha256)
    return f"{body}.{'' if algorithm == 'none' else encoded(signature)}"


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        (["--user", "ann"], {"all", "ann"}),
        (["--user", "bob", "--group", "staff", "--group", "x"], {"all", "staff"}),
        (["--user", "Ann", "--group", "STAFF"], {"all"}),
        (["--user", " zoe\u0308 "], {"all", "zoë"}),
    ],
)
def test_a_token_and_the_command_search_as_the_user(client, striver, options, ids):
    assert found(client, bearer(striver("token", *options).stdout)) == ids
    answer = json.loads(striver("search", "pay", "--json", *options).stdout)
    assert {each["id"] for each in answer["results"]} == ids
    assert found(client) == {"all"}


def test_python_searches_as_a_user(site):
    assert site.search("pay", user="ann", groups=["staff"]).total == 3
    with pytest.raises(StriverError, match="as a list"):
        site.search("pay", groups="staff")


def test_a_sites_own_backend_makes_tokens(client, striver):
    secret = striver("token", "--secret").stdout.strip()
    claims = {"sub": "ann", "groups": ["staff"], "exp": time.time() + 60, "iat": time.time() + 9}
    assert found(client, bearer(by_hand(secret, claims))) == {"all", "ann", "staff"}


def test_a_bad_token_is_refused_with_its_cause(site, client):
    secret, good = site.secrets.token, {"sub": "ann", "exp": time.time() + 60}
    causes = {
        by_hand(secret, good | {"exp": time.time() - 1}): "expired",
        by_hand(secret, {"sub": "ann"}): "exp",
        by_hand(secret, good | {"exp": time.time() * 1000}): "milliseconds",
        by_hand(secret, good | {"exp": float("inf")}): "not valid",
        by_hand(secret, good | {"sub": " "}): "empty",
        by_hand(secret, good | {"sub": 7}): "string",
        by_hand(secret, good | {"groups": "staff"}): "list",
        by_hand(secret, good | {"nbf": time.time() + 30}): "not yet",
        by_hand(secret, good, "none"): "not signed",
        by_hand(site.secrets.signing, good): "not signed",
        "ey.b.c": "not valid",
        "word": "none of this site's",
        "a=b": "none of this site's",
        "": "none of this site's",
    }
    for token, cause in causes.items():
        response = client.get("/api/search?q=pay", headers=bearer(token))
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert cause in response.json["error"]
        assert client.get("/search?q=pay", headers=bearer(token)).status_code == 401


def test_a_new_token_secret_ends_all_tokens(site, striver, monkeypatch):
    token = striver("token", "--user", "ann").stdout
    monkeypatch.setenv("STRIVER_TOKEN_SECRET", "short")
    assert "32 characters" in striver("token", "--user", "ann", succeeds=False).output
    monkeypatch.setenv("STRIVER_TOKEN_SECRET", "long enough " * 3)
    with Site.open(site.folder) as restarted:
        assert found(create_app(restarted).test_client(), bearer(token)) == 401


def test_users_tokens_are_no_guesses_at_the_operators_secret(site, client, striver):
    token = bearer(striver("token", "--user", "ann").stdout)
    assert {client.get("/", headers=token).status_code for _ in range(25)} == {200}
    assert client.get("/operator/models", headers=token).status_code == 401
    assert client.get("/operator/models", headers=bearer(site.secrets.operator)).status_code == 200


@pytest.mark.parametrize("settings", ["", "[login]\nrequired = true"])
def test_each_caller_has_their_roles(site, app, striver, settings):
    @app.put("/api/role/<role>")
    def with_role(role):
        require(role)
        return {"user": caller().user}

    def statuses(headers):
        paths = (f"/api/role/{role}" for role in ("search", "relay", "write"))
        return [app.test_client().put(path, headers=headers).status_code for path in paths]

    def key(role):
        return bearer(striver("key", "create", role, "--role", role).stdout)

    assert statuses({}) == [401 if settings else 200, 401, 401]
    assert statuses(bearer(striver("token", "--user", "ann").stdout)) == [200, 403, 403]
    assert statuses(key("search")) == [200, 403, 403]
    assert statuses(key("relay")) == [200, 200, 403]
    assert statuses(writer := key("write")) == [403 if settings else 200, 403, 200]
    assert found(app.test_client(), writer) == (403 if settings else {"all"})
    assert statuses(bearer(site.secrets.operator)) == [200, 200, 200]


def test_a_key_is_stored_hashed_backed_up_and_revoked_at_once(site, client, striver, tmp_path):
    key = striver("key", "create", "shop", "--role", "search").stdout.strip()
    assert "Revoke it" in striver("key", "create", "shop", "--role", "write", succeeds=False).output
    assert found(client, bearer(key)) == {"all"}
    listed = json.loads(striver("key", "list", "--json").stdout)["keys"]
    assert [(each["name"], each["roles"]) for each in listed] == [("shop", ["search"])]
    files = [file for file in site.folder.rglob("*") if file.is_file()]
    assert not any(key[-20:].encode() in file.read_bytes() for file in files)

    striver("backup", tmp_path / "backup.zip")
    striver("--site", tmp_path / "copy", "restore", tmp_path / "backup.zip")
    striver("key", "revoke", "shop")
    assert found(client, bearer(key)) == 401
    assert "No key" in striver("key", "revoke", "shop", succeeds=False).output
    with Site.open(tmp_path / "copy") as copy:
        assert found(create_app(copy).test_client(), bearer(key)) == {"all"}


def test_headers_name_nobody_by_default(client):
    names = ("X-User", "X-Forwarded-User", "Remote-User", "X-Forwarded-Groups")
    assert found(client, dict.fromkeys(names, "ann")) == {"all"}


@pytest.mark.parametrize("settings", [PROXY])
def test_only_the_named_proxy_is_believed(client):
    def from_address(address, headers):
        return found(client, headers, environ_base={"REMOTE_ADDR": address})

    ann = {"X-User": "ann", "X-Groups": "x, staff", "X-Forwarded-For": "203.0.113.7"}
    for address in ("127.0.0.1", "10.1.2.3", "::ffff:10.1.2.3"):
        assert from_address(address, ann) == {"all", "ann", "staff"}
    assert from_address("10.2.0.1", ann | {"X-Forwarded-For": "127.0.0.1"}) == 401
    assert found(client, {"X-Groups": "staff"}) == {"all"}
    assert found(client, {"X-User": "zoë".encode().decode("latin-1")}) == {"all", "zoë"}
    for _ in range(25):
        assert found(client, ann | bearer("the-proxys-own")) == {"all", "ann", "staff"}


@pytest.mark.parametrize(
    ("lines", "fix"),
    [
        ('user_header = "X-User"', "proxy_addresses"),
        ('groups_header = "X-Groups"', "user_header"),
        ('user_header = "X-User"\nproxy_addresses = ["0.0.0.0/0"]', "anyone"),
    ],
)
def test_a_proxy_must_be_named_in_full(lines, fix):
    with pytest.raises(StriverError, match=fix):
        parse_settings(f"[login]\n{lines}", "striver.toml")
