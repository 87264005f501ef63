"""Random documents with access lists, written so that hidden ones would show if they could."""

import random
from dataclasses import replace

from striver.core.documents import Document, Link, Passage, TypedField

AUDIENCES = [None, None, None, ("staff",), ("hr",), ("ann",), ("hr", "staff"), ()]
USERS = [(None, []), ("ann", []), ("bob", ["staff"]), ("ann", ["hr", "staff"]), ("eve", ["hr"])]
EVERYDAY = ["office", "budget", "travel", "policy", "report", "meeting", "the", "of"]
# More words start alike than are offered as completions, and many are one slip apart.
ALIKE = [f"comp{vowel}{end}" for vowel in "aiou" for end in ("nt", "rd", "st", "lk", "mb", "x")]
SPELLINGS = [
    "wifi",
    "wi-fi",
    "wi fi",
    "colour",
    "color",
    "auto",
    "autovac",
    "autovacuum",
    "--force",
]
WORDS = [*ALIKE, *SPELLINGS]
SECTION_WORDS = 14


def may_see(document, user, groups):
    return document.access is None or bool({user, *groups} & set(document.access))


def own_word(access):
    """One that only the documents of this audience have."""
    return "open" if access is None else "".join(["zq", *access, "secret"])


def random_documents(seed, count=36):
    """By collection. The last one has only documents that nobody may see."""
    rng = random.Random(seed)
    dialects = {access: rng.sample(WORDS, 12) for access in dict.fromkeys(AUDIENCES)}
    urls = [f"https://example.org/v1/page{number}" for number in range(count)]
    pages = [_page(rng, number, urls, dialects) for number in range(count)]
    for page in rng.sample([page for page in pages if page.url], 6):
        newer = {"id": f"{page.id}-v2", "url": page.url.replace("/v1/", "/v2/")}
        pages.append(replace(page, **newer, access=rng.choice(AUDIENCES)))
    rng.shuffle(pages)
    vault = Document("vault", "Budget", "budget " + " ".join(ALIKE * 9), access=())
    return {"wiki": pages[:30], "files": pages[30:], "vault": [vault]}


def _page(rng, number, urls, dialects):
    access = rng.choice(AUDIENCES)
    own = own_word(access)
    words = [*EVERYDAY, *dialects[access], own, f"only{chr(97 + number % 26)}word"]
    weights = [rng.random() ** 3 for _ in words]

    def some(count):
        return " ".join(rng.choices(words, weights, k=count))

    text, passages, links = "", [], []
    for section in range(3):
        heading, start = some(2), len(text)
        links.append(Link(rng.choice(urls), some(2)))
        text += f"{heading}\n{some(SECTION_WORDS)} {links[-1].text}\n"
        passages.append(Passage(start, len(text), f"s{section}", heading=heading))
    fields = (
        TypedField("author", "keyword", (rng.choice(["knuth", "hopper", own]),)),
        TypedField("year", "number", (rng.randrange(2010, 2020),)),
        TypedField(f"{own}_level", "number", (rng.randrange(3),)),
    )
    return Document(
        f"doc{number}",
        some(3),
        text,
        urls[number] if number % 4 else None,
        headings=tuple(each.heading for each in passages),
        categories=rng.choice([(), ("news",), ("guides",), (own,)]),
        links=tuple(links),
        date=f"20{rng.randrange(10, 27)}-03-01",
        fields=fields,
        passages=tuple(passages),
        access=access,
    )
