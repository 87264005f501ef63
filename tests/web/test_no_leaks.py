"""For a user, a site answers exactly as one does that holds only what they may see.

Scores may differ, since mean lengths and the like count every document. So both sites get the
same stand-in for them, and all else must then be equal, to the byte.
"""

import html
import random
import re
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from urllib.parse import urlencode

import numpy as np
import pytest

from striver import Site
from striver.core.arrays import hashes
from striver.core.keys import document_key
from striver.core.tokens import make_token, named_user
from striver.experiments.lifecycle import stop_experiments
from striver.indexing.reader import IndexReader
from striver.ranking import rankers
from striver.ranking.model import Model
from striver.retrieval.known_fields import KnownFields
from striver.retrieval.mask import Mask
from striver.serving.texts import VisibleDocuments
from striver.web.app import create_app
from striver.web.context import current_site
from tests.restricted import AUDIENCES, EVERYDAY, USERS, WORDS, may_see, own_word, random_documents
from tests.support import add_documents

SETTINGS = "news = true\n[fields.author]\nfacet = true\n[fields.year]\nfacet = true\n"
SETTINGS += "[extract.opening]\npattern = '^\\w+'\n"
SECRET_WORDS = sorted(set(map(own_word, AUDIENCES)))
PINNED = "budget"
NOW = time.time()
# Ids and signatures that are new each time.
CHANGING = re.compile(r"\bWy[IJ][\w-]+\.[0-9a-f]{24}|(?<![0-9a-f])[0-9a-f]{20,24}\b")
LINK = re.compile(r'(?:href=|"click_url":)"(/(?:search|click|open|document)\?[^"]*)"')


def query(rng):
    word, other = rng.choice([*WORDS, *SECRET_WORDS]), rng.choice(EVERYDAY)
    at = rng.randrange(len(word))
    return rng.choice(
        [
            *(word, other, PINNED, f"{word} {other}", f"{other} {word}", f'"{other} {word}"'),
            *(word[:4], word[:-1], f"{other} {word[:4]}", f"{word[:5]}*", word + other),
            *(word[:at] + word[at + 1 :], f"{other} {word[:at]}e{word[at + 1 :]}"),
            *(f"{other} -{word}", f"title:{word}", f"category:{word}"),
        ]
    )


def search(rng, keys):
    extras = [{}, {}, {"typing": "true"}, {"like": rng.choice(keys)}, {"page": 2}]
    return {"q": query(rng), **rng.choice(extras)}


def selection(rng, keys):
    """Some of the fields, values and collections exist only in hidden documents."""
    word = rng.choice(SECRET_WORDS)
    field = rng.choice([f"{word}_level", f"{word}_levl", "year", "author", "collection", "date"])
    field = rng.choice([field, field, field, "opening"])
    filter_ = rng.choice(
        [
            *(f"{field}:1..", f"{field}:x", f"author:{word}", f"author:{word[:-1]}"),
            *(f"category:{word}", "collection:vault", "collection:vaul", "year:2015.."),
            f"opening:{word}",
        ]
    )
    choices = [
        {"filter": filter_},
        {"facet": [field, "category"]},
        {"facet": field, "filter": filter_},
        {"sort": rng.choice(["", "-"]) + field},
        {"q": f"{rng.choice(EVERYDAY)} {filter_}"},
    ]
    return {"q": rng.choice(["", rng.choice(EVERYDAY), query(rng)]), **rng.choice(choices)}


def api_search(rng, keys):
    return rng.choice([search, search, selection])(rng, keys)


def page_search(rng, keys):
    narrowed = {"q": rng.choice(EVERYDAY), "category": rng.choice(["news", *SECRET_WORDS])}
    return rng.choice(
        [narrowed, question(rng, keys), search(rng, keys), search(rng, keys), selection(rng, keys)]
    )


def text_part(rng, keys):
    id = rng.choice([f"doc{rng.randrange(36)}", "vault"])
    collection = rng.choice(["wiki", "files", "vault", "nowhere"])
    names = [{"key": rng.choice(keys)}] * 2 + [{"id": id}, {"id": id, "collection": collection}]
    parts = [{}, {"passage": rng.randrange(5)}, {"offset": rng.randrange(600), "limit": 50}]
    return rng.choice(names) | rng.choice(parts)


def question(rng, keys):
    words = " ".join(rng.sample([*EVERYDAY, *SECRET_WORDS], rng.randint(1, 3)))
    return {"q": f"{rng.choice(['What is', 'How do I'])} {words}?"}


def interest(rng, keys):
    narrowed = {"q": rng.choice(EVERYDAY), "filter": f"category:{rng.choice(SECRET_WORDS)}"}
    return rng.choice([{"q": query(rng)}, {"key": rng.sample(keys, rng.randint(1, 2))}, narrowed])


def once(rng, keys):
    return {}


# By endpoint: how many requests to make, and what draws their parameters.
COMPARED = {
    "pages.home": (1, once),
    "pages.search": (10, page_search),
    "api.search": (80, api_search),
    "api.answer": (12, question),
    "discovery.suggest": (25, lambda rng, keys: {"q": query(rng)[: rng.randrange(2, 14)]}),
    "documents.show": (8, lambda rng, keys: {"key": rng.choice(keys), "q": query(rng)}),
    "discovery.description": (1, once),
    "discovery.robots": (1, once),
    "api.document": (24, text_part),
    "related.related": (12, lambda rng, keys: {"key": rng.choice(keys), "visitor": "ann"}),
    "related.recommended": (1, once),
    "api.description": (1, once),
    "api.fields": (1, once),
    "api.images": (1, once),  # tests/pictures/test_grid.py compares sites that have some.
    "images.grid": (1, once),
    "images.thumbnail": (1, once),
    "api.check_origin": (1, once),
    "health.healthy": (1, once),
    "login.log_in": (1, once),
    "news.page": (3, lambda rng, keys: rng.choice([{}, {}, {"topic": rng.choice(keys)}])),
    "atom.everything": (1, once),
    "feeds.own_feeds": (1, once),
}
FOLLOWED = {
    "api.vote",
    "answers.vote_by_form",
    "clicks.follow",
    "interactions.follow",
    "api.click",
    "api.impression",
    *("feeds.follow", "feeds.feed", "atom.followed", "feeds.reset", "feeds.end"),
}
"""These take what an earlier answer gave."""
WITHOUT_DOCUMENTS = {"static", "login.log_out", "health.ready"}
NOT_FOR_USERS = (
    "failed_searches.",
    "interests.",
    "operator.",
    "curating.",
    "extracting.",
    "signin.",
    "health.metrics",
    "writing.",
)


class Pair:
    """One user's browsers, on the whole site and on their own."""

    def __init__(self, sites, user, groups):
        self.browsers = [create_app(site).test_client() for site in sites]
        self.sites = sites
        for site, browser in zip(sites, self.browsers, strict=True):
            if user:
                token = make_token(site.secrets.token, named_user(user, groups), time.time() + 600)
                browser.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"

    def ask(self, urls, bodies=(None, None), form=None):
        answers = []
        for browser, url, body in zip(self.browsers, urls, bodies, strict=True):
            answers.append(
                browser.open(url, method="POST" if body or form else "GET", json=body, data=form)
            )
            answers[-1].get_data()
        whole, own = (
            CHANGING.sub("…", f"{each.status} {each.location}\n{each.text}").replace(",", ",\n")
            for each in answers
        )
        assert whole == own, f"{urls[0]} tells of hidden documents"
        assert answers[0].status_code < 500
        assert re.match("private|no-store", answers[0].headers["Cache-Control"])
        return answers

    def follow(self, rng, answers, ids):
        """Some of an answer's links; and in the API, a click on any document."""
        links = list(zip(*(LINK.findall(each.text) for each in answers), strict=True))
        for pair in rng.sample(links, min(len(links), 1 if answers[0].is_json else 3)):
            self.ask([html.unescape(each) if "&amp;" in each else each for each in pair])
        if answers[0].is_json and "impression" in answers[0].json:
            bodies = [
                {name: each.json.get(name) for name in ("impression", "pending")}
                for each in answers
            ]
            clicked = {"id": rng.choice(ids)}
            self.ask(["/api/impression"] * 2, bodies)
            self.ask(["/api/click"] * 2, [body | clicked for body in bodies])

    def subscribe(self, rng, form):
        """Make a feed, open some of its entries, and read what it has become."""
        if page := self.ask(["/feeds"] * 2, form=form)[0].location:
            self.follow(rng, self.ask([page] * 2), [])
            self.ask([page.replace("/feed", "/feed.atom")] * 2)


@contextmanager
def site_of(folder, collections, pinned):
    with Site.create(folder, SETTINGS) as site:
        site.store.arrivals.set_progress(b'{"collections": ["wiki"]}')  # So that all is news.
        for name, documents in collections.items():
            if documents:
                add_documents(site, documents, name)
        site.after_indexing()
        site.extraction.field("opening").publish(True)
        for rank, key in enumerate(pinned, 1):
            if site.index.reader().find([key]):
                site.overrides.set(PINNED, key, rank)
        with site.store.change() as state:
            stop_experiments(state, time.time())
        yield site


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """Compares all routes for a seed's site and user."""
    monkeypatch.setenv("STRIVER_SIGNING_SECRET", "the same for both sites")
    real_rank = rankers.rank

    def rank_by_key(ranker, query_key, features):
        rows = real_rank(ranker, query_key, features).rows
        scores = hashes(features.snapshot.keys) / 2.0**64
        return rankers.Ranking(rows[np.argsort(-scores[rows])], scores, None, False)

    monkeypatch.setattr(rankers, "rank", rank_by_key)
    monkeypatch.setattr("striver.serving.answers.answerer.CONFIDENT", 0)
    monkeypatch.setattr("striver.web.answers._ticket", lambda *_: "")
    for module in ("serving.news.change_detection", "web.feeds"):
        monkeypatch.setattr(f"striver.{module}.time", SimpleNamespace(time=lambda: NOW))
    monkeypatch.setattr(IndexReader, "mean", lambda *_: 20.0)
    monkeypatch.setattr("striver.serving.pipeline.stable_number", lambda *_: 1)
    monkeypatch.setattr(
        "striver.retrieval.passages.word_shares",
        lambda _, credits, *rest: np.ones(credits.shape[1]) / max(credits.shape[1], 1),
    )
    monkeypatch.setattr("striver.indexing.passage_table.damping", lambda it, _: np.ones_like(it))

    def run(seed):
        rng, (user, groups) = random.Random(seed), USERS[seed % len(USERS)]
        whole = random_documents(seed)
        own = {name: [it for it in whole[name] if may_see(it, user, groups)] for name in whole}
        keys = [document_key(name, each) for name in whole for each in whole[name]]
        ids = [each.id for documents in whole.values() for each in documents]
        pinned, remembered = rng.sample(keys, 4), rng.sample(keys, 3)
        monkeypatch.setattr(Model, "remembered", lambda _, key: remembered * (len(key) % 4 == 0))
        with ExitStack() as stack:
            sites = [
                stack.enter_context(site_of(tmp_path / f"{name}{seed}", collections, pinned))
                for name, collections in (("whole", whole), ("own", own))
            ]
            pair, feeds_rng = Pair(sites, user, groups), random.Random(seed)
            routes = pair.browsers[0].application.url_map.bind("")
            for number in range(4):
                same_id = SimpleNamespace(token_hex=lambda _, id=f"feed{number}": id)
                monkeypatch.setattr("striver.store.subscriptions.secrets", same_id)
                pair.subscribe(feeds_rng, interest(feeds_rng, keys))
            for endpoint, (count, draw) in COMPARED.items():
                for _ in range(count):
                    url = f"{routes.build(endpoint)}?{urlencode(draw(rng, keys), True)}"
                    pair.follow(rng, pair.ask([url, url]), ids)

    return run


@pytest.mark.parametrize("seed", range(len(USERS)))
def test_hidden_documents_change_no_answer(compare, seed):
    compare(seed)


def unmasked():
    return Mask(current_site().index.reader())


def all_uses(segment, spellings, _):
    return segment.arrays["spelling_counts"][spellings]


def unmasked_documents(searcher, principals):
    documents = VisibleDocuments(searcher, principals)
    documents.mask = unmasked()
    return documents


LEAKS = {
    "web.api.VisibleDocuments": unmasked_documents,
    "web.pages.callers_mask": unmasked,
    "serving.news.site_news.News.view": lambda news, mask: news._views.over(mask.reader.whole),
    "web.related.callers_mask": unmasked,
    "indexing.links.may_count": lambda *_: True,
    "indexing.version_groups.VersionGroups.only": lambda groups, _: groups,
    "serving.selecting.KnownFields": lambda reader, remote: KnownFields(reader.whole, remote),
    "indexing.spelling.spelling_uses": all_uses,
}


@pytest.mark.parametrize("place", LEAKS)
def test_a_planted_leak_is_found(compare, monkeypatch, place):
    monkeypatch.setattr(f"striver.{place}", LEAKS[place])
    with pytest.raises(AssertionError, match="tells of hidden documents"):
        for seed in range(len(USERS)):
            compare(seed)


def test_every_route_is_compared_or_closed_to_users(site, app, client):
    token = make_token(site.secrets.token, named_user("ann"), time.time() + 600)
    headers = {"Authorization": f"Bearer {token}", "X-Forwarded-For": "203.0.113.7"}
    for rule in app.url_map.iter_rules():
        if rule.endpoint.startswith(NOT_FOR_USERS):
            for method in rule.methods - {"OPTIONS"}:
                response = client.open(
                    re.sub("<.*>", "csv", rule.rule), method=method, headers=headers
                )
                assert response.status_code in (401, 403), rule
        else:
            assert rule.endpoint in {*COMPARED, *FOLLOWED, *WITHOUT_DOCUMENTS}
