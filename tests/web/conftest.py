import pytest
from selectolax.lexbor import LexborHTMLParser

from striver.web.app import create_app


@pytest.fixture
def site(handbook_site):
    return handbook_site


@pytest.fixture
def app(site):
    return create_app(site)


@pytest.fixture
def client(app):
    return app.test_client()


@pytest.fixture
def visit(client):
    """Gets a page and parses it."""

    def get(url, status=200, browser=client, **parameters):
        response = browser.get(url, query_string=parameters or None)
        assert response.status_code == status, response.text
        return LexborHTMLParser(response.text)

    return get


@pytest.fixture
def logged(site):
    """Reads the real impressions."""
    return lambda: [each for _, each in site.store.log.stream("real", snapshots=True)]


@pytest.fixture
def operate(site, client):
    """Signs the client in; returns a function that posts one of the operator's forms."""
    assert client.post("/operator/sign-in", data={"secret": site.secrets.operator}).location
    with client.session_transaction() as session:
        token = session["csrf"]

    def post(path, **fields):
        response = client.post(f"/operator/{path}", data={"csrf": token, **fields})
        assert response.status_code == 303, response.text

    return post
