import unicodedata

import pytest

from striver.text import normalisation, words
from tests.text.test_word_stream import assert_agrees_with_split

VARIANTS = [
    ("arabic", "المبنى", "المبني"),
    ("arabic", "إدارة", "اداره"),
    ("arabic", "ٱلرَّحْمَٰن", "الرحمن"),
    ("arabic", "کتابخانه", "كتابخانه"),
    ("arabic", "ﺍﻻﺟﺘﻤﺎﻉ", "الاجتماع"),
    ("arabic", "٢٠٢٤", "2024"),
    ("arabic", "۲۰۲۴", "٢٠٢٤"),
    ("arabic", "الاجت\u200fماع", "الاجتماع"),
    ("none", "خانۀ", "خانه"),
    ("none", "خانه\u0654", "خانه"),
    ("none", "مرکزی", "مركزي"),
    ("none", "می\u200cخواهم", "می خواهم"),
    ("none", "می\u200cخواهم", "میخواهم"),
    ("arabic", "کتاب\u200cخانه", "كتابخانه"),
    ("none", "کتاب\u200cها", "کتاب"),
    ("hindi", "हिन्दी", "हिंदी"),
    ("hindi", "सम्बन्ध", "संबंध"),
    ("hindi", "अँगरेज़ी", "अंग्रेजी"),
    ("hindi", "डॉक्टर", "डाक्टर"),
    ("hindi", "शक्\u200dति", "शक्ति"),
    ("hindi", "शक्\u200cति", "शक्ति"),
    ("hindi", "\u0905\u093e\u0948रत", "औरत"),
    ("hindi", "२०२४", "2024"),
    ("none", "അവന്\u200d", "അവൻ"),
    ("none", "হঠাত্\u200d", "হঠাৎ"),
    ("none", "๒๕๖๗", "2567"),
    ("russian", "доро\u0301га", "дорога"),
    ("german", "Auf\u200clage", "Auflagen"),
    ("german", "Straße", "STRASSE"),
    ("english", "inter\u200bnational", "international"),
    ("english", "of\u200dfice\u200e", "offices"),
    ("english", "\u202bof\u00adfice\u202c", "office"),
]


@pytest.mark.parametrize(("language", "one", "other"), VARIANTS)
def test_variants_find_each_other(index, ranked, language, one, other):
    local_index = index(a=one, b=other, c="كلمة शब्द word", options={"language": language})
    assert set(ranked(local_index, one)) == set(ranked(local_index, other)) == {"a", "b"}


@pytest.mark.parametrize(("one", "other"), [("سؤال", "سوال"), ("काम", "कम"), ("й", "и")])
def test_different_letters_stay_apart(one, other):
    assert words.fold(one) != words.fold(other)


def test_a_pieced_vowel_stays_in_its_script():
    for pieces, vowel in normalisation._VOWELS.items():
        assert len(pieces) == 2
        assert len({unicodedata.name(each).split()[0] for each in pieces + vowel}) == 1


def test_every_decimal_digit_folds_to_its_value():
    digits = [each for each in map(chr, range(0x20000)) if each.isdecimal()]
    assert list(map(words.fold, digits)) == [str(int(each)) for each in digits]


def test_cleaning_keeps_what_shapes_the_text():
    text = "می\u200cخواهم \u200f(א) ❤\ufe0f\u200d🔥"
    assert words.clean(text) == text


def test_long_texts_split_alike_at_joiners():
    assert_agrees_with_split([text for _, text, _ in VARIANTS] + ["\u200c \u200da\u200c+ 日\u200d"])
