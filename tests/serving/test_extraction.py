import shutil
from collections import Counter

import pytest

from striver import Site
from striver.admin.backups import back_up, restore
from striver.admin.checking import check_site
from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.serving.extraction import extracted_field
from striver.serving.extraction.field_review import FieldReview
from striver.serving.extraction.marking import typed_spans
from striver.settings import parse_settings
from tests.job_listings import job_listings
from tests.support import add_documents

SETTINGS = "[extract.salary]\n[extract.place]\npattern = 'Job Location: (.+)'\n"
RECORDS, STATED = job_listings(40)
NEW = {
    "id": "new",
    "title": "Buyer",
    "text": "Job Type: Contract\nSalary: $999,000\nJob Location: Zzyzx",
}


def mark(site, id, *values):
    field = site.extraction.field("salary")
    source = field.text(id)
    field.mark([(source, typed_spans(field, source, values))])


def taught(folder, settings=SETTINGS):
    site = Site.create(folder, settings)
    site.put_documents(RECORDS)
    for id, values in list(STATED.items())[:12]:
        mark(site, id, *filter(None, [values.get("salary")]))
    site.extraction.refresh(thorough=True)
    for field in site.extraction.fields():
        field.publish(True)
    return site


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with taught(tmp_path_factory.mktemp("jobs")) as site:
        return site.folder


@pytest.fixture
def site(original, tmp_path):
    with Site.open(shutil.copytree(original, tmp_path / "site")) as site:
        yield site


@pytest.fixture
def read(monkeypatch):
    """The texts that have been given to a model or a pattern."""
    texts, label = [], extracted_field._Finder.label
    monkeypatch.setattr(
        extracted_field._Finder, "label", lambda it, text: texts.append(text) or label(it, text)
    )
    return texts


def values(site, field="salary", **options):
    results = site.search("", size=100, **options)
    return {it.id: it.fields[field] for it in results if field in it.fields}


def amount(id):
    return int(STATED[id]["salary"][1:].replace(",", ""))


SALARIES = {id: amount(id) for id in STATED if "salary" in STATED[id]}


def test_visitors_filter_count_and_sort_by_the_values(site):
    assert values(site) == SALARIES
    high = {id: it for id, it in SALARIES.items() if it >= 100_000}
    assert values(site, filters="salary:100000..") == high
    assert list(values(site, sort="-salary").values()) == sorted(SALARIES.values(), reverse=True)
    places = Counter(STATED[it["id"]]["location"] for it in RECORDS[::4])
    assert site.search("", facets="place").facets == {"place": places}
    site.put_documents(NEW | {"text": "Job Location: Sankt Pölten"})
    for typed in ("place:polten", "place:san*", 'place:"sankt pölten"'):
        assert ("new", ("place",)) in [(it.id, it.extracted) for it in site.search(typed)]
    assert not site.search("place:sankt*x") and not site.search("place:pol")


def test_nothing_shows_unless_it_is_published(site):
    site.extraction.field("salary").publish(False)
    assert values(site) == {}
    assert "salary" not in site.searcher.fields()
    for declared, can_filter in (("published", False), ("shown", True)):
        settings = parse_settings(f"{SETTINGS}[fields.place]\n{declared} = false", "")
        with Site(site.folder, settings) as other:
            assert values(other, "place") == {}
            assert ("place" in other.searcher.fields()) == can_filter


def test_a_documents_own_value_stands(site):
    site.put_documents(NEW | {"salary": 5})
    (result,) = site.search("salary:..10")
    assert (result.fields, result.extracted) == ({"salary": 5, "place": "Zzyzx"}, ("place",))
    assert not site.search("salary:999000")


def test_a_value_of_a_hidden_document_is_hidden(site):
    site.put_documents(NEW | {"access": ["hr"]})
    assert "Zzyzx" not in site.search("", facets="place").facets["place"]
    assert not site.search("place:zzyzx")
    assert values(site, "place", groups=["hr"])["new"] == "Zzyzx"


def test_only_what_has_changed_is_read(site, read):
    site.put_documents(NEW)
    assert (values(site)["new"], len(read)) == (999_000, 2)
    add_documents(site, [Document("new", "Buyer", NEW["text"].replace("999", "777"))])
    assert "new" not in values(site)  # The stored value is of another text.
    assert site.after_indexing() == ["Read 1 document for `salary`. Read 1 document for `place`."]
    assert (values(site)["new"], len(read)) == (777_000, 4)
    assert (site.extraction.refresh(thorough=True), len(read)) == (None, 4)


def test_a_correction_holds_at_once_on_another_node_and_outlasts_learning(site):
    with Site.open(site.folder) as other:
        assert values(other) == SALARIES
        mark(site, "job-0-20")
        mark(site, "job-0-21", "a year")
        corrected = {id: it for id, it in SALARIES.items() if id not in ("job-0-20", "job-0-21")}
        assert values(other) == corrected
        assert "1 document, a find is no clear number" in site.extraction.refresh(thorough=True)
        assert values(other).keys().isdisjoint(["job-0-20", "job-0-21"])
        field = site.extraction.field("salary")
        field.unmark([field.text(id).document for id in ("job-0-20", "job-0-21")])
        field.learn()
        assert values(other) == SALARIES


def test_a_mark_follows_an_edit_until_its_value_goes(site):
    record = {"id": "new", "text": "Salary: $999,000 and $1,234 more"}
    site.put_documents(record)
    mark(site, "new", "$1,234")
    site.put_documents(record | {"title": "Edited"})
    assert values(site)["new"] == 1234
    first = FieldReview(site.extraction.field("salary")).worth_marking()[0]
    assert (first.document, first.note) == ("documents:new", "Changed since you marked it")
    site.put_documents(NEW)
    assert values(site)["new"] == 999_000


def test_marks_survive_indexing_renaming_and_a_backup(site, tmp_path):
    mark(site, "job-0-20")
    expected = {id: it for id, it in SALARIES.items() if id != "job-0-20"}
    site.index.remove("documents")
    site.after_indexing()
    site.put_documents(RECORDS)
    assert values(site) == expected
    with site.index.writer("documents") as writer:
        writer.remove("job-0-20")
        writer.add(Document(**RECORDS[20] | {"id": "renamed"}))
    site.after_indexing()
    back_up(site, tmp_path / "backup")
    restore(tmp_path / "backup", tmp_path / "restored")
    with Site.open(tmp_path / "restored") as restored:
        assert values(restored) == expected
        assert len(restored.extraction.field("salary").marks()) == 13


@pytest.mark.parametrize("way", ["push", "sync"])
def test_marks_and_values_go_with_their_document(site, way):
    site.put_documents(NEW)
    mark(site, "new", "$999,000")
    if way == "push":
        site.delete_documents("new")
    else:
        with site.index.writer("documents") as writer:
            writer.remove("new")
        site.after_indexing()
    assert len(site.extraction.field("salary").marks()) == 12
    site.close()
    assert not any(b"Zzyzx" in file.read_bytes() for file in site.folder.glob("striver.db*"))


def test_a_damaged_model_stops_neither_search_nor_push(site):
    with site.extraction.field("salary").store.write("salary") as tables:
        tables.update(model=tables.model()[:-40])
    assert "model is damaged" in site.put_documents(NEW).notes[0]
    assert values(site) == SALARIES
    assert [it.source for it in check_site(site) if it.status != "ok"] == ["extracted field salary"]
    site.extraction.refresh(thorough=True)
    assert values(site) == SALARIES | {"new": 999_000}


def test_changed_settings_are_taken_up_and_a_bad_pattern_loses_nothing(site):
    with Site(site.folder, parse_settings("[extract.place]\npattern = '('", "")) as changed:
        with pytest.raises(StriverError, match="not a regular expression"):
            changed.after_indexing()
        assert len(values(changed, "place")) == 10
    assert (values(site), len(site.extraction.field("salary").marks())) == ({}, 12)
    with Site(site.folder, parse_settings("[extract.place]\npattern = 'Where: .'", "")) as changed:
        changed.after_indexing()
        assert values(changed, "place").keys() == {it["id"] for it in RECORDS[3::4]}


def test_it_works_on_postgresql(postgres, tmp_path):
    with taught(tmp_path, f'database = "{postgres.new_database()}"\n{SETTINGS}') as site:
        site.put_documents(NEW)
        site.delete_documents("job-0-3")
        assert values(site) == SALARIES | {"new": 999_000}
        assert FieldReview(site.extraction.field("salary")).to_json()["marked"] == 11
