from dataclasses import replace

import pytest

from striver.ranking.model import Model
from striver.retrieval import backends, signals
from striver.retrieval.matches import Scores
from striver.serving.request import SearchRequest, Window
from striver.web.app import create_app
from tests.support import make_site, simulate


@pytest.fixture
def scorings(monkeypatch):
    """The models that have scored a list of candidates, once for each time."""
    models, score = [], Model.base_scores
    monkeypatch.setattr(Model, "base_scores", lambda m, *a: models.append(m) or score(m, *a))
    return models


def test_each_model_scores_a_page_once_panels_and_exploration_included(
    handbook_site, striver, scorings
):
    simulate(handbook_site, 150, "perfect")
    striver("train")
    scorings.clear()
    search = handbook_site.searcher.serve(SearchRequest("vpn", "ann", origin="simulated"))
    handbook_site.searcher.topics(search)
    assert [bool(model.memory) for model in scorings] == [True, False]


@pytest.mark.parametrize("by_link", [True, False])
def test_a_later_page_continues_the_stored_list_and_ranks_nothing(handbook_site, scorings, by_link):
    searcher, request = handbook_site.searcher, SearchRequest("office", "ann")
    first = searcher.serve(request)
    scorings.clear()
    link = first.impression.id if by_link else None
    second = searcher.search(replace(request, window=Window(2), impression=link))
    assert ([each.key for each in second], scorings) == (first.keys[10:20], [])
    assert handbook_site.store.log.find(second.impression).seen == 20


def test_a_backend_and_a_signal_are_each_added_by_one_line(tmp_path, monkeypatch):
    def shortest(matches):
        return Scores(matches.docs, 1 / matches.reader.column("length_TEXT")[matches.docs])

    backend = backends.LocalBackend(shortest, "brevity", weight=0.1)
    signal = signals.Signal(lambda e: e.column("length_TITLE"), "words in the title", 0.1)
    monkeypatch.setitem(backends.LOCAL_BACKENDS, "shortest", backend)
    monkeypatch.setitem(signals.SIGNALS, "title_length", signal)
    with make_site(tmp_path, 'backends = ["bm25", "shortest"]') as site:
        assert site.search("vpn", "shortest")[0].id == "vpn-0"
        headers = {"Authorization": f"Bearer {site.secrets.operator}"}
        page = create_app(site).test_client().get("/operator/explain?q=vpn", headers=headers).text
    assert "score in brevity" in page
    assert "words in the title" in page
