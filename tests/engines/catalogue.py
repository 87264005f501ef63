"""A seeded catalogue, and random searches of it whose answers plain Python works out."""

import random
from collections import Counter

from striver.core.errors import StriverError
from striver.serving.request import SearchRequest, Window

WORDS = ["apple", "river", "stone", "cloud"]
AUTHORS = ["Donald Knuth", "Ada Lovelace", "Édouard Lucas", "Grace Hopper", "Grace Murray"]
# Text that means something in one of the engines' languages.
TAGS = [
    "c++",
    "a/b",
    'say "hi"',
    "*",
    "x:y (z)",
    "${rows}",
    "{!lucene}*:*",
    ".*",
    "or",
    "a\\",
    "<1-2>",
]
GROUPS = ["staff", "staff-pay", "Staff", "domain users", '*" OR "staff']
FIELDS = ("author", "year", "price", "tags", "date", "category")


def records(count=90, restricted=True):
    rng, made = random.Random(0), []
    for number in range(count):
        record = {
            "author": rng.choice(AUTHORS),
            "year": rng.randint(-2, 6),
            "price": rng.randint(0, 9) + 0.25,
            "tags": rng.sample(TAGS, rng.randint(1, 3)),
            "date": f"{rng.randint(1968, 1972)}-{rng.choice(['01-01', '02-28', '12-31'])}",
            "categories": rng.sample(["news", "old news", "howto"], rng.randint(1, 2)),
        }
        record = {name: it for name, it in record.items() if not number or rng.random() < 0.8}
        if restricted and rng.random() < 0.5:
            record["access"] = rng.sample(GROUPS, rng.randint(1, 2))
        text = " ".join(rng.sample(WORDS, 2))
        made.append({"id": f"d{number}", "title": f"Book {number:02}", "text": text} | record)
    return made


def values(record, field):
    found = record.get("categories" if field == "category" else field, [])
    return found if isinstance(found, list) else [found]


def random_filter(rng):
    """Its text, whether it is typed in the box, its field, and its test of one value."""
    field = rng.choice(FIELDS)
    if field in ("year", "price"):
        low, high = sorted(rng.choice([-1, 0, 2, 3.25, 5, 10**12]) for _ in range(2))
        text, passes = rng.choice(
            [
                (f"{low}..{high}", lambda it: low <= it <= high),
                (f"{low}..", lambda it: low <= it),
                (f"..{high}", lambda it: it <= high),
                (f"{low}", lambda it: it == low),
            ]
        )
    elif field == "date":
        end = f"{rng.randint(1968, 1972)}{rng.choice(['', '-02', '-12-31'])}"
        text, passes = rng.choice(
            [
                (end, lambda it: it.startswith(end)),
                (f"{end}..", lambda it: it >= end),
                (f"..{end}", lambda it: it[: len(end)] <= end),
            ]
        )
    elif field == "author" and rng.random() < 0.5:
        words = rng.choice(["knuth", "GRACE", "grace hopper", "hopper grace", "race", "love*"])
        sought = f" {words.lower()} ".replace("* ", "")
        return f'"{words}"', True, field, lambda it: sought in f" {it.lower()} "
    else:
        choices = {"author": [*AUTHORS, "Knuth"], "tags": TAGS, "category": ["news", "old news"]}
        value = rng.choice(choices[field])
        text, passes = rng.choice([value, value.upper()]), lambda it: it == value
    return text, False, field, passes


def check_searches(search, catalogue, rounds=60):
    """`search` takes a SearchRequest, and gives the API's JSON."""
    rng, matched = random.Random(1), 0
    for _ in range(rounds):
        user = tuple(sorted(rng.sample(GROUPS, rng.randint(0, 2))))
        expected = [it for it in catalogue if "access" not in it or set(it["access"]) & set(user)]
        word = rng.choice([*WORDS, "", "", "-apple"])
        if word:
            has_word = word[0] != "-"
            expected = [it for it in expected if (word.lstrip("-") in it["text"]) == has_word]
        typed, filters, groups = [word], [], {}
        for place in range(rng.randint(not word.isalpha(), 3)):
            text, is_typed, field, passes = random_filter(rng)
            sign = "-" * (rng.random() < 0.25)
            (typed if is_typed else filters).append(f"{sign}{field}:{text}")
            groups.setdefault((field, is_typed, sign, sign and place), []).append(passes)
        for (field, _, sign, _), tests in groups.items():
            expected = [
                it
                for it in expected
                if any(test(value) for test in tests for value in values(it, field)) != bool(sign)
            ]
        sort = rng.choice(["", "", "-"]) + rng.choice([*FIELDS[1:], "title"]) * rng.randint(0, 1)
        request = SearchRequest(
            " ".join(typed).strip(),
            window=Window(1, 100),
            filters=tuple(filters),
            sort=sort if sort != "-" else "",
            facets=(*rng.sample(FIELDS, 3), "collection"),
            principals=user,
        )
        try:
            _compare(search(request), request, expected)
        except (AssertionError, StriverError) as error:
            error.add_note(str(request))
            raise
        matched += len(expected)
    assert matched > 5 * rounds


def _compare(answer, request, expected):
    assert (answer["failed_backends"], answer["left_out_backends"]) == ([], []), answer["notes"]
    by_id = {it["id"]: it for it in expected}
    assert sorted(result["id"] for result in answer["results"]) == sorted(by_id)
    assert answer["total"] == len(expected)
    for field in request.facets[:-1]:
        labels = (
            str(it)[: 4 if field == "date" else None]
            for each in expected
            for it in values(each, field)
        )
        assert answer["facets"][field] == Counter(labels), field
    assert list(answer["facets"]["collection"].values()) == [len(expected)] * bool(expected)
    for result in answer["results"]:
        for field in FIELDS[:4]:
            assert sorted(values(result["fields"], field)) == sorted(
                values(by_id[result["id"]], field)
            )
    if sort := request.sort or ("" if request.text[:5] in WORDS else "-date"):
        pick, field = max if sort[0] == "-" else min, sort.lstrip("-")
        keys = [pick(values(by_id[it["id"]], field), default=None) for it in answer["results"]]
        having = sorted((key for key in keys if key is not None), reverse=pick is max)
        assert keys == having + [None] * (len(keys) - len(having))


def check_first_results(site, catalogue, size):
    """An engine that sends only `size` hits must send the right ones."""
    public = [it for it in catalogue if "access" not in it]
    for field in (*FIELDS[1:], "title"):
        for sign, pick in (("", min), ("-", max)):
            keys = {it["id"]: pick(values(it, field)) for it in public if values(it, field)}
            found = site.search("", sort=sign + field, size=size)
            expected = sorted(keys.values(), reverse=pick is max)[:size]
            assert [keys.get(result.id) for result in found] == expected, sign + field


def searching(site):
    return lambda request: site.searcher.search(request).to_json()
