import pytest

from striver.text.analysis import Analyzer
from striver.text.query_keys import query_key
from striver.text.syntax import parse


def key(text, language="english"):
    return query_key(parse(text), Analyzer(language))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("sign in", "sign up"),
        ("str to int", "int to str"),
        ("not null", "null"),
        ("IF NOT EXISTS", "if exists"),
        ("3.1", "1.3"),
        ("1.1.0", "1.0"),
        ('vpn -"windows 10"', "vpn windows 10"),
        ('vpn -"windows 10"', "vpn -windows -10"),
        ("vpn NOT windows", "vpn windows"),
        ("vitamin a deficiency", "vitamin deficiency"),
        ("the who", "who"),
        ("git push --force", "git push force"),
        ("python -m venv", "python m venv"),
        ("$PATH", "path"),
        (".net", "net"),
        ("title:vpn", "title vpn"),
        ("config*", "config"),
        ("c++", "c#"),
        ("東京都", "京都"),
    ],
)
def test_different_queries_have_different_keys(one, other):
    assert key(one) != key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Reset  the Passwords?", "reset password"),
        ("café prices", "CAFE price"),
        ('"vpn setup"', "vpn setup"),
        ("+vpn setup", "vpn AND setup"),
        ("-mac vpn -linux", "vpn NOT linux -mac"),
        ("e-mail", "e mail"),
    ],
)
def test_spellings_of_a_query_share_a_key(one, other):
    assert key(one) == key(other)


@pytest.mark.parametrize(
    ("text", "language", "stored"),
    [
        ("The Setups  of VPN", "english", "setup of vpn"),
        ("vpn -Windows e-mail", "english", "vpn e mail !window"),
        ("-title:old* vpn", "english", "vpn !title:old*"),
        ("an die Freude", "german", "an die freud"),
        ("کتاب\u200cها المبنى ٢٥ हिन्दी", "none", "کتاب ها المبنى ٢٥ हिन्दी"),
        ("?!", "english", "?!"),
    ],
)
def test_keys_are_those_that_logs_and_models_have_stored(text, language, stored):
    assert key(text, language) == stored
