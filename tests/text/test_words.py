import unicodedata
from collections import Counter

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pydantic import ValidationError

from striver.core.documents import Document
from striver.indexing.options import LANGUAGES, IndexOptions
from striver.retrieval.completion import complete
from striver.retrieval.correction import correct
from striver.text import tokens, words
from striver.text.analysis import TERM_BYTES, Analyzer
from tests.support import matches_of

PAGES = {
    "c": "C is a language. It is small, and it is old.",
    "cpp": "C++ is a language with classes.",
    "csharp": "C# is a language for .NET.",
    "r": "R is a language for statistics.",
    "it": "Ask the IT desk about a laptop, a monitor, a badge or a phone.",
    "pension": "Enrol in the 401(k) plan.",
    "error": "Error 401 means that k is unauthorised.",
    "snake": "Raise max_connections_limit with care.",
    "camel": "Call getUserName or HTTPServer.",
    "rene": "René lives in Łódź, on the Hauptstraße.",
    "japanese": "私は日本語を勉強しています。東京の天気",
    "chinese": "北京是中国的首都，猫很多。",
    "korean": "서울에서 학교를 다닙니다",
    "thai": "ฉันชอบกินข้าวผัด",
    "hindi": "मुझे हिन्दी पसंद है",
    "hyphen": "inter\u00adnational UTF-8 ﬁnance",
}


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("C", "c"),
        ("C++", "cpp"),
        ("c#", "csharp"),
        ("Ｃ＋＋", "cpp"),
        ("R", "r"),
        ("IT", "it"),
        ("it", "it"),
        ("401(k)", "pension"),
        ("401k", "pension"),
        ("max_connections_limit", "snake"),
        ("connections", "snake"),
        ("maxConnections", "snake"),
        ("user", "camel"),
        ("getusername", "camel"),
        ("http", "camel"),
        ("rene", "rene"),
        ("RENÉ", "rene"),
        ("Rene\u0301", "rene"),
        ("lodz", "rene"),
        ("hauptstrasse", "rene"),
        ("日本語", "japanese"),
        ('"日本語"', "japanese"),
        ("東京", "japanese"),
        ("首都", "chinese"),
        ("猫", "chinese"),
        ("학교", "korean"),
        (unicodedata.normalize("NFD", "서울"), "korean"),
        ("ข้าวผัด", "thai"),
        ("हिन्दी", "hindi"),
        ("international", "hyphen"),
        ("utf8", "hyphen"),
        ("finance", "hyphen"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_each_spelling_finds_its_page_first(index, ranked, query, page, form):
    local_index = index(**{id_: unicodedata.normalize(form, text) for id_, text in PAGES.items()})
    assert ranked(local_index, query)[0] == page


def test_a_name_does_not_match_its_scattered_parts(index, ranked):
    local_index = index(a="marker1", b="marker2 is number 1", c="京都", d="東京")
    assert ranked(local_index, "marker1") == ["a"]
    assert ranked(local_index, "marker3") == []
    assert ranked(local_index, "東京") == ["d"]


@pytest.mark.parametrize(
    ("language", "written", "typed"),
    [
        ("german", "Häuser", "haus"),
        ("german", "Müller", "Mueller"),
        ("french", "générales", "generale"),
        ("spanish", "canciones", "canción"),
        ("portuguese", "informações", "informação"),
        ("portuguese", "informação", "informacao"),
        ("russian", "красивый", "красивая"),
        ("russian", "ёлки", "елка"),
        ("greek", "ΑΝΘΡΩΠΟΣ", "άνθρωποι"),
        ("turkish", "İSTANBUL", "istanbul"),
        ("finnish", "metsässä", "metsä"),
        ("arabic", "الْكِتَاب", "كتاب"),
    ],
)
def test_forms_of_a_word_meet_in_its_language(index, ranked, language, written, typed):
    assert ranked(index(a=written, b="other", options={"language": language}), typed) == ["a"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_finds_cjk(language):
    assert Analyzer(language).terms("日本語") == ["日本", "本語", "語"]


def test_terms_drop_stop_words_unless_nothing_is_left():
    terms = Analyzer().terms
    assert terms("The running Cafés") == terms("run cafe") == ["run", "cafe"]
    assert terms("HOW TO RESET THE VPN") == ["reset", "vpn"]
    assert terms("to be") == ["to", "be"]


def test_a_word_does_not_match_the_stop_word_that_it_resembles(index, ranked):
    local_index = index(tins="tin cans", able="you can")
    assert (ranked(local_index, "cans"), set(ranked(local_index, "can"))) == (
        ["tins"],
        {"tins", "able"},
    )
    assert Analyzer("spanish").terms("te doy un té") == ["doy", "te~"]


def test_long_words_stay_distinct(index, ranked):
    stem = "pneumonoultramicroscopicsilicovolcano"
    assert ranked(index(a=f"{stem}x", b=f"{stem}z"), f"{stem}z") == ["b"]


@given(st.lists(st.text() | st.text("aB_1+#( )é\u0301日本ที่𠀀가\0"), max_size=4))
@example(["가가 ㄱㅏㄱㅏ ㄱㅏ 日本日本語 本", "aที่"])  # Letters that fold to a pair, or to its half.
@example(["IT it It The cans Cans CANS 12 a1 aB Ab ABs x", f"{'x' * 33}a {'x' * 33}b"])
def test_bulk_analysis_agrees_with_analysis_word_by_word(texts):
    analyzer, texts = Analyzer(), list(map(words.clean, texts))
    found = tokens.tokenise(texts, analyzer)
    stream = enumerate(words.split("\0".join(["", *texts, ""]))[1])
    analysed = {place: analyzer.analyse(word) for place, word in stream if word != "\0"}
    expected = [(at, term) for at, word in analysed.items() for term in word.terms + word.parts]
    names = [term.decode() for term in found.terms[found.term_ids]]
    assert sorted(zip(found.positions.tolist(), names, strict=True)) == sorted(expected)
    assert found.terms.tolist() == sorted({term.encode() for _, term in expected})
    assert all(0 < len(term.encode()) <= TERM_BYTES for _, term in expected)
    spellings = Counter(word.folded.encode() for word in analysed.values())
    assert list(zip(found.spellings.tolist(), found.spelling_counts, strict=True)) == [
        (spelling[:TERM_BYTES], spellings[spelling]) for spelling in sorted(spellings)
    ]
    for spelling, term in zip(found.spellings, found.terms[found.spelling_terms], strict=True):
        if words.is_unspaced(spelling.decode(errors="ignore")) and len(spelling) <= 6:
            assert term == spelling
    data = found.utf8.tobytes()
    written = [
        data[a : a + n].decode()
        for a, n in zip(found.offsets.tolist(), found.widths.tolist(), strict=True)
    ]
    assert written == words.split("\0".join(["", *texts, ""]))[0][1::2]


def test_options_name_the_fix():
    with pytest.raises(ValidationError, match=r"klingon.*english.*german"):
        IndexOptions(language="klingon")
    with pytest.raises(ValidationError, match="groups of two or more"):
        IndexOptions(synonyms=["vpn", "tunnel"])


def test_synonyms_work_both_ways_and_as_phrases(index, ranked):
    local_index = index(
        short="the VPN",
        long="a virtual private network",
        apart="a private room, a virtual pet and a network",
        notebook="notebooks",
        options={"synonyms": [["vpn", "virtual private network"], ["laptop", "notebook"]]},
    )
    assert set(ranked(local_index, "vpn")) == {"short", "long"}
    assert "short" in ranked(local_index, "virtual private networks")
    assert ranked(local_index, "laptops") == ["notebook"]


@pytest.mark.parametrize(
    ("typed", "suggested"),
    [
        ("pasword reset", "password reset"),
        ("passwrod", "password"),
        ('title:"cofniguraton" -pasword', 'title:"configuration" -password'),
        ("cst", "cat"),
        ("passwords", None),
        ("passw*", None),
        ("zzzzzz", None),
        ("passwor\u0334d", None),
        ("obsolet3", None),
        ("removedd", None),
    ],
)
def test_did_you_mean_offers_the_nearest_live_word(index, typed, suggested):
    local_index = index(a="password reset configuration", b="cat cat cut", c="removed")
    with local_index.writer("docs") as writer:
        writer.remove("c")
    assert correct(matches_of(local_index.reader(), typed)).likely == suggested


def test_titles_complete_what_is_typed(index):
    titles = ["Fix the VPN", "VPN setup on Linux", "VPN setup on Linux", "Vacation", "Café menu"]
    reader = index(*(Document(str(n), title) for n, title in enumerate(titles))).reader()
    assert complete(reader, "vp") == ["VPN setup on Linux", "Fix the VPN"]
    assert complete(reader, "vpn se") == ["VPN setup on Linux"]
    assert complete(reader, "cafe") == ["Café menu"]
    assert len(complete(reader, "v", 2)) == 2
    assert complete(reader, "vp ") == complete(reader, "") == complete(reader, "\0*") == []


@pytest.mark.parametrize("language", ["english", "turkish", "none"])
def test_plain_words_get_their_own_terms_in_bulk(language):
    analyzer, plain = Analyzer(language), ["cans", "running", "kitabi", "1913", "leri"]
    expected = [analyzer.analyse(word).terms[0] for word in plain]
    assert analyzer.plain_terms(plain, cached=False) == expected
    assert analyzer.plain_terms(plain, cached=True) == expected
