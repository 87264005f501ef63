import pytest

from striver.core.documents import Document, TypedField
from tests.support import make_site

NASTY = '<b>O"Brien</b> & co..'
SETTINGS = '[fields.author]\nfacet = true\n[fields.year]\nfacet = true\nlabel = "Published"\n'
SETTINGS += "[fields.price]\nfacet = true\n"


def book(number):
    author = ["Knuth", "Liskov", NASTY][number % 3]
    fields = (
        TypedField("author", "keyword", (author,)),
        TypedField("year", "number", (2000 + number % 5,)),
        TypedField("price", "number", (number / 4,)),
        TypedField("filetype", "keyword", (["pdf", "html"][number % 2],), searched=False),
    )
    date = f"202{number % 2}-0{1 + number % 3}-01"
    return Document(f"b{number}", f"Book {number}", "sorting", date=date, fields=fields)


@pytest.fixture
def site(tmp_path):
    with make_site(tmp_path / "site", SETTINGS, map(book, range(150))) as site:
        yield site


def box(page, heading):
    section = next(it for it in page.css("aside section") if it.css_first("h2").text() == heading)
    return {link.css_first("bdi").text(): link for link in section.css("li a")}


def count(page):
    return int(page.css_first("h1").text().split()[0])


def tally(link):
    return int(link.css_first(".tally").text())


def test_each_link_leads_to_as_many_results_as_it_says(visit):
    page = visit("/search?q=sorting")
    headings = [each.text() for each in page.css("aside h2")]
    assert not box(page, "Price"), "prices are too many to list"
    assert headings[:5] == ["Author", "Published", "Price", "File type", "Date"]
    for heading in headings[:5]:
        for link in box(page, heading).values():
            assert count(visit(link.attributes["href"])) == tally(link)


def test_choices_add_up_and_can_be_taken_back(visit):
    page = visit(box(visit("/search?q=sorting"), "Author")[NASTY].attributes["href"])
    assert page.css_first(".fields dd").text() == NASTY
    assert tally(box(page, "Author")["Knuth"]) == 50
    page = visit(box(page, "Author")["Knuth"].attributes["href"])
    assert count(page) == 100
    assert page.css_first(".search-box [name=filter]").attributes["value"] == f"author:{NASTY}"
    assert count(visit(page.css_first(".chips a").attributes["href"])) == 50


def test_a_year_opens_into_months_and_a_form_gives_a_range(visit):
    page = visit("/search?q=&filter=date:2021")
    assert list(box(page, "Date")) == [
        "2021",
        "March 2021",
        "February 2021",
        "January 2021",
        "2020",
    ]
    page = visit("/search?q=sorting&filter=year:2000&range=year&from=2003&to=")
    assert (count(page), page.css_first(".chips bdi").text()) == (60, "Published: from 2003")


def test_an_empty_box_browses_past_the_hundredth_result(visit, logged):
    page = visit("/search?q=")
    assert (count(page), page.css_first("time").text()) == (150, "2021-03-01")
    assert page.css_first(".orders [aria-current]").text() == "Newest"
    titles = []
    while True:
        titles += [each.text() for each in page.css(".result h2")]
        if not (following := page.css_first("[rel=next]")):
            break
        page = visit(following.attributes["href"])
    assert len(set(titles)) == 150
    assert {each.flag for each in logged()} == {"sorted"}


def test_a_filtered_search_is_logged_with_its_filter_and_trains(client, logged):
    first = client.get("/api/search?q=sorting&visitor=a&filter=author:Knuth").json
    assert first["results"][0]["fields"]["author"] == "Knuth"
    other = f"/api/search?q=sorting&visitor=a&filter=author:Liskov&impression={first['impression']}"
    assert client.get(other).json["results"][0]["fields"]["author"] == "Liskov"
    client.get("/api/search?q=sorting&visitor=a&filter=year:1900")
    assert [(each.query, each.query_key, each.flag) for each in logged()] == [
        ("sorting author:Knuth", "sort", None),
        ("sorting author:Liskov", "sort", None),
        ("sorting year:1900", "sort", "filtered"),
    ]
    assert "freshness" in logged()[0].snapshot.names


def test_the_api_counts_under_all_filters(client):
    answer = client.get("/api/search?filter=author:Knuth&facet=author&facet=date&sort=-year").json
    assert answer["facets"] == {"author": {"Knuth": 50}, "date": {"2020": 25, "2021": 25}}
    assert answer["results"][0]["fields"]["year"] == 2004


def test_a_keystroke_keeps_its_filter_when_it_is_logged(client, logged):
    answer = client.get("/api/search?q=sorti&typing=true&visitor=a&filter=year:2001..").json
    assert client.post("/api/impression", json={"pending": answer["pending"]}).status_code == 200
    assert [(each.query, each.total) for each in logged()] == [("sorti year:2001..", 120)]


def test_an_unknown_parameter_is_named(client, visit):
    refused = client.get("/api/search?q=sorting&filters=author:Knuth")
    assert (refused.status_code, refused.json["error"]) == (
        400,
        "There is no parameter `filters`. Write `filter`.",
    )
    assert client.get("/api/search?q=sorting&sort=year&sort=date").status_code == 400
    assert client.get("/api/search?q=sorting&_=17").status_code == 200
    page = visit("/search?q=sorting&order=date&utm_source=mail")
    assert [each.text() for each in page.css(".notice")] == ["There is no parameter `order`."]


def test_the_command_filters_sorts_and_counts(site, striver):
    shown = striver("search", "--filter", "author:Liskov", "--sort", "-year", "--facet", "filetype")
    assert "author: Liskov; year: 2004" in shown.output
    assert "filetype: html (25), pdf (25)\n50 results." in shown.output


def test_a_filter_does_not_get_the_list_of_the_same_text_in_the_box(site, client):
    site.put_documents({"id": "lone", "text": "sorting", "author": "Donald Knuth"})
    asked = "/api/search?visitor=ann&size=100&"
    assert client.get(f"{asked}q=author:knuth").json["total"] == 51
    exact = client.get(f"{asked}filter=author:knuth").json
    assert exact["total"] == len(exact["results"]) == 50
