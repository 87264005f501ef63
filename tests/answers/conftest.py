import pytest
from selectolax.lexbor import LexborHTMLParser

from striver import Site
from striver.core.documents import Document
from striver.ingest.formats import markdown
from striver.web.app import create_app
from tests.support import add_documents

MANUAL = {
    "settings": """# Settings
## idle_timeout
Closes a tunnel on which nothing is sent. The default is 15 minutes. Set it in the profile.
## max_tunnels
Limits the tunnels of one user. The default is 4.
""",
    "faq": """# Questions
## How do I restart the gateway?
To restart the gateway, run:
```
for unit in a b:
    restart <unit>
```
## How do I renew a certificate?
To renew a certificate, take these steps:
1. Revoke the old one.
2. Request a <b>new</b> one.
""",
    "history": """# History
The company moved twice. The library was founded in 1887 by a group of weavers.

Its roof leaks when it rains.
""",
    "salaries": "# Salaries\nThe director's bonus was approved in 2019 by the board.\n",
}


def manual():
    for name, source in MANUAL.items():
        page = markdown.read(source)
        yield Document(
            name,
            page.title,
            page.text,
            None if name == "history" else f"https://example.org/{name}",
            categories=(name,),
            passages=page.passages,
            access=("board",) if name == "salaries" else None,
        )
    for number in range(30):
        yield Document(f"memo{number}", f"Memo {number}", "The canteen serves soup on most days.")


@pytest.fixture
def site(tmp_path):
    with Site.create(tmp_path / "site", "") as made:
        add_documents(made, manual())
        yield made


@pytest.fixture
def browser(site):
    """Makes a new visitor, on the network with this number."""
    app = create_app(site)

    def new(network=0):
        client = app.test_client()
        client.environ_base["REMOTE_ADDR"] = f"10.0.{network}.1"
        return client

    return new


@pytest.fixture
def box():
    """The answer's box on a page of results, or None."""

    def find(client, question, **parameters):
        response = client.get("/search", query_string={"q": question, **parameters})
        assert response.status_code == 200
        return LexborHTMLParser(response.text).css_first(".answer")

    return find
