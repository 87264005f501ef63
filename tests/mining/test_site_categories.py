from dataclasses import replace

import pytest

from striver.core.documents import Document
from tests.support import add_documents, make_site

WORDS = {"network": "vpn router", "finance": "budget invoice", "legal": "contract clause"}


def labelled(category, count):
    return [
        Document(f"{category}{n}", text=f"{WORDS[category]} note{n}", categories=(category,))
        for n in range(count)
    ]


@pytest.fixture
def site(tmp_path):
    documents = labelled("network", 90) + labelled("finance", 90)
    with make_site(tmp_path / "site", documents=documents) as site:
        assert site.categories.categoriser() is None
        assert site.categories.refresh(thorough=False)
        yield site


def test_most_small_changes_wait_for_a_thorough_refresh(site):
    trained = []
    for document in labelled("network", 100)[90:]:
        add_documents(site, [document])
        trained.append(bool(site.categories.refresh(thorough=False)))
    assert sum(trained) <= 2
    add_documents(site, [Document("plain", text="no label")])
    assert not site.categories.refresh(thorough=False)
    assert site.categories.refresh()
    assert site.categories.categoriser().examples == 190
    assert not site.categories.refresh()


def test_a_new_label_a_correction_and_new_texts_do_not_wait(site):
    add_documents(site, labelled("legal", 3))
    assert site.categories.refresh(thorough=False)
    assert "legal" in site.categories.categoriser().categories
    with site.store.change() as state:
        state.curation.correct(site.index.reader().key_of("network0"), ["legal"])
    assert site.categories.refresh(thorough=False)
    add_documents(site, [replace(it, text="cable switch") for it in labelled("network", 90)])
    assert site.categories.refresh(thorough=False)


@pytest.mark.parametrize("damage", [b"", b"PK torn"])
def test_a_damaged_categoriser_is_trained_again(site, damage):
    with site.store.change() as state:
        state.curation.set_artefact("categoriser", damage)
    assert "Trained the categoriser anew." in site.retrain()
    assert site.categories.categoriser().categories == ("finance", "network")
