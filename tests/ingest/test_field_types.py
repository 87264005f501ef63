"""The further fields of records: their names, types and values."""

import csv
import io
import json
import random
import tracemalloc

import pytest

from striver.core.documents import shown_fields
from striver.core.errors import StriverError
from striver.core.field_registry import FieldRegistry
from striver.core.field_settings import FieldSettings
from striver.ingest.fields.publisher import FieldPublisher
from striver.ingest.fields.report import FieldReport
from striver.ingest.formats.tables import read_documents
from striver.ingest.limits import MAX_FIELDS
from striver.ingest.records import documents_from


def new_collection(**declared):
    return FieldRegistry({name: FieldSettings(**it) for name, it in declared.items()}, {})


def push(*others, into=None):
    report = FieldReport()
    records = [{"id": number, "title": "t", **it} for number, it in enumerate(others)]
    documents = documents_from(records, into or new_collection(), report)
    return [shown_fields(it) for it in documents], report


def column(*values, name="x", **declaration):
    into = new_collection(**{name: declaration} if declaration else {})
    found, report = push(*({name: value} for value in values), into=into)
    return report.published[name], [it.get(name) for it in found]


def read(path):
    return read_documents(path, publisher=FieldPublisher(new_collection(), FieldReport()))


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        (["2015", 1968, 7.0, "-3", "0", "0.5"], [2015, 1968, 7, -3, 0, 0.5]),
        (["1,234.50", "1,234", "12.00"], [1234.5, 1234, 12]),
        (["1.234", "1.234,50", "12,00"], [1234, 1234.5, 12]),
        (["1\u00a0234,5", "1 234,5"], [1234.5, 1234.5]),
        (["1'234.50", "1.5E+03"], [1234.5, 1500]),
        (["$1,200.00", "-$3.10", "$ 4"], [1200, -3.1, 4]),
        (["１２．５", "٣", "#DIV/0!", "7\0"], [12.5, 3, None, 7]),
        (["1234.5", "3747.10", "3.5"], [1234.5, 3747.1, 3.5]),
        (["3.10", "4.25", "5"], [3.1, 4.25, 5]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["1", "", "n/a", "#N/A", None, "NA", "-", float("nan")], [1, *[None] * 7]),
    ],
)
def test_numbers_as_spreadsheets_save_them(written, numbers):
    assert column(*written) == ("number", numbers)


@pytest.mark.parametrize(
    "written",
    [
        ["12345", "01234"],
        ["9780201896831", "9780262510875"],
        ["1593279280", "1491946008"],
        ["+4930123456", "+442071234567"],
        ["555 123 456"],
        ["3.9", "3.10"],
        ["3.10.2", "1.2.3"],
        ["1234567890123456789"],
        ["1E5", "2E7"],
        ["1,5", "2.5"],
        ["$5", "€5"],
        ["May", "June"],
        ["2015-16", "2016-17"],
        ["NA", "DE", "None"],
        ["2015", "c. 1900"],
        ["https://example.org/?a=1;b=2", "Knuth, Donald"],
    ],
)
def test_codes_stay_keywords_as_they_are_written(written):
    assert column(*written) == ("keyword", written)


@pytest.mark.parametrize(
    "name", ["version", "release", "isbn_13", "phone_number", "zip_code", "order_id"]
)
def test_a_name_can_show_that_digits_are_a_code(name):
    assert column("3.10", 12, name=name) == ("keyword", ["3.10", "12"])


@pytest.mark.parametrize(
    ("written", "dates"),
    [
        (
            ["2024-03-14T10:00:00Z", "2024/3/4", "2024-03", "2019"],
            "2024-03-14T10:00:00+00:00 2024-03-04 2024-03 2019",
        ),
        (["02.11.2024", "14.03.2024"], "2024-11-02 2024-03-14"),
        (["2/11/24", "3/14/24 1:00 PM"], "2024-02-11 2024-03-14T13:00:00"),
        (
            ["March 4, 2024", "4-Mar-24", "Mon, 4 Mar 2024 10:00:00 GMT"],
            "2024-03-04 2024-03-04 2024-03-04T10:00:00+00:00",
        ),
        (["2024-03-04 00:00:00", "2024-03-04T00:30+05:00"], "2024-03-04 2024-03-04T00:30:00+05:00"),
        (["4 Mar 2024 9:05 XYZ", "14.03.2024, 9:05"], "2024-03-04T09:05:00 2024-03-14T09:05:00"),
        (["May 2020"], "2020-05"),
    ],
)
def test_dates_in_any_spelling(written, dates):
    assert column(*written) == ("date", dates.split())


def test_what_could_be_read_two_ways_is_named():
    _, report = push(
        {"due": "01/02/2024", "cost": "1,234", "year": 1}, {"year": 2}, {"year": "c. 9"}
    )
    assert report.published == {"due": "keyword", "cost": "number", "year": "keyword"}
    assert "its day or its month" in report.notes["due"] and "'1,234'" in report.notes["cost"]
    assert "record 3 has 'c. 9'" in report.notes["year"]


def test_another_column_shows_the_decimal_mark():
    assert push({"copies": "1.234", "price": "2,50"})[0] == [{"copies": 1234, "price": 2.5}]


def test_prose_is_text_unless_it_is_to_be_a_facet():
    prose = "It was; " + "a long story " * 10 + "indeed"
    assert column(prose) == ("text", [prose])
    assert column(prose, facet=True)[0] == column(prose, name="author")[0] == "keyword"


def test_lists_booleans_and_objects():
    record = {
        "Tags": "a, b",
        "editors": "Knuth, D.; Lamport, L.",
        "shelves": "['x']",
        "In Stock?": "TRUE",
        "lent": False,
        "publisher": {"name": "MIT", "address": {"city": "Cambridge"}, "fax": None},
        "copies": [{"floor": 1}, {"floor": 2}],
        "empty": [],
    }
    assert push(record)[0] == [
        {
            "tags": ["a", "b"],
            "editors": ["Knuth, D.", "Lamport, L."],
            "shelves": ["x"],
            "in_stock": "true",
            "lent": "false",
            "publisher_name": "MIT",
            "publisher_address_city": "Cambridge",
            "copies_floor": [1, 2],
        }
    ]


def test_names_that_collapse_clash_or_are_internal(write):
    header = "id,title,Pub Year,pub-year,Tag,Tag,collection,_rev,,Größe"
    report = FieldReport()
    publisher = FieldPublisher(new_collection(), report)
    (book,) = read_documents(
        write("b.csv", f"{header}\n1,t,1,2,a,b,Rare,7,0,XL"), publisher=publisher
    )
    expected = {"pub_year": [1, 2], "tag": ["a", "b"], "record_collection": "Rare", "größe": "XL"}
    assert shown_fields(book) == expected
    assert report.left_out.keys() == {"_rev", "(no name)"} and "pub_year" in report.notes
    renamed = new_collection(revision={"read_from": "_rev"}, shelf={"read_from": "Collection"})
    assert push({"_rev": 7, "collection": "Rare"}, into=renamed)[0] == [
        {"revision": 7, "shelf": "Rare"}
    ]


def test_a_column_that_stands_in_for_the_text_is_no_further_field():
    assert push({"text": "", "body": "b"}, {"text": "t", "body": "b"})[0] == [{}, {"body": "b"}]


def test_a_declared_type_overrules_the_values():
    assert column("01234", "1.234,5", type="number") == ("number", [1234, 1234.5])
    assert column(2015, type="keyword") == ("keyword", ["2015"])
    assert column(1700000000, 45365, type="date") == ("date", ["2023-11-14", "2024-03-14"])
    for kind in ("number", "date"):
        with pytest.raises(StriverError, match=rf"record 2: x is declared a {kind}, but 'soon'"):
            column("2015", "soon", type=kind)


def test_later_records_take_the_types_that_the_collection_has():
    collection = new_collection()
    push({"room": "01", "year": 2015}, into=collection)
    found, report = push({"room": 12, "year": "1968"}, {"year": "c. 1900"}, into=collection)
    assert found == [{"room": "12", "year": 1968}, {"year": "c. 1900"}]
    assert "'c. 1900'" in report.notes["year"]


def test_versions_and_languages_are_not_searched_unless_declared_so():
    record = {"id": 1, "title": "t", "version": "3", "language": "en", "author": "a", "note": "n"}
    declared = {
        "version": {"facet": True},
        "language": {"searched": True},
        "note": {"searched": False},
    }
    (document,) = documents_from([record], new_collection(**declared))
    assert [it.name for it in document.fields if it.searched] == ["language", "author"]


def test_limits():
    found, report = push({f"f{n}": "x" for n in range(MAX_FIELDS + 2)})
    assert len(found[0]) == MAX_FIELDS and len(report.left_out) == 2
    found, report = push({"embedding": [0.5] * 384})
    assert found == [{}] and "vector" in report.left_out["embedding"]
    with pytest.raises(StriverError, match="record 1: x is over the limit"):
        push({"x": [f"w{n}" for n in range(10_001)]})
    with pytest.raises(StriverError, match=r"record 1: .* nested"):
        push({"x": json.loads("[" * 30 + "]" * 30)})
    with pytest.raises(StriverError, match="record 2: not a JSON object"):
        documents_from([{"id": 1, "title": "t"}, "text"], new_collection())


@pytest.mark.parametrize("seed", range(10))
def test_csv_json_lines_and_a_push_give_the_same_documents(write, seed):
    rng = random.Random(seed)
    makers = {
        "year": lambda: rng.randrange(1900, 2030),
        "price": lambda: rng.randrange(100_000) / 100,
        "room": lambda: f"0{rng.randrange(999)}",
        "lent": lambda: rng.random() < 0.5,
        "added": lambda: f"2024-03-{rng.randrange(10, 28)}",
        "editors": lambda: rng.sample(["Knuth, D.", "Łukasiewicz", "O'Neil"], 2),
        "blurb": lambda: " ".join(rng.choices(["so", "long", "a", "tale;"], [9, 9, 9, 1], k=99)),
        "access": lambda: rng.sample(["hr", "it", "Ann Lee"], rng.randint(1, 2)),
    }
    records = [
        {"id": n, "title": "t"}
        | {k: make() if rng.random() < 0.8 else None for k, make in makers.items()}
        for n in range(20)
    ]
    table = io.StringIO()
    writer = csv.DictWriter(table, list(records[0]), delimiter=rng.choice(",;\t"))
    writer.writeheader()
    for record in records:
        writer.writerow({k: "; ".join(v) if isinstance(v, list) else v for k, v in record.items()})
    pushed = documents_from(records, new_collection())
    assert list(read(write("a.jsonl", "\n".join(map(json.dumps, records))))) == pushed
    assert list(read(write("a.csv", table.getvalue()))) == pushed
    assert [shown_fields(it).get("price") for it in pushed] == [it["price"] for it in records]


def test_the_records_wait_for_their_types_on_disk(write, monkeypatch):
    monkeypatch.setattr("striver.ingest.records._IN_MEMORY", 1000)
    rows = "".join(f"{n},{'word ' * 4000},{n}\n" for n in range(1000))
    path = write("big.csv", f"id,text,room\n{rows}last,t,01\n")
    tracemalloc.start()
    kinds = {it.fields[0].kind for it in read(path)}
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert kinds == {"keyword"} and peak < len(rows) / 2
