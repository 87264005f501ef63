"""Filters, facets and sorting, against plain Python on random catalogues."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from striver import Site, StriverError
from striver.core.documents import Document, TypedField, decode_document
from striver.evaluation.judged import JudgedQuery
from tests.support import add_documents, make_site, simulate

AUTHORS = ["Donald Knuth", "Knuth", "Barbara Liskov", "Kurt Gödel", "ada lovelace", "Émile Borel"]
TAGS = ["data", "big data", "logic", "c++", "a:b", "3.1", "3.1.4", "wait.."]
WORDS = ["sorting", "types", "proof", "engine", "graph"]


def catalogue(rng, size):
    for number in range(size):
        record = {
            "author": [rng.choice(AUTHORS)],
            "year": [rng.randint(1990, 2000)],
            "price": [rng.choice([-1.5, 0, 2.25, 10, 1e6])],
            "tags": rng.sample(TAGS, rng.randint(1, 3)),
            "reviewed": sorted({f"202{rng.randint(0, 2)}-0{rng.randint(1, 3)}-15" for _ in "ab"}),
            "date": [f"201{rng.randint(0, 3)}-0{rng.randint(1, 9)}-1{rng.randint(0, 9)}"],
            "category": rng.sample(["Books", "Papers", "Talks"], rng.randint(1, 2)),
        }
        record = {name: values for name, values in record.items() if rng.random() < 0.85}
        words = rng.sample(WORDS, 2)
        yield record | {"id": str(number), "words": words, "collection": [rng.choice("ab")]}


KINDS = {"author": "keyword", "tags": "keyword", "year": "number", "price": "number"}
KINDS |= {"reviewed": "date"}


def document(record):
    fields = (
        TypedField(name, kind, tuple(record[name]), is_list=name == "tags")
        for name, kind in KINDS.items()
        if name in record
    )
    return Document(
        record["id"],
        f"Item {record['id']}",
        " ".join(record["words"]),
        date=record.get("date", [None])[0],
        categories=tuple(record.get("category", ())),
        fields=tuple(fields),
    )


@pytest.fixture(scope="module", params=[0, 1])
def library(request, tmp_path_factory):
    """A site of two collections, with replaced and hidden documents, and its visible records."""
    rng = random.Random(request.param)
    with Site.create(tmp_path_factory.mktemp("library"), "") as site:
        held = {}
        for size in (260, 40, 9):
            records = list(catalogue(rng, size))
            for record in records:
                record["collection"] = held.get(record["id"], record)["collection"]
            for name in "ab":
                own = (each for each in records if each["collection"] == [name])
                add_documents(site, map(document, own), name)
            held |= {each["id"]: each for each in records}
        hidden = (replace(document(it), id=f"h{it['id']}", access=()) for it in catalogue(rng, 50))
        add_documents(site, hidden, "b")
        yield site, list(held.values())


def random_filter(rng):
    """Its field, its text, and a test of one value."""
    low, high = sorted(rng.sample(range(1989, 2002), 2))
    author, tag, month = rng.choice(AUTHORS), rng.choice(TAGS), f"201{rng.randint(0, 3)}-05"
    return rng.choice(
        [
            ("author", author.upper(), lambda value: value == author),
            ("tags", tag, lambda value: value == tag),
            ("year", f"{low}", lambda value: value == low),
            ("year", f"{low}..{high}", lambda value: low <= value <= high),
            ("year", f"{low}..", lambda value: low <= value),
            ("price", "-2..2.25", lambda value: value <= 2.25),
            ("date", month[:4], lambda value: value[:4] == month[:4]),
            ("date", f"..{month}", lambda value: value[:7] <= month),
            ("reviewed", "2021-02-15..2022", lambda value: value >= "2021-02-15"),
            ("category", "talks", lambda value: value == "Talks"),
            ("collection", "a", lambda value: value == "a"),
        ]
    )


def every_result(site, query, **options):
    first = site.search(query, size=100, **options)
    pages = range(2, first.pages + 1)
    rest = [each for page in pages for each in site.search(query, size=100, page=page, **options)]
    return first, [*first, *rest]


@pytest.mark.parametrize("seed", range(30))
def test_filters_facets_and_order_equal_plain_python(library, seed):
    (site, records), rng = library, random.Random(seed)
    word = rng.choice(["", *WORDS])
    wanted = [random_filter(rng) for _ in range(rng.randint(0, 3))]
    unwanted = [random_filter(rng) for _ in range(rng.randint(0, 1))]

    def passes(record, field, choices):
        tests = [test for name, _, test in choices if name == field]
        return any(test(value) for test in tests for value in record.get(field, ()))

    expected = [
        record
        for record in records
        if (not word or word in record["words"])
        and all(passes(record, field, wanted) for field, _, _ in wanted)
        and not any(passes(record, field, unwanted) for field, _, _ in unwanted)
    ]
    filters = [f"{field}:{text}" for field, text, _ in wanted]
    filters += [f"-{field}:{text}" for field, text, _ in unwanted]
    facets = [*KINDS, "date", "category", "collection"]
    field, descending = rng.choice([*KINDS, "date"]), rng.random() < 0.5

    ranked = site.search(word, size=100, filters=filters, facets=facets)
    first, found = every_result(site, word, filters=filters, sort="-" * descending + field)

    assert ranked.total == first.total == len(expected)
    assert {each.id for each in ranked} <= {each["id"] for each in expected}
    assert sorted(each.id for each in found) == sorted(each["id"] for each in expected)
    for name in facets:
        label = (lambda value: value[:4]) if name in ("date", "reviewed") else _label
        counts = Counter(it for each in expected for it in set(map(label, each.get(name, ()))))
        assert ranked.facets[name] == counts, name
    by_id = {each["id"]: each for each in records}
    keys = [[_ordered(it) for it in by_id[each.id].get(field, ())] for each in found]
    extremes = [(max if descending else min)(each) for each in keys if each]
    assert extremes == sorted(extremes, reverse=descending)
    assert all(keys[: len(extremes)])


def _label(value):
    return "1000000" if value == 1e6 else str(value)


def _ordered(value):
    return value.lower().replace("é", "e") if isinstance(value, str) else value


@pytest.mark.parametrize(
    ("query", "test"),
    [
        ("author:knuth", lambda it: "Knuth" in it("author")[0]),
        ('Author:"donald knuth"', lambda it: it("author") == ["Donald Knuth"]),
        ("author:godel", lambda it: "Gödel" in it("author")[0]),
        ("author:lisk*", lambda it: "Liskov" in it("author")[0]),
        ("author:data", lambda it: False),
        ("tags:3.1", lambda it: "3.1" in it("tags")),
        ("tags:c++", lambda it: "c++" in it("tags")),
        ('tags:"data logic"', lambda it: False),
        ("tags:logic OR tags:c++", lambda it: {"logic", "c++"} & {*it("tags")}),
        ("(tags:logic OR tags:c++)", lambda it: {"logic", "c++"} & {*it("tags")}),
        ('(tags:logic OR tags:"big data")', lambda it: {"logic", "big data"} & {*it("tags")}),
        ("(year:1995 OR year:1997)", lambda it: it("year")[0] in (1995, 1997)),
        ("tags:logic AND tags:c++", lambda it: {"logic", "c++"} <= {*it("tags")}),
        (
            "proof NOT tags:data",
            lambda it: "proof" in it("words") and "data" not in str(it("tags")),
        ),
        (
            "-proof collection:a",
            lambda it: "proof" not in it("words") and it("collection") == ["a"],
        ),
        ("year:>1995 year:<=1997", lambda it: it("year")[0] in (1996, 1997)),
        ("graph year:1999..", lambda it: "graph" in it("words") and it("year")[0] in (1999, 2000)),
        ('"author:knuth"', lambda it: False),
    ],
)
def test_filters_in_the_box(library, query, test):
    site, records = library
    expected = [each for each in records if test(lambda name, it=each: it.get(name, [""]))]
    found = every_result(site, query, sort="year")[1]
    assert sorted(each.id for each in found) == sorted(each["id"] for each in expected)
    assert site.search(query).total == len(expected)


def test_the_box_says_how_it_was_read(library):
    site, _ = library
    results = site.search("sortnig year:1995.. -author:knuth pub_year:3")
    assert results.corrected == "sorting pub_year:3 year:1995.. -author:knuth"
    assert results.reading[1:] == (
        "with year from 1995",
        "without author “knuth”",
        "“pub_year:” as text, since there is no such field",
    )
    assert "do not group" in site.search("NOT (tags:logic OR tags:data)").notes[0]
    mistaken = site.search("graph year:recent OR tags:data")
    assert mistaken.total == 0
    assert "same field" in mistaken.notes[0]
    assert "`year` takes a number" in mistaken.notes[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"filters": "autor:Knuth"}, "no field `autor` to filter by. Write `author`"),
        ({"filters": "Knuth"}, "needs a field and a value"),
        ({"filters": "year:soon"}, "`year` takes a number"),
        ({"filters": "year:2000..1990"}, "write 1990..2000"),
        ({"filters": "year:nan"}, "`year` takes a number"),
        ({"filters": "year:.."}, "`year` takes a number"),
        ({"filters": "date:14.03.2024"}, "`date` takes a date"),
        ({"filters": "date:2024-13"}, "`date` takes a date"),
        ({"filters": "author:1..2"}, "has no range"),
        ({"sort": "-zzz"}, "no field `zzz` to sort by. The fields are: author, category"),
        ({"facets": "_name"}, "no field `_name` to count"),
        ({"page": 11}, "from 1 to 10:"),
        ({"sort": "year", "page": 1001}, "from 1 to 1,000:"),
        ({"filters": [f"year:{n}" for n in range(201)]}, "at most 200 filters"),
    ],
)
def test_mistakes_are_named(library, options, message):
    with pytest.raises(StriverError, match=message):
        library[0].search("graph", **options)


def keyword(name, *values, **options):
    return TypedField(name, "keyword", values, **options)


def test_results_show_fields_as_declared(tmp_path):
    fields = (
        keyword("author", "Knuth"),
        keyword("tags", "a", is_list=True),
        keyword("shelf", "B2"),
        keyword("salary", "high"),
        keyword("_name", "secret"),
        TypedField("year", "number", (1968.0,)),
        TypedField("abstract", "text", ("On sorting and searching",)),
    )
    settings = "[fields.Shelf]\nshown = false\n[fields.salary]\npublished = false\n"
    with make_site(tmp_path, settings, [Document("1", "Art", fields=fields)]) as site:
        assert site.search("art").to_json()["results"][0]["fields"] == {
            "author": "Knuth",
            "tags": ["a"],
            "year": 1968,
            "abstract": "On sorting and searching",
        }
        assert site.search(filters=["shelf:b2", "abstract:searching"]).total == 1
        with pytest.raises(StriverError, match="no field `salary`"):
            site.search(facets="salary")
        with pytest.raises(StriverError, match="holds text"):
            site.search(sort="abstract")


def test_case_variants_are_one_value_and_titles_sort(tmp_path):
    tags = [("Go",), ("Go", "go"), ("GO",), ("Rust",)]
    documents = [
        Document(title, title, fields=(keyword("tags", *each),))
        for title, each in zip(["pear", "Apple", "Écrou", ""], tags, strict=True)
    ]
    with make_site(tmp_path, "", documents[:3]) as site:
        add_documents(site, [Document("none", fields=documents[3].fields)])
        results = site.search(sort="title", facets="Tags")
        assert results.facets == {"tags": {"Go": 3, "Rust": 1}}
        assert [each.id for each in results] == ["Apple", "Écrou", "pear", "none"]


def test_a_field_of_hidden_documents_does_not_exist(tmp_path):
    hidden = Document("2", "Plan", fields=(keyword("merger", "Acme"),), access=("board",))
    with make_site(tmp_path, "", [Document("1", "Plan"), hidden]) as site:
        with pytest.raises(StriverError, match=r"are: category, collection, date, filetype\."):
            site.search("plan", facets="merger")
        assert site.search(facets="merger", groups=["board"]).facets == {"merger": {"Acme": 1}}


def test_every_version_is_offered_and_a_page_counts_once(tmp_path):
    text = (
        "The pool keeps idle connections open until the timeout passes, and then closes them all."
    )
    documents = [
        Document(
            number,
            "Pooling",
            text,
            f"https://example.org/{number}/pool.html",
            fields=(keyword("version", number), keyword("language", "en")),
        )
        for number in ("1.0", "2.0")
    ]
    with make_site(tmp_path, "", documents) as site:
        results = site.search("pool", facets=["version", "language", "collection"])
        assert [each.id for each in results] == ["2.0"]
        assert results.facets == {
            "version": {"1.0": 1, "2.0": 1},
            "language": {"en": 1},
            "collection": {"documents": 1},
        }
        assert [each.id for each in site.search("pool version:1.0")] == ["1.0"]


def test_a_pin_holds_only_where_the_filters_and_the_order_allow(library):
    site, records = library
    pinned = next(it for it in records if it.get("year") == [1995] and "graph" not in it["words"])
    site.overrides.set("graph", f"{pinned['collection'][0]}:{pinned['id']}", 1)
    try:
        assert site.search("graph year:1995")[0].id == pinned["id"]
        for results in (
            site.search("graph year:1996"),
            site.search("graph", sort="year", size=100),
        ):
            assert pinned["id"] not in [each.id for each in results]
    finally:
        site.overrides.lift("graph", site.overrides.all()[0].key)


def test_clicks_under_a_filter_teach_that_newer_documents_are_wanted(tmp_path, striver):
    rng, documents, judged = random.Random(0), [], []
    for topic in (f"topic{letter}{other}" for letter in "abcdef" for other in "abcde"):
        years = rng.sample(range(2000, 2024), 8)
        for year in years:
            text = " ".join([topic] * rng.randint(1, 3) + rng.choices(WORDS, k=20))
            fields = (keyword("kind", "memo"),)
            documents.append(
                Document(f"{topic}{year}", "Memo", text, date=str(year), fields=fields)
            )
        judged.append(JudgedQuery(topic, topic, {f"{topic}{max(years)}": 1}))
    with make_site(tmp_path / "site", "", documents) as site:
        serve = site.searcher.serve
        site.searcher.serve = lambda request: serve(replace(request, filters=("kind:memo",)))
        impressions = simulate(site, 500, judged=judged[:20])
        del site.searcher.serve
        assert impressions[0].query.endswith(" kind:memo")
        striver("train")

        def right(ranker):
            return sum(site.search(it.text, ranker)[0].id in it.grades for it in judged[20:])

        assert right("learned") >= 8 > 4 >= right("live")


def test_a_value_that_is_no_number_follows_the_numbers_in_either_order(tmp_path):
    with make_site(tmp_path, "", []) as site:
        for id_, year in (("old", 1968), ("new", 2020), ("odd", "in press"), ("none", None)):
            site.put_documents({"id": id_, "text": "book", "year": year})
        assert [it.id for it in site.search(sort="year")] == ["old", "new", "odd", "none"]
        assert [it.id for it in site.search(sort="-year")] == ["new", "old", "odd", "none"]


def test_fields_that_were_stored_only_for_their_words_stay_unpublished(tmp_path):
    fields = [
        {"name": "name", "kind": "text", "values": ["leaflet"]},
        {"name": "keywords", "kind": "keyword", "values": ["holiday"]},
    ]
    stored = decode_document({"id": "1", "title": "Leave", "text": "", "fields": fields})
    with make_site(tmp_path, "", [stored]) as site:
        for word in ("leaflet", "holiday"):
            assert [it["fields"] for it in site.search(word).to_json()["results"]] == [{}]
        with pytest.raises(StriverError, match="no field `keywords`"):
            site.search(facets="keywords")


def test_the_time_orders_a_days_documents_and_filters_take_whole_days(tmp_path):
    times = ["2024-03-01T09:30:00Z", "2024-03-01T23:59:59Z", "2024-03-01", "2024-03-02T01:00Z"]
    with make_site(tmp_path, '[fields.sent]\nread_from = "date"\n', []) as site:
        site.put_documents({"id": it, "text": "memo", "seen": it, "date": it} for it in times)
        for field in ("seen", "sent"):
            assert [it.id for it in site.search(sort=field)] == sorted(times)
            found = site.search(filters=f"{field}:2024-03-01", sort=f"-{field}", facets=field)
            assert [it.id for it in found] == sorted(times[:3], reverse=True)
            assert found.facets == {field: {"2024": 3}}
