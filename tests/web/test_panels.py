"""Categories, topics and marks, as the page and the API give them."""

from dataclasses import replace

import pytest
from selectolax.lexbor import LexborHTMLParser

from striver.core.documents import Document
from striver.serving.pipeline import Searcher
from striver.serving.request import MAX_LIKED
from striver.web.app import create_app
from tests.manual_pages import SUBJECTS, manual_page, write_manual
from tests.support import add_documents, handbook, make_site

KEY = "//memos.example.org/vpn/1"


def choices(page, heading):
    """Each link of a panel by its label, with its count."""
    links = (
        link
        for section in page.css(".panels section")
        if section.css_first("h2").text() == heading
        for link in section.css("li a")
    )
    return {
        link.css_first("bdi").text(): (
            link.attributes["href"],
            int(link.css_first(".tally").text()),
        )
        for link in links
    }


def counts(page, heading="Categories"):
    return {label: count for label, (_, count) in choices(page, heading).items()}


def total(page):
    return int(page.css_first("h1").text().split()[0].replace("No", "0"))


def titles(page):
    return [each.text() for each in page.css(".result h2")]


def link(page, text):
    return next(
        it.attributes["href"] for it in page.css("a") if " ".join(it.text().split()) == text
    )


def test_categories_count_all_matches_and_say_how_many_are_predicted(site, visit, client):
    site.after_indexing()
    page = visit("/search", q="office")
    assert counts(page) == {"network": 120, "finance": 120}
    assert "80 of these results have no category" in page.css_first(".panels").text()
    narrowed = visit(choices(page, "Categories")["finance"][0])
    assert total(narrowed) == total(visit("/search", q="office", category="finance")) == 120
    assert "Probably finance" in narrowed.css_first(".results").text()
    exact = visit(link(narrowed, "Leave them out"))
    assert (total(exact), counts(exact)) == (80, {"network": 80, "finance": 80})

    ask = "/api/search?q=office&facet=category"
    assert client.get(ask).json["facets"]["category"] == {"network": 80, "finance": 80}
    assert client.get(f"{ask}&predicted=true").json["facets"]["category"] == counts(page)


def test_a_new_document_gets_a_prediction_before_any_is_stored(site, visit, monkeypatch):
    site.after_indexing()
    add_documents(site, [Document("new", "Zebra", "salary ledger audit")])
    assert total(visit("/search", q="zebra", category="finance")) == 1
    monkeypatch.setattr("striver.serving.category_views.PREDICTED_WHILE_SERVING", 1)
    add_documents(site, [Document(f"n{n}", "Zebra", "salary ledger audit") for n in range(3)])
    assert total(visit("/search", q="zebra", category="finance")) == 2
    site.after_indexing()
    assert total(visit("/search", q="zebra", category="finance")) == 4


def test_predictions_stay_within_their_collection(site, visit):
    pets = [
        Document(f"{kind}{n}", text=f"{kind} {sound}", categories=(kind,))
        for kind, sound in (("cats", "purr"), ("dogs", "bark"))
        for n in range(5)
    ]
    add_documents(site, [*pets, Document("x", "Zebra", "salary ledger audit tax")], "pets")
    add_documents(site, [Document("y", "Zebra", "salary ledger audit tax")], "unsorted")
    add_documents(site, [Document("z", "Zebra", "salary ledger audit tax")])
    site.after_indexing()
    page = visit("/search", q="zebra", category="finance")
    assert [each.text() for each in page.css(".address")] == ["z"]


def test_a_restricted_documents_category_is_neither_learned_nor_predicted(site, visit):
    secret = Document("", text="zanzibar merger", categories=("takeovers",), access=("board",))
    add_documents(site, [replace(secret, id=f"s{n}") for n in range(9)])
    add_documents(site, [Document("alike", text="zanzibar merger")])
    site.after_indexing()
    assert site.categories.categoriser().categories == ("finance", "network")
    assert total(visit("/search", q="zanzibar", category="takeovers")) == 0


def test_a_correction_holds_everywhere_until_it_is_undone(any_site):
    writer, reader = (create_app(any_site).test_client() for _ in range(2))
    operator = {"Authorization": f"Bearer {any_site.secrets.operator}"}

    def post(**form):
        sent = writer.post("/operator/categories", data={"key": KEY, **form}, headers=operator)
        assert sent.status_code == 303

    def seen(name):
        def finds(**asked):
            answer = reader.get("/api/search", query_string={"size": 100, **asked}).json
            return KEY in [each["key"] for each in answer["results"]]

        answer = reader.get("/api/search?q=vpn&size=100&facet=category").json
        (result,) = (each for each in answer["results"] if each["key"] == KEY)
        page = LexborHTMLParser(reader.get(f"/document?key={KEY}").text)
        return {
            name in result["categories"],
            name in [each.text() for each in page.css("main span")],
            finds(q=f"vpn category:{name}"),
            finds(q=f"category:{name[:3]}*"),
            not finds(q=f"vpn -category:{name}"),
            finds(q="vpn", filter=f"category:{name}"),
            not finds(q="vpn", filter=f"-category:{name}"),
        }, answer["facets"]["category"]

    before = seen("network")
    assert before == ({True}, {"network": 20})
    post(categories="Legal; legal; FINANCE;")
    after = {"network": 19, "Legal": 1, "finance": 1}
    assert [seen(name) for name in after] == [({False}, after), ({True}, after), ({True}, after)]
    assert counts(LexborHTMLParser(reader.get("/search?q=vpn").text)) == after
    add_documents(any_site, handbook())
    assert seen("Legal") == ({True}, after)
    post(action="undo")
    assert (seen("network"), seen("Legal")[0]) == (before, {False})


def test_a_document_corrected_to_no_category_gets_no_prediction(site, visit, operate):
    operate("categories", key=KEY, categories="")
    assert "Trained the categoriser anew." in site.retrain()
    assert counts(visit("/search", q="vpn")) == {"network": 29}
    assert "ledger" in visit("/operator/topics").css_first("table").text()


@pytest.mark.parametrize("form", [{"categories": "a"}, {"key": KEY, "categories": "a" * 201}])
def test_a_bad_correction_is_refused(site, client, form):
    operator = {"Authorization": f"Bearer {site.secrets.operator}"}
    assert client.post("/operator/categories", data=form, headers=operator).status_code == 400
    assert site.categories.corrections() == {}


def test_a_site_without_labels_shows_no_empty_box_and_tells_only_its_operator(tmp_path, visit):
    site = make_site(tmp_path / "bare", documents=[Document("a", text="zebra")])
    site.after_indexing()
    browser = create_app(site).test_client()
    assert visit("/search", browser=browser, q="zebra").css_first(".panels").text().strip() == ""
    browser.post("/operator/sign-in", data={"secret": site.secrets.operator})
    assert "categories" in visit("/search", browser=browser, q="zebra").css_first(".panels").text()
    assert "categories" in visit("/operator/topics", browser=browser).css_first(".notice").text()


def test_the_results_are_sent_before_the_topics_are_found(client, monkeypatch):
    built, build = [], Searcher.topics
    monkeypatch.setattr(Searcher, "topics", lambda *given: built.append(1) or build(*given))
    parts = iter(client.get("/search?q=vpn+budget").response)
    assert (next(parts).count(b'class="result"'), built) == (10, [])
    assert b"Topics" in b"".join(parts)


@pytest.mark.parametrize("asked", [{}, {"sort": "-title"}, {"filter": "category:network"}])
def test_topics_are_those_of_the_visitors_own_list(site, visit, logged, striver, asked):
    striver("experiment", "start", "bm25", "title")
    offered = choices(visit("/search", q="office guide tax vpn", **asked), "Topics")
    whole = logged()[0].listing.keys
    assert len(offered) > 1
    for href, count in offered.values():
        page, narrowed = visit(href), logged()[-1]
        assert (total(page), narrowed.flag, narrowed.experiment) == (count, "filtered", None)
        assert narrowed.listing.keys == [key for key in whole if key in narrowed.listing.keys]
        assert counts(page, "Topics") == {label: it[1] for label, it in offered.items()}


def test_a_topic_of_an_earlier_list_finds_the_results_that_have_its_words(visit):
    page = visit("/search", q="vpn budget", topic="guides, no such thing")
    assert sorted(titles(page)) == [f"{it} guide {n}" for it in ("Budget", "Vpn") for n in (5, 7)]
    assert link(visit("/search", q="vpn", topic="okapi"), "Show all results") == "/search?q=vpn"


def test_a_manuals_topics_come_from_its_titles_and_their_links_last(site, visit, striver, tmp_path):
    striver("index", manual := write_manual(tmp_path / "manual"), "--collection", "manual")
    page = visit("/search", q="thread")
    assert counts(page, "Topics") == {subject: len(verbs) for subject, verbs in SUBJECTS.items()}
    browsed = visit("/search", q="", filter="collection:manual")
    assert counts(browsed, "Topics") == counts(page, "Topics")
    for name in ("0.html", "1.html", "2.html"):
        (manual / name).write_text(manual_page(f"Chapter {name}"))
    striver("index", manual)
    site.index.refresh()
    assert "Event Loop" not in counts(visit("/search", q="thread"), "Topics")
    (left,) = titles(visit(choices(page, "Topics")["Event Loop"][0]))
    assert left.startswith("Embedding Event Loop")


def test_articles_are_grouped_by_their_titles_whatever_their_texts_share(site, visit):
    subjects = [*["Breast cancer"] * 3, *["Lung cancer"] * 3, "Sleep", "Diet"]
    texts = ["okapi little is known " * 20, "okapi further study is needed " * 20] * 4
    titles = (f"{subject} in {number} adult{number}s" for number, subject in enumerate(subjects))
    add_documents(site, map(Document, "abcdefgh", titles, texts))
    assert counts(visit("/search", q="okapi"), "Topics") == {"Breast cancer": 3, "Lung cancer": 3}


def test_marks_have_a_limit_and_one_that_cannot_refine_is_named(visit):
    keys = [f"//memos.example.org/budget/{n}" for n in range(8, 8 + MAX_LIKED)]
    page = visit("/search", q="vpn", mark=keys)
    assert len(page.css(".marks li")) == MAX_LIKED
    assert not page.css(".result a[href*='#result-']")
    assert all(it.startswith("Budget") for it in titles(visit("/search", q="office", like=keys)))
    assert "1 marked result was left out" in visit("/search", like="//gone.example").text()
