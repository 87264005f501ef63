"""The panels of a site whose documents are in OpenSearch, and whose store is PostgreSQL."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from striver import Site
from striver.web.app import create_app
from tests.support import write_files
from tests.web.test_panels import KEY, choices, counts, total

pytestmark = pytest.mark.servers


@pytest.fixture
def site(tmp_path, postgres, opensearch, striver):
    engine = f'[engines.docs]\nkind = "opensearch"\nurl = "{opensearch}"\n'
    text = f'database = "{postgres.new_database()}"\ndeadline = 20\n{engine}'
    with Site.create(tmp_path / "site", text) as site:
        striver("index", write_files(tmp_path)[0], "--engine", "docs")
        yield site


@pytest.fixture
def visit(site):
    client = create_app(site).test_client()
    return lambda url: LexborHTMLParser(client.get(url).text)


def test_each_link_leads_to_its_count_and_no_result_offers_what_needs_the_index(visit):
    assert counts(visit("/search?q=office")) == {"network": 80, "finance": 80}
    page = visit("/search?q=vpn+budget")
    topics = choices(page, "Topics")
    assert len(topics) > 1
    for href, count in (*choices(page, "Categories").values(), *topics.values()):
        assert total(visit(href)) == count
    assert len(page.css(".result")) == 10
    assert not page.css(".result a[href*='like='], .result a[href*='mark=']")


def test_a_correction_on_one_node_moves_a_hit_on_another(site, visit):
    with Site.open(site.folder) as other:
        other.categories.correct(KEY, ["legal"])
        page = visit("/search?q=vpn")
        assert counts(page) == {"network": 19, "legal": 1}
        for href, count in choices(page, "Categories").values():
            assert total(visit(href)) == count
        (moved,) = site.search("vpn", filters="category:legal")
        assert (moved.key, moved.preview.categories) == (KEY, ("legal",))
        other.categories.undo(KEY)
    assert counts(visit("/search?q=vpn")) == {"network": 20}
