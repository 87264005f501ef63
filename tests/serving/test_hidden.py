"""A blocked page shows nowhere: on no route, without the database, and under no other address."""

import json
import sqlite3
from contextlib import closing

import pytest

from striver import Site
from striver.core.documents import Document
from striver.core.errors import StoreUnavailable
from striver.core.records import Override
from striver.serving.request import SearchRequest
from striver.store.popular import LEAST_VISITORS
from striver.web.app import create_app
from tests.support import add_documents, handbook, make_site

SECRET = Document(
    "merger",
    "Zanzibar merger",
    "office vpn zanzibar packet gateway tunnel",
    "https://example.org/merger",
    categories=("takeovers",),
)


def found(folder, query="pay"):
    with Site.open(folder) as site:
        return sorted(each.id for each in site.search(query))


@pytest.fixture
def docs(tmp_path, striver):
    folder = tmp_path / "docs"
    for name in ("hr/index", "café menu", "open"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.html").write_text(f"<title>{name[0]}</title>Your pay, {name}.", "utf-8")
    striver("init")
    return folder


def test_no_route_shows_a_blocked_page_or_its_words(tmp_path):
    secrets = [
        Document(f"m{n}", "", "office zanzibar", categories=("takeovers",)) for n in range(9)
    ]
    alike = Document("alike", "", "office zanzibars")
    with make_site(tmp_path, documents=[*handbook(), SECRET, *secrets]) as site:
        site.after_indexing()
        client = create_app(site).test_client()
        for visitor in range(LEAST_VISITORS):
            client.get(f"/api/search?q=vpn+zanzibar&visitor={visitor}")
        operator = {"Authorization": f"Bearer {site.secrets.operator}"}
        paths = ["/search?q=office+vpn+tunnel&like=//example.org/merger", "/suggest?q=zan"]
        paths += ["/suggest?q=vpn+z", "/api/search?q=zanzibr", "/api/search?q=zan&typing=true"]
        paths += ["/api/search?q=zan*", "/document?key=//example.org/merger"]

        def revealing():
            pages = {path: client.get(path, headers=operator).text.lower() for path in paths}
            return [path for path, page in pages.items() if "zanzibar" in page]

        assert revealing() == paths
        for each in (SECRET, *secrets):
            site.overrides.set("", each.id, None)
        assert revealing() == []
        assert f"{len(list(handbook()))} documents" in client.get("/").text

        add_documents(site, [alike])
        assert site.categories.categoriser().predict([alike]) == [("takeovers",)]
        assert "takeovers" not in client.get("/search?q=zanzibars").text


@pytest.mark.parametrize("damage", [b"", b"not a database" * 100])
def test_blocks_hold_without_the_database(tmp_path, striver, docs, damage):
    striver("index", docs)
    striver("block", "docs/open.html")
    (tmp_path / "site" / "striver.db").write_bytes(damage)
    assert found(tmp_path / "site") == ["docs/café menu.html", "docs/hr/index.html"]
    striver("init", "--new-database")
    assert [
        each["key"] for each in json.loads(striver("overrides", "--json").stdout)["overrides"]
    ] == ["documents:docs/open.html"]


def test_nothing_is_shown_while_the_blocks_are_unknown(handbook_site):
    handbook_site.close()
    for name in ("striver.db", "blocks.json"):
        (handbook_site.folder / name).write_bytes(b"")
    with Site.open(handbook_site.folder) as site:
        with pytest.raises(StoreUnavailable, match="which pages are blocked"):
            site.search("vpn")
        client = create_app(site).test_client()
        paths = ("/readyz", "/search?q=vpn", "/suggest?q=v", "/document?key=x")
        assert {client.get(path).status_code for path in paths} == {503}
        said = client.get("/api/search?q=vpn").json["error"]
        assert "blocks.json" in said
        assert "striver check" in said
        assert str(site.folder) not in said


def test_a_running_server_takes_up_a_block_made_just_before_the_database_failed(handbook_site):
    assert "vpn-0" in [each.id for each in handbook_site.search("vpn")]
    with Site.open(handbook_site.folder) as other:
        other.overrides.set("", "vpn-0", None)
    with closing(sqlite3.connect(handbook_site.folder / "striver.db")) as database:
        database.execute("DROP TABLE changes")
    assert "vpn-0" not in [each.id for each in handbook_site.search("vpn")]


def test_rules_follow_their_document_to_each_new_address(tmp_path, striver, docs):
    striver("index", docs)
    striver("block", "docs/open.html")
    striver("pin", "nothing", "docs/hr/index.html")
    for base in ("https://example.org/", "/help/"):
        striver("index", docs, "--base-url", base)
        assert found(tmp_path / "site") == ["docs/café menu.html", "docs/hr/index.html"]
        assert found(tmp_path / "site", "nothing") == ["docs/hr/index.html"]
    listed = json.loads(striver("overrides", "--json").stdout)["overrides"]
    assert [each["present_key"] for each in listed] == ["/help/open.html", "/help/hr/index.html"]
    with Site.open(tmp_path / "site") as site:
        operator = {"Authorization": f"Bearer {site.secrets.operator}"}
        page = create_app(site).test_client().get("/operator/explain", headers=operator).text
    for shown in (striver("overrides").stdout, page):
        assert "/help/open.html" in shown
        assert "/help/hr/index.html" in shown
    striver("block", "/help/open.html", "--remove")
    assert len(found(tmp_path / "site")) == 3


@pytest.mark.parametrize("command", [["block", "new"], ["block", "new", "--remove"]])
def test_a_rule_for_the_next_page_at_an_address_leaves_the_last_one_blocked(
    tmp_path, striver, docs, write, command
):
    striver("index", write("t.csv", "id,text,url\nold,pay,/offer\n"))
    striver("block", "old")
    striver("index", write("t.csv", "id,text,url\nold,pay,/archive\nnew,pay,/offer\n"))
    assert found(tmp_path / "site") == []
    striver(*command)
    assert found(tmp_path / "site") == ["new"] * ("--remove" in command)


@pytest.mark.parametrize("lifted", [False, True])
def test_a_block_follows_a_page_that_is_back_under_another_id(tmp_path, striver, docs, lifted):
    striver("index", docs, "--base-url", "/old/")
    striver("block", "docs/open.html")
    striver("source", "remove", "docs")
    striver("index", docs := docs.rename(tmp_path / "manual"), "--base-url", "/old/")
    if lifted:
        striver("block", "/old/open.html", "--remove")
    striver("index", docs, "--base-url", "/new/")
    assert ("manual/open.html" in found(tmp_path / "site")) == lifted


def test_a_block_by_id_follows_that_document_of_two_at_one_address(tmp_path, striver, docs, write):
    striver("index", write("t.csv", "id,text,url\na,pay,/offer\nb,pay,/offer\n"))
    striver("block", "b")
    striver("index", write("t.csv", "id,text,url\na,pay,/a\nb,pay,/b\n"))
    assert found(tmp_path / "site") == ["a"]


@pytest.mark.parametrize("base", ["https://example.org/", "/"])
@pytest.mark.parametrize(
    ("address", "page"),
    [
        ("https://example.org/hr/", "hr/index"),
        ("http://www.example.org/hr", "hr/index"),
        ("https://example.org/café menu.html", "café menu"),
        ("https://example.org/caf%c3%a9%20menu.html?utm_source=x#top", "café menu"),
    ],
)
def test_any_spelling_of_an_address_blocks_its_page(tmp_path, striver, docs, base, address, page):
    striver("index", docs, "--base-url", base)
    assert striver("block", address).stderr == ""
    others = {"hr/index", "café menu", "open"} - {page}
    assert found(tmp_path / "site") == sorted(f"docs/{name}.html" for name in others)


def test_a_block_that_matches_nothing_says_so_and_waits_for_its_page(tmp_path, striver, docs):
    assert "No indexed document" in striver("block", "https://example.org/hr/").stderr
    assert "No indexed document" in striver("check", succeeds=False).stdout
    striver("index", docs, "--base-url", "https://example.org/")
    striver("index", docs, "--base-url", "https://example.org/moved/")
    assert found(tmp_path / "site") == ["docs/café menu.html", "docs/open.html"]


@pytest.mark.parametrize("has_served", [False, True])
def test_a_block_of_the_first_release_follows_its_page_through_a_sync(
    tmp_path, striver, docs, has_served
):
    folder = tmp_path / "site"
    striver("index", docs, "--base-url", "/old/")
    with Site.open(folder) as site, site.store.change() as state:
        state.curation.set_override(Override("", "/old/open.html"))
    (folder / "blocks.json").unlink()
    if has_served:
        striver("search", "pay")
    settings = folder / "striver.toml"
    settings.write_text(settings.read_text().replace("/old/", "/new/"))
    assert "3 indexed" in striver("sync").stdout
    assert found(folder) == ["docs/café menu.html", "docs/hr/index.html"]


def test_a_page_can_be_withdrawn_while_the_database_is_down(tmp_path, striver, docs):
    striver("index", docs)
    (tmp_path / "site" / "striver.db").write_bytes(b"")
    (docs / "open.html").unlink()
    assert "lost or damaged" in striver("sync").stderr
    assert found(tmp_path / "site") == ["docs/café menu.html", "docs/hr/index.html"]


def test_without_the_database_only_a_block_that_could_come_loose_stops_indexing(
    tmp_path, striver, docs
):
    striver("index", docs, "--base-url", "https://example.org/")
    striver("block", "https://example.org/later.html")
    (tmp_path / "site" / "striver.db").write_bytes(b"")
    (docs / "later.html").write_text("<title>Later</title>Your pay, later.")
    (docs / "open.html").unlink()
    striver("sync")
    moving = ("index", docs, "--base-url", "/help/")
    assert "block of //example.org/later.html" in striver(*moving, succeeds=False).output
    assert found(tmp_path / "site") == ["docs/café menu.html", "docs/hr/index.html"]
    (tmp_path / "site" / "blocks.json").unlink()
    assert "which pages are blocked" in striver(*moving, succeeds=False).output


def test_an_access_list_hides_a_document_from_all_whom_it_does_not_name(tmp_path):
    lists = {"all": None, "staff": ("staff",), "none": ()}
    with make_site(
        tmp_path, documents=[Document(k, text="pay", access=v) for k, v in lists.items()]
    ) as site:
        for principals, ids in {(): {"all"}, ("ann", "staff"): {"all", "staff"}}.items():
            results = site.searcher.search(SearchRequest("pay", principals=principals))
            assert ({each.id for each in results}, results.total) == (ids, len(ids))
