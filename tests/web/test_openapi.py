"""The OpenAPI description, held against the application by schemathesis."""

import subprocess
import sys
import time

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from striver.core.documents import Document
from striver.core.tokens import make_token, named_user
from striver.web.api_operations import OPERATIONS
from striver.web.app import create_app
from tests.restricted import random_documents
from tests.support import add_documents, make_site

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
QUICK = settings(max_examples=20, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
PAGES = (
    "answers.",
    "images.",
    "extracting.",
    "news.",
    "feeds.",
    "atom.",
    "interests.",
    "interactions.",
    "pages.",
    "documents.",
    "login.",
    "signin.",
    "operator.",
    "curating.",
    "failed_searches.",
    "clicks.",
)
FOR_OTHER_PROGRAMS = {"static", "discovery.description", "discovery.robots", "health.metrics"}


def closed(value):
    """Clients must bear with new fields, but here an undescribed one is a fault."""
    if isinstance(value, dict):
        strict = {"additionalProperties": False} if "properties" in value else {}
        return strict | {name: closed(each) for name, each in value.items()}
    return list(map(closed, value)) if isinstance(value, list) else value


class Served:
    def __init__(self, site):
        self.site, self.app = site, create_app(site)
        self.client = self.app.test_client(use_cookies=False)
        self.operator = {"Authorization": f"Bearer {site.secrets.operator}"}
        self.described = self.client.get("/api/openapi.json", headers=self.operator).json
        self.schema = schemathesis.openapi.from_dict(closed(self.described))
        self.schema.app = self.app
        self.schema.config.generation.update(with_security_parameters=False)

    def operation(self, name):
        return self.schema.find_operation_by_id(name)

    def call(self, name, status=200, headers=None, **parts):
        case = self.operation(name).Case(**parts)
        response = case.call(headers=self.operator if headers is None else headers)
        case.validate_response(response, checks=CHECKS)
        assert response.status_code == status, (name, response.text)
        return response.json() if status == 200 else None


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with make_site(tmp_path_factory.mktemp("api") / "site", "", []) as site:
        for name, documents in random_documents(1).items():
            add_documents(site, documents, name)
        yield Served(site)


def test_the_description_is_valid_openapi(served):
    schemathesis.openapi.from_dict(served.described).validate()


def test_every_route_is_described_or_is_a_page(served):
    for rule in served.app.url_map.iter_rules():
        is_page = rule.endpoint.startswith(PAGES) or rule.endpoint in FOR_OTHER_PROGRAMS
        assert rule.endpoint in OPERATIONS or (is_page and "/api/" not in rule.rule), rule


@pytest.mark.parametrize("mode", GenerationMode, ids=lambda mode: mode.value)
@pytest.mark.parametrize(
    "name", [it.name for it in OPERATIONS.values() if it.body or it.query.names()]
)
def test_generated_requests_get_described_answers(served, name, mode):
    @QUICK
    @given(served.operation(name).as_strategy(generation_mode=mode))
    def run(case):
        case.call_and_validate(headers=served.operator, checks=CHECKS)

    run()


def test_generated_records_are_found_and_read_as_described(served):
    values = st.text() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
    further = st.dictionaries(st.sampled_from("abc"), st.none() | values | st.lists(values))
    urls = st.none() | st.text().map("https://example.org/{}".format)
    stored = []

    @QUICK
    @given(st.text(min_size=1), st.text(), urls, further)
    def run(id, text, url, fields):
        body = {"id": id, "title": "Zebra", "text": text, "url": url, **fields}
        put = served.operation("putDocuments").Case(body=[body], query={"collection": "made"})
        if put.call_and_validate(headers=served.operator, checks=CHECKS).status_code == 200:
            (result,) = served.call("search", query={"q": "collection:made"})["results"]
            read = served.call("getDocument", query={"key": result["key"]})
            assert served.client.get(result["text_url"]).json == read
            assert read["fields"] == result["fields"] and read["text"].split() == text.split()
            served.call("deleteDocuments", query={"id": [read["id"]], "collection": "made"})
            stored.append(id)

    run()
    assert len(stored) > 5


def test_each_operation_succeeds_as_described(served):
    """Generated requests seldom find a document, and never have a valid token."""
    call = served.call
    record = {"id": "a/b", "title": "Budget", "year": 2020, "tags": ["x"], "price": 1.5, "o": {}}
    assert call("putDocuments", body=[record, {"id": 7, "text": "Budget"}])["indexed"] == 2
    query = {"q": "budget", "size": 100, "facet": ["author", "date"], "visitor": "v"}
    found = call("search", query=query)
    assert found["facets"] and all(
        any(each[name] for each in found["results"]) for name in ("places", "versions", "fields")
    )
    for result in found["results"][:5]:
        call("getDocument", query={"key": result["key"], "limit": 200})
    assert call("listRelated", query={"key": found["results"][0]["key"], "visitor": "v"})["key"]
    call("listRecommended", query={"visitor": "v"})
    call("logClick", body={"impression": found["impression"], "id": result["id"]})
    typed = call("search", query={"q": "offi", "typing": "true", "visitor": "v"})
    call("logImpression", body={"pending": typed["pending"]})
    call("logClick", body={"pending": typed["pending"], "id": typed["results"][0]["id"]})
    assert call("suggest", query={"q": "bud"})[1]
    call("deleteDocument", path_parameters={"id": "a/b"})
    call("deleteDocuments", query={"id": ["7"]})
    for name in ("listFields", "checkOrigin", "describe", "checkHealth", "checkReadiness"):
        call(name)
    call("search", 403, {"Origin": "https://other.example"})


def test_an_undescribed_field_fails(served, monkeypatch):
    monkeypatch.setitem(served.app.view_functions, "api.fields", lambda: {"fields": {}, "new": 1})
    with pytest.raises(BaseExceptionGroup) as caught:
        served.call("listFields")
    assert "'new'" in caught.value.exceptions[0].message.replace('"', "'")


@pytest.mark.parametrize("login", ["", "[login]\nrequired = true"])
def test_credentials_are_needed_where_it_says_so(tmp_path, login):
    with make_site(tmp_path / "site", login, [Document("a", "A title")]) as site:
        served = Served(site)
        token = make_token(site.secrets.token, named_user("ann"), time.time() + 600)
        for each in OPERATIONS.values():
            operation = served.operation(each.name)
            security = served.described["paths"][operation.path][operation.method]["security"]
            statuses = []
            for bearer in (None, f"{token}x", token):
                case = operation.Case(path_parameters={"id": "a"})
                headers = {"Authorization": f"Bearer {bearer}"} if bearer else {}
                statuses.append(case.call_and_validate(headers=headers, checks=CHECKS).status_code)
            assert (statuses[0] == 401) == bool(security and {} not in security), each.name
            assert (statuses[1] == 401) == bool(security), each.name
            assert (statuses[2] == 403) == (each.role == "write") and statuses[2] != 401, each.name


def test_the_server_is_named_with_its_path(client):
    described = client.get("/api/openapi.json", base_url="http://localhost/find").json
    assert described["servers"] == [{"url": "/find"}]


def test_a_server_starts_without_the_models():
    script = "import sys, striver.web.app; sys.exit('striver.web.api_models' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
