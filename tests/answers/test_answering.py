"""Answers on a site: by Python, the page, the API, the command and the agents' tool."""

import json

import numpy as np
import pytest

from striver import Site
from striver.agents.tools import TOOLS, SiteTools
from striver.core.documents import Document
from striver.indexing.embedding import Encoder
from striver.serving.answers.answerer import Answerer
from tests.answers.conftest import manual
from tests.support import add_documents, make_site

TIMEOUT = "What is the default value of idle_timeout?"
FOUNDED = "When was the library founded?"
BONUS = "When was the director's bonus approved?"


@pytest.mark.parametrize(
    ("question", "marked", "link"),
    [
        (TIMEOUT, "15 minutes", "https://example.org/settings#idle_timeout"),
        ("what is the default max_tunnels", "4", "https://example.org/settings#max_tunnels"),
        (FOUNDED, "1887", None),
    ],
)
def test_it_quotes_marks_and_links(site, question, marked, link):
    answer = site.answer(question)
    assert (answer.text[slice(*answer.mark)], answer.link) == (marked, link)
    assert answer.text in site.index.reader().document(answer.key).text


@pytest.mark.parametrize(
    "text",
    [
        "library founded",
        "When was the museum founded?",
        "How much does the canteen's soup cost?",
        "What is the default wifi_channel?",
        "Where is the library?",
        "When was the library closed?",
        "Who founded the canteen?",
        "",
        "is it?",
    ],
)
def test_it_stays_away(site, text):
    assert site.answer(text) is None


@pytest.mark.parametrize(
    ("question", "marked"),
    [
        ("Who first climbed Mount Everest?", "Edmund Hillary"),
        ("How often do permits expire?", "90 days"),
        ("Where is the shop?", "The shop is behind the second hut."),
    ],
)
def test_the_sentence_with_the_whole_question_wins(site, question, marked):
    text = (
        "Mount Everest is the highest mountain on Earth. It was first climbed by Edmund Hillary.\n"
        "Permits are issued in spring. They expire every 90 days.\n"
        "The shop is behind the second hut."
    )
    add_documents(site, [Document("everest", "Mount Everest", text)])
    site.index.refresh()
    answer = site.answer(question)
    assert answer.text[slice(*answer.mark)] == marked


def test_a_semantic_site_embeds_only_what_may_win(tmp_path, monkeypatch):
    pytest.importorskip("huggingface_hub")
    with make_site(tmp_path / "site", "semantic = true", manual()) as site:
        site.answer(TIMEOUT)
        read, encode = [], Encoder.__call__
        monkeypatch.setattr(
            Encoder, "__call__", lambda *given: read.append(given[1]) or encode(*given)
        )
        question = "In which year was the library founded?"
        assert "1887" in site.answer(question).text
        assert [len(read), read[0]] == [2, question]
        assert site.answer(hopeless := "Who won the company's chess tournament?") is None
        assert read[2:] == [hopeless]


def test_a_line_that_only_repeats_the_question_is_no_answer(site):
    title = "Why the gateway is coded in Ada"
    add_documents(site, [Document("why", title, f"{title}\nTable of contents")])
    site.index.refresh()
    assert site.answer("Why is the gateway coded in Ada?") is None


def test_access_lists_filters_operators_and_blocks_hold(site):
    assert site.answer(BONUS) is None
    assert "2019" in site.answer(BONUS, groups=["board"]).text
    assert site.answer(TIMEOUT, filters="category:settings")
    assert site.answer(TIMEOUT, filters="category:faq") is None
    assert site.answer(f"{TIMEOUT} category:faq") is None
    assert site.answer(f"{FOUNDED} -weavers") is None
    site.overrides.set(TIMEOUT, "https://example.org/settings", None)
    assert site.answer(TIMEOUT) is None
    assert site.answer("What is the default value of max_tunnels?")


def test_the_answer_is_found_deep_in_a_long_text(site):
    filler = "Über nothing much is said in this sentence. " * 3000
    fact = "The ferry carries 240 passengers on each crossing."
    add_documents(site, [Document("long", "Log", f"{filler}{fact} {filler}", "https://a.org/l")])
    site.index.refresh()
    answer = site.answer("How many passengers does the ferry carry?")
    assert answer.text[slice(*answer.mark)] == "240"
    assert answer.link.startswith("https://a.org/l#:~:text=The%20ferry")


@pytest.mark.parametrize(
    ("language", "fact", "other", "question"),
    [
        (
            "german",
            "Die Bibliothek wurde 1887 gegründet.",
            "Das Dach ist undicht.",
            "Wann wurde die Bibliothek gegründet?",
        ),
        ("none", "市立图书馆每天早上九点开门。", "食堂供应汤和米饭。", "市立图书馆每天几点开门？"),
    ],
)
def test_other_languages(tmp_path, language, fact, other, question):
    documents = [Document(f"{at}", text=text) for at, text in enumerate([fact, *[other] * 20])]
    with make_site(tmp_path, f'language = "{language}"', documents) as site:
        assert site.answer(question).text == fact


def test_code_and_steps_keep_their_form_and_stay_text(browser, box):
    code = box(browser(), "How do I restart the gateway?")
    assert code.css_first("pre").text() == "for unit in a b:\n    restart <unit>"
    steps = box(browser(), "How do I renew a certificate?").css("ol li")
    assert [each.text() for each in steps] == ["Revoke the old one.", "Request a new one."]


def test_the_results_are_sent_before_work_on_the_answer_starts(browser, monkeypatch):
    started, real = [], Answerer.answer
    monkeypatch.setattr(Answerer, "answer", lambda *it: started.append(1) or real(*it))
    parts = iter(browser().get("/search", query_string={"q": TIMEOUT}).response)
    assert b'id="result-1"' in next(parts)
    assert not started
    assert b"<mark>15 minutes</mark>" in b"".join(parts)


def test_a_failure_leaves_the_page_whole(browser, monkeypatch):
    monkeypatch.setattr(Answerer, "answer", lambda *_: 1 / 0)
    page = browser().get("/search", query_string={"q": TIMEOUT}).text
    assert 'id="result-1"' in page
    assert page.rstrip().endswith("</html>")


def test_only_a_first_page_in_its_own_order_has_a_box(browser, box):
    assert box(browser(), TIMEOUT)
    for parameters in ({"page": 2}, {"sort": "title"}, {"filter": "category:faq"}):
        assert not box(browser(), TIMEOUT, **parameters)


def test_the_api_the_command_and_the_tool_agree(site, browser, striver):
    for question in (TIMEOUT, "soup"):
        body = browser().get("/api/answer", query_string={"q": question, "log": "false"}).json
        assert json.loads(striver("answer", question, "--json").stdout) == body
    assert body == {"answer": None}
    tool = TOOLS["answer"]
    facts, text = tool.run(SiteTools(site, tuple), tool.arguments(question=TIMEOUT))
    assert (facts["link"], text) == (site.answer(TIMEOUT).link, site.answer(TIMEOUT).text)
    assert "No sure" in tool.run(SiteTools(site, tuple), tool.arguments(question=BONUS))[0]
    assert "  2. Request a new one." in striver("answer", "How do I renew a certificate?").stdout


def test_it_can_be_turned_off(site):
    (site.folder / "striver.toml").write_text("answers = false")
    with Site.open(site.folder) as off:
        assert off.answer(TIMEOUT) is None


def test_candidates_are_scored_without_a_site(striver, write, tmp_path):
    texts = ["the mill is old", "the mill closed in 1931 .", "cats purr ."]
    lines = [
        {"question": "when did the mill close", "candidates": [{"text": it} for it in texts]},
        {"question": "?", "candidates": [{"text": ""}]},
        {"question": "Why?", "candidates": []},
    ]
    file = write("q.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, lines)))
    striver("answer", "--candidates", file, "--scores", tmp_path / "s")
    first, *others = map(json.loads, (tmp_path / "s").read_text().splitlines())
    assert (np.argsort(first).tolist(), others) == ([2, 0, 1], [[0], []])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no questions"),
        ("\n{", "line 2: it is not JSON"),
        ('{"question": "a", "candidates": [{"txt": "b"}]}', 'line 1: write {"question"'),
    ],
)
def test_a_bad_line_is_named(striver, write, tmp_path, content, message):
    options = "--candidates", write("q.jsonl", content), "--scores", tmp_path / "s"
    assert message in striver("answer", *options, succeeds=False).stderr
    assert not (tmp_path / "s").exists()


def test_options_of_files_and_of_sites_do_not_mix(striver):
    assert "either a question" in striver("answer", "Why?", "--semantic", succeeds=False).stderr


@pytest.mark.parametrize(("options", "least"), [((), 0.77), (("--semantic",), 0.82)])
def test_trecqa(striver, public_data, tmp_path, options, least):
    from benchmarks.answer_data import read_lines

    rows = read_lines("questions/trecqa/dev.jsonl.gz")[:: 1 + 5 * len(options)]
    (file := tmp_path / "q").write_text("\n".join(map(json.dumps, rows)))
    striver("answer", "--candidates", file, "--scores", tmp_path / "s", *options)
    precisions = []
    for row, line in zip(rows, (tmp_path / "s").read_text().splitlines(), strict=True):
        order = np.argsort(-np.array(json.loads(line)), kind="stable")
        ranks = np.flatnonzero([row["candidates"][at]["correct"] for at in order]) + 1
        precisions.append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
    assert np.mean(precisions) >= least
