import time

import pytest
from selectolax.lexbor import LexborHTMLParser

from striver import Site
from striver.web.app import create_app
from tests.forms import form_on, submit
from tests.job_listings import job_listings

RECORDS, STATED = job_listings(24)
OVERVIEW = "/operator/extract"


@pytest.fixture
def site(tmp_path):
    with Site.create(tmp_path, '[extract.salary]\ntype = "number"\n') as site:
        site.put_documents([*RECORDS, {"id": "odd", "text": "<b>5</b>\r\n🙂 pays 5 or 6"}])
        yield site


@pytest.fixture
def mark(client, operate):
    def send(id, **typed):
        page = client.get(f"{OVERVIEW}/mark", query_string={"document": id})
        address, fields = form_on(page, "/mark")
        return client.get(client.post(address, data=fields | typed).location)

    return send


def texts(page, selector):
    return [each.text().strip() for each in LexborHTMLParser(page.text).css(selector)]


def test_from_typed_examples_to_a_visitors_filter(app, client, mark):
    for id, values in list(STATED.items())[:8]:
        page = mark(id, value=values.get("salary", ""), action="next")
        assert texts(page, ".outcome p")[0].endswith(f"has {values.get('salary', 'no value')}.")
    submit(client, client.get(OVERVIEW), "/learn")
    deadline = time.monotonic() + 120
    while "Refresh" in (page := client.get(OVERVIEW)).headers and time.monotonic() < deadline:
        time.sleep(0.2)
    assert "has a value in 18 of 25 documents" in page.text
    proposal = client.get(f"{OVERVIEW}/mark?document=job-0-20")
    assert texts(proposal, "#text mark") == [STATED["job-0-20"]["salary"]]

    visitor = app.test_client()
    assert "alary" not in "".join(texts(visitor.get("/search?q="), ".fields, .panels"))
    submit(client, page, "/publish")
    results = visitor.get("/search?q=&sort=-salary")
    assert texts(results, ".fields dd")[0].endswith("000 (extracted)")
    assert "Extracted from the text" in texts(results, ".panels section")[0]
    assert "Mark fields" not in results.text
    assert "(extracted)" in visitor.get("/document?key=documents:job-0-20").text
    document = visitor.get("/api/document?id=job-0-20").json
    assert document["extracted"] == list(document["fields"]) == ["salary"]
    assert visitor.get("/api/search?filter=salary:1..").json["total"] == 18


def test_a_mark_is_narrowed_by_its_lead_and_can_be_undone(client, mark):
    assert texts(mark("odd", value="5"), "#places b") == ["5", "5"]
    page = mark("odd", value="5", lead="pays")
    assert texts(page, "#text") == ["<b>5</b> \n🙂 pays 5 or 6"]
    assert LexborHTMLParser(page.text).css_first("#places input").attributes["value"] == "17:18"
    undone = client.get(submit(client, page, "/mark").location)
    assert texts(undone, "#places b") == ["5", "5"]


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ({"value": "7"}, "is not in documents:odd"),
        ({"value": "pays 5"}, "Mark just the number"),
        ({"span": "3:999"}, "START:END"),
        ({"span": "17:18", "digest": "1"}, "has changed"),
    ],
)
def test_a_wrong_mark_is_refused(site, mark, typed, problem):
    assert problem in texts(mark("odd", **typed), ".refused")[0]
    assert site.extraction.field("salary").marks() == {}


def test_a_link_without_a_field_opens_one_of_the_documents_collection(tmp_path):
    settings = '[extract.a]\ncollections = ["other"]\n[extract.b]\ncollections = ["documents"]\n'
    with Site.create(tmp_path / "two", settings) as site:
        site.put_documents(RECORDS[0])
        client = create_app(site).test_client()
        client.post("/operator/sign-in", data={"secret": site.secrets.operator})
        assert texts(client.get(f"{OVERVIEW}/mark?document=job-0-0"), "h1 a") == ["B"]
        assert "No field is extracted from" in client.get(f"{OVERVIEW}/mark?document=x").text


def test_marking_is_offered_only_where_a_field_is_extracted(tmp_path):
    with Site.create(tmp_path / "two", '[extract.pay]\ncollections = ["jobs"]\n') as site:
        site.put_documents({"id": "job", "text": "A welder"}, collection="jobs")
        site.put_documents({"id": "memo", "text": "The welder has left"})
        client = create_app(site).test_client()
        client.post("/operator/sign-in", data={"secret": site.secrets.operator})
        links = LexborHTMLParser(client.get("/search?q=welder").text).css("a[href*='/mark?']")
        assert [each.attributes["href"] for each in links] == [f"{OVERVIEW}/mark?document=jobs:job"]
        assert "Mark fields" in client.get("/document?key=jobs:job").text
        assert "Mark fields" not in client.get("/document?key=documents:memo").text
        assert not site.extraction.covers("//a.remote.example/page")
