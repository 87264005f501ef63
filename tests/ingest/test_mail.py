"""E-mail and mailboxes."""

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from striver.core.errors import StriverError
from tests.ingest.samples import email, fields, mailbox, outline, read, sample

ENCODED = b"""From: =?iso-8859-1?Q?K=FCche=2C_Nord?= <kitchen@example.org>
To: staff@example.org
Bcc: secret@example.org
Subject: =?utf-8?B?TWVuw7w=?= for
 Monday
Date: Mon, 25 Mar 2024 23:30:00 -0800 (PST)
Content-Type: text/html; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

<html><head><title>x</title></head><body><h1>Soup</h1><footer>Cr=E8me for 3 =80, and dump=
lings</footer></body></html>
"""


@pytest.mark.parametrize(
    "content",
    [
        ENCODED,
        ENCODED.replace(b"able\n", b"able \n"),
        b"\xef\xbb\xbf" + ENCODED.replace(b"\n", b"\r\n"),
    ],
)
def test_encoded_headers_and_html(content):
    page = read("a.eml", content)
    assert (page.title, page.date) == ("Menü for Monday", "2024-03-25")
    assert page.text == "Soup\nCrème for 3 €, and dumplings"
    assert fields(page) == {"author": ("Küche, Nord",)}
    assert page.metadata["to"] == ("staff@example.org",) and "secret" not in repr(page)


def test_mail_that_breaks_the_rules():
    headers = "From: Küche <@>\nSubject: Menü\nDate: soon\nContent-Type: text/plain; charset="
    for charset in ("us-ascii", "x-unknown"):
        page = read("a.eml", f"{headers}{charset}\n\nGrüße aus der Küche")
        assert (page.title, page.text, page.date) == ("Menü", "Grüße aus der Küche", None)
        assert fields(page) == {"author": ("Küche",)}


@pytest.mark.parametrize(("html", "text"), [("<p>Rich soup", "Rich soup"), ("<p>", "Soup today.")])
def test_one_of_the_alternatives_is_read(html, text):
    message = email()
    message.add_alternative(html, subtype="html")
    assert read("a.eml", bytes(message)).text == text


def test_attachments_stand_under_their_names():
    inner = email("Menu", "Stew.", [("list.txt", b"Beans")], Bcc="secret@example.org")
    attached = [("Übersicht.XLSX", sample("budget.xlsx")), ("", inner), ("a.zip", b"PK")]
    attached += [("bad.pptx", b"no"), ("old.rtf", sample("policy.rtf"))]
    page = read("a.eml", bytes(email(attached=attached)))
    assert [it[:-2] for it in outline(page)] == [
        *[("",), ("Übersicht.XLSX",), ("Übersicht.XLSX", "Trips"), ("Übersicht.XLSX", "Rates")],
        *[("Menu",), ("Menu", "list.txt"), ("a.zip",), ("bad.pptx",), ("old.rtf",)],
    ]
    assert [it[-1] for it in outline(page)[4:6]] == ["Menu\nStew.", "list.txt\nBeans"]
    assert page.unread == (".zip", ".rtf") and "secret" not in repr(page)
    assert [it[:17] for it in page.omissions] == ["bad.pptx: damaged"]


def test_messages_within_messages_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr("striver.ingest.limits.MAX_ATTACHMENTS", 3)
    message = email()
    for _ in range(3):
        message = email(attached=[("inner.eml", bytes(message))])
    assert read("a.eml", bytes(message)).text.count("Soup") == 4
    with pytest.raises(StriverError, match="limit of 3 attachments"):
        read("a.eml", bytes(email(attached=[("", message)])))


def test_encrypted_mail_says_so():
    page = read("a.eml", "Subject: Pay\nContent-Type: application/pkcs7-mime\n\nAAAA")
    assert (page.title, page.text) == ("Pay", "") and "encrypted" in page.omissions[0]


PIECES = ["From: ", "Subject: ", "Date: ", "Content-Type: ", "multipart/mixed; boundary=b", "--b"]
PIECES += ["multipart/alternative; boundary=b", "message/rfc822", "text/html", "; name*=", "=?a?Q?"]
PIECES += ["; charset=", "Content-Transfer-Encoding: base64", "hex", "?=", *"\n\n\n\n\"<>é'\0"]


@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_mail_gives_a_page_or_a_message(pieces):
    try:
        page = read("a.eml", "From: a\nContent-Type: " + "".join(pieces))
    except StriverError as error:
        assert str(error).startswith("a.eml: ")
    else:
        assert all(0 <= it.start <= it.end <= len(page.text) for it in page.passages)


class TestMailboxes:
    @pytest.fixture
    def index(self, collection, tmp_path):
        def index(*messages, pack=bytes):
            (tmp_path / "mail").mkdir(exist_ok=True)
            (tmp_path / "mail/list.mbox").write_bytes(pack(mailbox(*messages)))
            summary = collection.index(tmp_path / "mail", formats=["mail"], base_url="/mail/")
            return summary, {it.title: it for it in collection.documents.values()}

        return index

    def test_a_message_keeps_its_id_while_others_come_and_go(self, index):
        soup, stew = email("Soup", Message_ID="<1@example.org>"), email("Stew")
        _, before = index(email("Tea"), soup, stew)
        stew["Status"] = "RO"
        summary, after = index(stew, email("Cake"), soup, pack=gzip.compress)
        assert (sorted(after), summary.removed) == (["Cake", "Soup", "Stew"], 1)
        assert [after[it].id for it in ("Soup", "Stew")] == [
            before[it].id for it in ("Soup", "Stew")
        ]
        assert all(it.id.startswith("mail/list.mbox#") and not it.url for it in after.values())

    def test_a_copy_counts_once_and_a_reused_id_loses_nothing(self, index):
        soup, stew = (email(it, Message_ID="<1@example.org>") for it in ("Soup", "Stew"))
        summary, found = index(soup, soup, stew)
        assert (summary.indexed, sorted(found)) == (2, ["Soup", "Stew"])

    def test_deleted_mail_stays_out(self, index):
        gone = [
            email(X_Mozilla_Status="0009"),
            email(X_Status="D"),
            email(X_Gmail_Labels="A,Trash"),
        ]
        assert list(index(*gone, email("Kept", X_Mozilla_Status="0001"))[1]) == ["Kept"]

    def test_a_sentence_may_start_with_from(self, index):
        _, found = index(email(text="Hello\n\nFrom now on, soup.\n>From noon."))
        assert found["Lunch"].text == "Hello\n\nFrom now on, soup.\nFrom noon."

    def test_a_bad_message_costs_no_other(self, index):
        summary, found = index(b"no headers\n", email())
        assert list(found) == ["Lunch"]
        assert "list.mbox: message 1: not an e-mail" in summary.skipped[0]
