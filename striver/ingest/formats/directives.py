"""What a page asks of crawlers, in its meta tags or its headers."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from striver.ingest.formats.dates import iso_date_or_none

_AGENT = "striver"
_LIMIT = re.compile(r"max-[\w-]+\s*:\s*[\w-]*")
# A date has commas of its own: after a weekday, and before a year.
_DATE_COMMA = re.compile(r",(?=\s*\d+[\s,-]|\s*\d+$)")
_ADDRESSEE = re.compile(r"([^:]*):(?!\d)")
# The HTML standard's "shared declarative refresh steps".
_REFRESH = re.compile(
    r"\s*(\d+|(?=\.))[\d.]*+(?:$|(?=[;,\s])\s*[;,]?\s*(?:url\s*=\s*)?(.*))",
    re.ASCII | re.IGNORECASE | re.DOTALL,
)
_REDIRECT_SECONDS = 5


class Refresh(NamedTuple):
    """Where a browser goes next, if anywhere, and whether so soon that the page only redirects."""

    address: str = ""
    redirects: bool = False


def robot_rules(tags: Iterable[str]) -> set[str]:
    """Which of `noindex`, `nofollow`, `noimageindex` and `expires` these tags set for Striver.

    `expires` says that `unavailable_after` will turn into `noindex` one day.
    """
    rules: set[str] = set()
    for tag in tags:
        addressed = True  # An agent's name reaches to the next one, or to the end of the tag.
        for clause in _DATE_COMMA.sub(" ", _LIMIT.sub("", tag.lower())).split(","):
            words, expires, moment = clause.partition("unavailable_after")
            if addressee := _ADDRESSEE.match(words):
                addressed = addressee[1].strip() == _AGENT
            if addressed:
                rules.update(re.findall(r"[\w-]+", f"{words} {moment}"))
                if expires:
                    rules.add("noindex" if _has_passed(moment.strip(": ")) else "expires")
    if "none" in rules:
        rules |= {"noindex", "nofollow"}
    return rules & {"noindex", "nofollow", "noimageindex", "expires"}


def first_refresh(values: Iterable[str]) -> Refresh:
    """What the first valid `Refresh` header or meta tag says."""
    for found in filter(None, map(_REFRESH.match, values)):
        address = found[2] or ""
        if address.startswith(("'", '"')):
            address = address[1:].partition(address[0])[0]
        address = address.partition("#")[0].strip()
        return Refresh(address, bool(address) and float(found[1] or 0) <= _REDIRECT_SECONDS)
    return Refresh()


def _has_passed(moment: str) -> bool:
    """To the second for HTTP's own dates, else to the day. What is no date never passes."""
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(moment).timestamp() < time.time()
    day = iso_date_or_none(moment.upper())
    return day is not None and day < time.strftime("%Y-%m-%d", time.gmtime())[: len(day)]
