"""The grid, the API and the thumbnails: who sees what, and what clicks do."""

import html
import random
import re
import time

import pytest
from selectolax.lexbor import LexborHTMLParser

from striver import Site
from striver.admin.sources.catalogue import Catalogue
from striver.admin.sources.planning import IndexRequest
from striver.admin.sources.syncing import Indexer
from striver.core.tokens import make_token, named_user
from striver.indexing.reader import IndexReader
from striver.serving.images.picture_mask import PictureMasks
from striver.web.api_models import PicturesAnswer
from striver.web.app import create_app
from tests.pictures.drawn import opened, page, png
from tests.restricted import EVERYDAY, USERS, own_word

BROWSER = {"User-Agent": "Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0"}
AUDIENCES = {"open": None, "staff": ("staff",), "hr": ("ann", "hr")}
CABLES = {
    "a.html": page("Wiring", '<h2 id="x">Rack</h2><img src="a.png" alt="Cable &lt;script&gt;">'),
    "b.html": page("Desk", '<p>Tidy each cable of the desk away.</p><img src="b.png">'),
    "a.png": png(),
    "b.png": png("blue"),
}


@pytest.fixture
def client(site):
    return create_app(site).test_client()


def test_a_running_server_shows_the_grid_once_there_are_pictures(client, publish):
    assert "/images" not in client.get("/search?q=cable").text
    publish(CABLES)
    assert "/images?q=cable" in client.get("/search?q=cable").text
    assert "search the pictures" in client.get("/search?q=nowhere").text
    grid = LexborHTMLParser(client.get("/images?q=cable").text)
    first, _ = grid.css(".pictures a")
    assert first.css_first(".caption").text() == "Cable <script>"
    assert "Rack" in client.get(first.attrs["href"], follow_redirects=True).text
    thumbnail = client.get(address := first.css_first("img").attrs["src"])
    assert thumbnail.mimetype == "image/webp" and opened(thumbnail.data).size == (120, 90)
    assert (
        client.get(address, headers={"If-None-Match": thumbnail.headers["ETag"]}).status_code == 304
    )
    answer = client.get("/api/images?q=cable&size=1&page=2").json
    assert PicturesAnswer.model_validate(answer).model_dump(mode="json") == answer
    assert (answer["total"], answer["pages"], answer["results"][0]["name"]) == (2, 2, "b.png")
    assert client.get("/api/images?colour=red").status_code == 400


def test_blocks_and_deletions_hide_a_thumbnail_at_once(site, client, publish, striver, found):
    publish(CABLES | {"c.png": png("lime")}, "--base-url", "https://example.org/")
    results = {it["name"]: it for it in client.get("/api/images").json["results"]}
    (id,) = (it.id for _, it in site.index.reader().documents() if it.title == "Desk")
    hiding = {
        "a.png": lambda: striver("block", "https://example.org/a.html"),
        "b.png": lambda: site.writes("documents").delete([id]),
        "c.png": lambda: striver("block", "https://example.org/c.png"),
    }
    for name, hide in hiding.items():
        address = results[name]["thumbnail_url"]
        held = {"If-None-Match": client.get(address).headers["ETag"]}
        hide()
        assert name not in found() and client.get(address, headers=held).status_code == 404


def test_a_picture_is_blocked_by_its_key_and_pins_of_pages_change_nothing(
    site, publish, striver, found
):
    publish(CABLES, "--base-url", "https://example.org/")
    striver("pin", "cable", "https://example.org/b.html")
    assert found("cable") == ["a.png", "b.png"]
    striver("block", site.pictures.search("cable")[0].key)
    assert found("cable") == ["b.png"] and len(site.search("cable").results) == 2


def test_a_picture_on_two_pages_is_shown_once_with_the_page_that_matches(site, publish):
    publish(CABLES | {"c.html": page("Garden", '<img src="a.png" alt="Cable for the mower">')})
    titles = {it: [each.title for each in site.pictures.search(it)] for it in ("rack", "mower")}
    assert titles == {"rack": ["Wiring"], "mower": ["Garden"]}
    assert site.pictures.search("cable").total == site.pictures.search().total == 2


def test_a_narrower_access_list_holds_for_loose_pictures(publish, found):
    publish(CABLES | {"c.png": png("lime")})
    publish({}, "--access", "staff")
    assert found() == [] and len(found(user="bob", groups=["staff"])) == 3


def test_the_clicks_of_several_visitors_teach_the_order(site, client, publish, striver, found):
    publish(CABLES)

    def click(*visitors):
        for visitor in visitors:
            answer = client.get(f"/api/images?q=Cables&visitor={visitor}", headers=BROWSER).json
            assert client.get(answer["results"][1]["click_url"], headers=BROWSER).status_code == 302
        striver("retrain")

    click(*["one"] * 5)
    assert found("cable") == ["a.png", "b.png"]
    click("two", "three", "four")
    assert found("cable") == ["b.png", "a.png"]
    for visitor in ("two", "three"):
        striver("log", "forget", visitor)
    assert found("cable") == ["a.png", "b.png"]


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """One for each choice of the audiences that a user is in. Audiences share some pictures."""
    top, rng = tmp_path_factory.mktemp("audiences"), random.Random(0)
    for name, access in AUDIENCES.items():
        (top / name).mkdir()
        words = [*EVERYDAY, *[own_word(access)] * 3]
        for number in range(6):
            alt, text = (" ".join(rng.choices(words, k=3)) for _ in "ab")
            body = f'<p>{text}</p><img src="{number}.png" alt="{alt}">'
            (top / name / f"{number}.html").write_text(page(f"{name} {number}", body))
            (top / name / f"{number}.png").write_bytes(png(seed=rng.randrange(14)))
        (top / name / f"{words[-1]}_map.png").write_bytes(png("blue", seed=name))
    made = {}
    for names in (("open",), ("open", "staff"), ("open", "hr"), tuple(AUDIENCES)):
        made[names] = site = Site.create(
            top / "-".join(["site", *names]), "[images]\nocr = false\n"
        )
        for name in names:
            given = {"pictures": True, "base_url": f"https://{name}.example.org/"}
            given |= {"access": AUDIENCES[name]} if AUDIENCES[name] else {}
            Indexer(Catalogue(site.folder)).index([str(top / name)], IndexRequest(given))
    yield made
    for site in made.values():
        site.close()


def compare(sites, user, groups):
    """For this user, the whole site must answer as one with only what they may see."""
    own = tuple(name for name, it in AUDIENCES.items() if not it or {user, *groups} & set(it))
    whole, clients = sites[tuple(AUDIENCES)], []
    for site in (whole, sites[own]):
        clients.append(client := create_app(site).test_client())
        if user:
            token = make_token(site.secrets.token, named_user(user, groups), time.time() + 600)
            client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    secret = [own_word(it) for it in AUDIENCES.values()]
    queries = ["", "map", *EVERYDAY[:3], *secret, *(it[:-2] + it[-1] for it in secret), "zq*"]
    everything = whole.pictures.search(user="ann", groups=["staff"])
    urls = [f"/thumbnail?key={it.key}" for it in everything]
    urls += (f"{path}?q={it}" for it in queries for path in ("/images", "/api/images"))
    for url in urls:
        one, other = (
            (it.status, re.sub(r"&s=\w+", "", html.unescape(it.data.decode("latin-1"))))
            for it in (client.get(url) for client in clients)
        )
        assert one == other, f"{url} tells of hidden pictures"


@pytest.fixture
def same_scores(monkeypatch):
    """Mean lengths count every document, so both sites get the same stand-in, and order."""
    monkeypatch.setattr(
        "striver.serving.images.picture_search._doubt", lambda document, _: document.url
    )
    monkeypatch.setattr(IndexReader, "mean", lambda *_: 20.0)
    monkeypatch.setattr("striver.indexing.passage_table.damping", lambda it, _: it * 0 + 1)


@pytest.mark.parametrize(("user", "groups"), USERS)
def test_hidden_pictures_change_no_answer(sites, same_scores, user, groups):
    compare(sites, user, groups)


def test_a_planted_leak_is_found(sites, same_scores, monkeypatch):
    real = PictureMasks.over
    monkeypatch.setattr(PictureMasks, "over", lambda *it: real(*it[:3], None))
    with pytest.raises(AssertionError, match="tells of hidden pictures"):
        compare(sites, None, [])
