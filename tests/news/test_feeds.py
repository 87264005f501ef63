"""The page of news and the feeds, as a browser and an independent feed parser see them."""

import json
import time
from types import SimpleNamespace

import pytest

from striver import Site
from striver.core.networks import MANY
from striver.core.times import DAY
from striver.core.tokens import make_token, named_user
from striver.store.networks import unlink_networks
from striver.store.schema import subscriptions
from striver.web.app import create_app
from striver.web.visitors import COOKIE
from tests.forms import form_on, submit

STORIES = {
    "flood": "River flood closes Millbrook bridge",
    "strike": "Airport baggage handlers strike",
    "flood2": "Millbrook bridge repairs after river flood",
    "strike2": "Baggage handlers end airport strike",
    "repairs": "Millbrook bridge repairs need cranes",
}


def push(site, *ids, **fields):
    site.put_documents([{"id": it, "title": STORIES[it], "text": "", **fields} for it in ids])


def ids(feed):
    return [next(it for it in STORIES if STORIES[it] == entry.title) for entry in feed.entries]


def follow(client, **form):
    made = client.post("/feeds", data=form)
    assert made.status_code == 303, made.text
    return made.location.replace("/feed?", "/feed.atom?")


def token(site, user, *groups):
    return make_token(site.secrets.token, named_user(user, groups), time.time() + 600)


def test_the_feed_of_all_news(site, client, read):
    assert read().entries == []
    push(site, "flood", "strike", "flood2")
    feed = read()
    assert ids(feed) == ["flood2", "strike", "flood"]
    topics, kinds = zip(*([tag.term for tag in it.tags] for it in feed.entries), strict=True)
    assert kinds == ("new", "first story", "first story")
    assert topics == ("River flood Millbrook bridge", STORIES["strike"], topics[0])
    assert len({entry.id for entry in feed.entries}) == 3
    assert STORIES["flood2"] in client.get(feed.entries[0].link).text
    assert client.get("/news").text.count("First story") == 2

    unchanged = {"If-None-Match": client.get("/news.atom").headers["ETag"]}
    assert client.get("/news.atom", headers=unchanged).status_code == 304
    site.delete_documents("strike")
    assert ids(read(headers=unchanged)) == ["flood2", "flood"]


def test_a_change_quotes_what_was_added_and_text_stays_text(site, client, read, prose):
    record = {"id": "a", "title": "<script>a & b</script> ]]> \ufffe", "text": prose("a")}
    site.put_documents(record | {"url": "https://example.org/a?b=1&c=2"})
    (first,) = read().entries
    assert first.title.startswith("<script>a & b</script> ]]>")
    assert first.title_detail.type == "text/plain"
    assert first.link == "https://example.org/a?b=1&c=2"
    assert "<script>a" not in client.get("/news").text
    site.put_documents(record | {"text": f"{prose('a')} {prose('added', 2)}"})
    (changed,) = read().entries
    assert changed.summary == prose("added", 2)
    assert changed.id != first.id


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ({"q": "the rivers flooding"}, ["flood2", "flood"]),
        ({"q": "bridge -repairs"}, ["flood"]),
        ({"q": "cranes OR airport"}, ["repairs", "strike"]),
        ({"q": '"river flood" OR cranes'}, ["repairs", "flood2", "flood"]),
        ({"q": "bridge airport"}, []),
        ({"q": "mill*"}, ["repairs", "flood2", "flood"]),
        ({"q": '"bridge repairs"', "filter": "category:roads"}, ["repairs"]),
        ({"filter": "category:roads"}, ["repairs"]),
        ({"filter": "collection:documents", "key": "documents:strike"}, ["strike"]),
    ],
)
def test_following_a_search(site, client, read, form, expected):
    push(site, "flood", "strike", "flood2")
    push(site, "repairs", categories=["roads"])
    assert ids(read(follow(client, **form))) == expected


def test_the_pages_lead_to_feeds(site, client, read):
    def feed_from(address, button):
        text = client.get(address).text
        page = SimpleNamespace(text=text[text.rindex("<form", 0, text.index(button)) :])
        return follow(client, **form_on(page, "/feeds")[1])

    waiting = feed_from("/search?q=cranes", "Follow this search")
    push(site, "flood")
    topic = feed_from("/news", "Follow this topic")
    push(site, "strike")
    marked = feed_from("/search?q=strike&mark=documents:strike", "Follow them")
    push(site, "flood2", "strike2", "repairs")
    assert ids(read(waiting)) == ["repairs"]
    assert ids(read(topic)) == ["repairs", "flood2", "flood"]
    assert ids(read(marked)) == ["strike2", "strike"]
    assert client.get("/feeds").text.count("/feed?id=") == 3
    assert "/feed?id=" not in client.application.test_client().get("/feeds").text


def test_a_followed_topic_has_all_that_the_page_lists_under_it(site, client, read, monkeypatch):
    monkeypatch.setattr("striver.mining.streams.tracking._LEAST_SCORE", 2)
    push(site, "flood", "strike", "flood2")
    assert ids(read(follow(client, key="documents:flood"))) == ["flood2", "flood"]


def test_a_change_links_to_its_section(site, client, read, striver, write, prose):
    for added in ("", prose("added", 3)):
        page = f"<title>Guide</title><h1>Guide</h1><p>{prose(1)}<h2 id='a b'>Two</h2><p>{prose(2)}"
        folder = write("pages/guide.html", f"{page}<p>{added}").parent
        striver("index", folder, "--base-url", "https://example.org/")
    assert read().entries[0].link == "https://example.org/guide.html#a%20b"
    assert ">Two</p>" in client.get("/news").text


@pytest.mark.parametrize("settings", ["sqlite", "postgres"], indirect=True)
def test_a_feed_learns_from_what_is_opened_and_ends_on_every_node(site, client, read):
    push(site, "flood", "strike", "flood2", "repairs")
    address, other = follow(client, q="river"), follow(client, q="flood")
    link = read(address).entries[0].link
    client.get(link, headers={"User-Agent": "Slackbot-LinkExpanding"})
    assert ids(read(address)) == ["flood2", "flood"]
    assert client.application.test_client().get(link).location.startswith("/document?")
    assert ids(read(address)) == ["repairs", "flood2", "flood"]
    assert ids(read(other)) == ["flood2", "flood"]

    page = client.get(address.replace(".atom", ""))
    submit(client, page, "reset")
    assert ids(read(address)) == ["flood2", "flood"]
    with Site.open(site.folder) as twin:
        node = create_app(twin).test_client()
        assert node.get(address).status_code == 200
        submit(client, page, "end")
        assert (node.get(address).status_code, node.get(other).status_code) == (410, 200)


def test_a_feed_shows_what_its_owner_may_see_now(site, client, read, striver):
    push(site, "flood", "repairs")
    push(site, "flood2", access=["staff"])
    staff = token(site, "ann", "staff")
    client.post("/login", data={"token": staff})
    address, named = follow(client, q="bridge"), follow(client, key="documents:flood2")
    assert ids(read(address, auth=("", staff))) == ["flood2", "repairs", "flood"]
    for password in (token(site, "ann"), token(site, "bob", "staff"), "a proxy's password"):
        assert ids(read(address, auth=("", password))) == ["repairs", "flood"]
    assert "Millbrook" not in client.application.test_client().get(named).text
    for auth in (None, ("ann", staff[:-2])):
        asked = client.application.test_client().get(f"{address}&login=true", auth=auth)
        assert (asked.status_code, asked.www_authenticate.type) == (401, "basic")

    push(site, "flood", access=["hr"])
    striver("block", "documents:repairs")
    assert ids(read(address)) == []
    assert ids(read(address, auth=("", staff))) == ["flood2"]
    elsewhere = client.application.test_client().get("/news", auth=("", staff))
    assert "Millbrook" not in elsewhere.text


@pytest.mark.parametrize("settings", ["[login]\nrequired = true"], indirect=True)
def test_a_closed_site_asks_the_reader_for_a_password(site, client, read):
    push(site, "flood")
    asked = client.get("/news.atom")
    assert (asked.status_code, asked.www_authenticate.type) == (401, "basic")
    assert ids(read(auth=("", token(site, "ann")))) == ["flood"]


def test_forgetting_a_visitor_ends_their_feeds_and_leaves_no_trace(site, client, striver):
    address = follow(client, q="zanzibarism")
    kept = follow(client.application.test_client(), q="vpn")
    assert (
        "Revoked 1 feed." in striver("log", "forget", "--", client.get_cookie(COOKIE).value).stdout
    )
    assert (client.get(address).status_code, client.get(kept).status_code) == (410, 200)
    assert not any(b"zanzibarism" in it.read_bytes() for it in site.folder.glob("striver.db*"))


def test_a_backup_keeps_the_news_and_the_feeds(site, client, read, striver, tmp_path):
    push(site, "flood", "strike")
    address = follow(client, q="flood")
    striver("backup", tmp_path / "backup.tar")
    striver("--site", tmp_path / "again", "restore", tmp_path / "backup.tar")
    with Site.open(tmp_path / "again") as restored:
        assert restored.news.refresh(thorough=False) is None
        again = create_app(restored).test_client()
        for each in (address, "/news.atom"):
            assert STORIES["flood"] in again.get(each).text == client.get(each).text


def test_the_operator_lists_and_revokes(site, client, striver):
    first, second = follow(client, q="<b>one"), follow(client, q="two")
    assert follow(client, q="two") == second
    client.post("/operator/sign-in", data={"secret": site.secrets.operator})
    page = client.get("/operator/rising")
    assert "&lt;b&gt;one" in page.text
    submit(client, page, "revoke")
    assert client.get(second).status_code == 410
    (left,) = json.loads(striver("feed", "list", "--json").stdout)["feeds"]
    assert "No feed has" in striver("feed", "revoke", "x", succeeds=False).output
    striver("feed", "revoke", left["id"])
    assert client.get(first).status_code == 410


def test_feeds_end_when_idle_and_lose_their_network(site, client, read):
    feeds, now = site.store.subscriptions, time.time()
    follow(client, q="never fetched")
    read(follow(client, q="fetched"))
    for days, labelled in ((0, 2), (31, 0)):
        unlink_networks(site.store.database, now + days * DAY)
        with site.store.database.reading() as connection:
            assert (
                sum(bool(it.network) for it in connection.execute(subscriptions.select()))
                == labelled
            )
    assert [feeds.expire(now + days * DAY) for days in (6, 8, 89, 91)] == [0, 1, 0, 1]


def test_what_cannot_be_followed_is_refused_with_the_cause(site, client, monkeypatch):
    for form, status, cause in (
        ({}, 400, "nothing to follow"),
        ({"q": "a" * 501}, 400, "Shorten"),
        ({"key": "documents:absent"}, 404, "Only documents"),
        ({"key": list(map(str, range(21)))}, 400, "at most 20"),
        ({"filter": "colour:red"}, 400, "colour"),
    ):
        refused = client.post("/feeds", data=form)
        assert (refused.status_code, cause in refused.text) == (status, True)
    foreign = client.post("/feeds", data={"q": "a"}, headers={"Sec-Fetch-Site": "cross-site"})
    assert foreign.status_code == 403
    monkeypatch.setattr("striver.store.subscriptions.MOST_PER_NETWORK", 1)
    follow(client, q="one")
    assert client.application.test_client().post("/feeds", data={"q": "b"}).status_code == 429
    assert len(site.store.subscriptions.all()) == 1


def test_a_document_is_followed_by_its_key_address_or_id(site, client):
    push(site, "flood", url="https://example.org/flood.html")
    names = "//example.org/flood.html", "https://example.org/flood.html", "flood"
    assert len({follow(client, key=each) for each in (*names, list(names))}) == 1


def test_invented_owners_of_feeds_count_as_their_one_network(site, client, read):
    push(site, "flood", "flood2", "strike")
    for number in range(MANY):
        address = {"REMOTE_ADDR": f"10.0.{number}.1"}
        client.get(f"/api/related?key=strike&visitor=v{number}", environ_base=address)
    for _ in range(5):
        owner = client.application.test_client()
        for entry in read(follow(owner, q="river")).entries:
            assert owner.get(entry.link).status_code == 302
    site.retrain()
    assert [each.id for each in site.recommended()] == ["strike"]
