"""Votes and clicks on the box: what is logged, what it teaches, and what the operator sees."""

import json
import random
import time

import numpy as np
import pytest

from striver.core.documents import Document
from striver.core.networks import network_label
from striver.mining.answers import votes
from striver.mining.answers.votes import AnswerFeedback, AnswerVote
from striver.reporting.failed_searches import work_list
from striver.reporting.unanswered import answer_use
from striver.store.erasing import erase_before
from striver.store.interactions import Interaction
from tests.support import add_documents

FOUNDED = "When was the library founded?"
MUSEUM = "When was the museum founded?"


def vote(client, question, helpful):
    ticket = client.get("/api/answer", query_string={"q": question}).json["answer"]["ticket"]
    sent = client.post("/api/answer/vote", json={"ticket": ticket, "helpful": helpful})
    assert sent.json == {"stored": True}


def test_the_form_and_the_link_are_logged_apart_from_the_rankers_clicks(site, browser, box):
    client = browser()
    shown = box(client, FOUNDED)
    assert "/document?key=" in client.get(shown.css_first("a").attrs["href"]).location
    fields = {each.attrs["name"]: each.attrs["value"] for each in shown.css("input")}
    page = client.post("/answer/vote", data=fields | {"helpful": "true"}, follow_redirects=True)
    assert "Thank you." in page.text
    use = answer_use(site)
    assert (use.answered, use.opened, use.helpful, use.questions) == (1, 1, 1, [])
    assert site.store.log.has("real") and not site.store.log.has("real", clicked=True)
    assert work_list(site).failing == []


@pytest.mark.parametrize("body", [{"ticket": "x.y.z", "helpful": True}, {"ticket": "x"}, []])
def test_a_bad_vote_is_refused(browser, body):
    assert "ticket" in browser().post("/api/answer/vote", json=body).json["error"]


def test_several_networks_withdraw_an_answer_and_one_cannot(site, browser):
    for _ in range(12):
        vote(browser(1), FOUNDED, False)
    vote(browser(2), FOUNDED, False)
    site.retrain()
    assert site.answer(FOUNDED)
    vote(browser(3), FOUNDED.lower(), False)
    assert "Withdrew 1 answer that did not help visitors." in site.retrain()
    assert site.answer(FOUNDED) is None
    erase_before(site.store.database, time.time() + 1)
    assert site.answer(FOUNDED)


def test_a_network_has_one_vote_on_an_answer_and_few_in_all():
    flood = [AnswerFeedback(f"{at % 50}", votes.UNHELPFUL, f"v{at}", "1:a") for at in range(500)]
    changed = [
        AnswerFeedback("0", it, "w", "1:b") for it in (votes.UNHELPFUL, votes.HELPFUL, votes.OPENED)
    ]
    *capped, last = votes.within_caps(votes.network_votes(flood + changed))
    assert sum(each.weight for each in capped) == pytest.approx(votes.VOTES_A_NETWORK)
    assert last == AnswerVote("0", "1:b", True, 1)


def test_one_network_is_not_three_by_waiting():
    assert not votes.withdrawn_answers(AnswerVote("a", f"{at}:x", False, 1) for at in range(6))


@pytest.fixture
def asked(site):
    """Questions with their answers. Half of those are from release notes."""
    rng = random.Random(0)
    names = ["".join(rng.choices("bdfgklmnprt", k=7)) for _ in range(40)]
    add_documents(
        site,
        [
            Document(
                name,
                "Release notes" if at % 2 else "Guide",
                f"The {name} cache holds {at + 2} pages for each open file.",
            )
            for at, name in enumerate(names)
        ],
    )
    site.index.refresh()
    questions = [f"How many pages does the {name} cache hold?" for name in names]
    return {each: site.answer(each) for each in questions}


def cast(site, asked, helped, network):
    """Two simulated votes on each answer but the last two."""
    events, now = [], time.time()
    for at, (question, answer) in enumerate(list(asked.items())[:-2] * 2):
        kind = votes.HELPFUL if helped(answer) else votes.UNHELPFUL
        label, detail = network_label(now, network(at)), {"answer": answer.fingerprint}
        events.append(Interaction(kind, now, f"v{at}", label, question, answer.key, detail))
    site.store.interactions.add(*events)
    return site.answerer.refresh(thorough=True)


def test_votes_teach_what_helps_for_questions_that_nobody_voted_on(site, asked):
    note = cast(site, asked, lambda answer: answer.title == "Guide", str)
    assert note.startswith("Retrained the answers")
    guide, notes = map(site.answer, list(asked)[-2:])
    assert guide and not notes
    assert site.answerer.refresh(thorough=True) is None


@pytest.mark.parametrize(
    ("helped", "network"),
    [
        (lambda _: False, lambda at: "one"),
        (lambda _: False, lambda at: str(at) if at < 3 else "one"),
        (lambda _: True, str),
        (lambda answer: int(answer.fingerprint, 16) % 20 > 0, str),
    ],
    ids=["one network", "few networks", "praise alone", "votes without a pattern"],
)
def test_these_change_no_weight(site, asked, helped, network):
    assert cast(site, asked, helped, network) is None
    after = [site.answer(each).confidence for each in asked]
    assert np.array_equal(after, [each.confidence for each in asked.values()])


def test_the_operator_sees_what_went_unanswered(site, browser, box, striver):
    for network in (1, 2):
        assert not box(browser(network), MUSEUM)
    vote(browser(), FOUNDED, False)
    robot = browser()
    robot.environ_base["HTTP_USER_AGENT"] = "Googlebot"
    robot.get("/api/answer?q=Who+is+there?")
    for parameters in ({"q": "soup"}, {"q": "Who is it?", "filter": "category:faq"}):
        browser().get("/api/answer", query_string=parameters)
    rows = json.loads(striver("unanswered", "--json").stdout)["questions"]
    listed = [(it["question"], it["no_answer"], it["unhelpful"]) for it in rows]
    assert listed == [(MUSEUM, 2, 0), (FOUNDED, 0, 1)]

    operator = browser()
    assert operator.get("/operator/failed/unanswered").status_code == 401
    operator.post("/operator/sign-in", data={"secret": site.secrets.operator})
    assert MUSEUM in operator.get("/operator/failed/unanswered").text
    site.fixes.make(site.fixes.propose("ignored", FOUNDED))
    add_documents(site, [Document("museum", text="The museum was founded in 1902 by the town.")])
    site.index.refresh()
    assert box(browser(3), MUSEUM)
    assert answer_use(site).questions == []
