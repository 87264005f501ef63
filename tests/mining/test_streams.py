import gzip
import json
import math
import random
from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from striver.mining.streams.assignment import assign
from striver.mining.streams.detection import Tuning, detect
from striver.mining.streams.keywords import StreamStatistics, TermCounts, TermWeights
from striver.mining.streams.tracking import Profile, Profiles, track
from striver.text.analysis import Analyzer

ANALYZER = Analyzer("english")


def terms(text):
    return TermCounts.of("", text, ANALYZER)


def planted(count, topics=8, noise=2, seed=0):
    """Texts of five of their topic's ten words, and some that any topic may have."""
    rng = random.Random(seed)
    for _ in range(count):
        topic = rng.randrange(topics)
        words = [f"t{topic}x{number}q" for number in rng.sample(range(10), 5)]
        yield topic, " ".join(words + [f"n{rng.randrange(2000)}q" for _ in range(noise)])


def topics_of(texts, tuning=None):
    return [story.topic for story in detect(map(terms, texts), tuning)]


@pytest.mark.parametrize("tuning", [Tuning(), Tuning(window=60)])
def test_a_prefix_gets_the_same_topics(tuning):
    texts = [text for _, text in planted(300, topics=30, noise=25)]
    whole = topics_of(texts, tuning)
    assert 10 < len(set(whole)) < 290
    for end in (1, 7, 58, 133, 299):
        assert topics_of(texts[:end], tuning) == whole[:end]


@pytest.mark.parametrize("noise", [2, 150])
def test_planted_topics_are_found_in_short_and_long_texts(noise):
    truth, texts = zip(*planted(400, noise=noise), strict=True)
    texts = [" ".join(text.split()[:5] * 2 + text.split()) for text in texts]
    # At first nothing tells a topic's words from the others.
    assert adjusted_rand_score(truth[100:], topics_of(texts)[100:]) > 0.95


def test_a_first_story_is_the_first_of_its_topic():
    texts = ["", "volcano erupts on iceland", "the", "rates rise", "iceland volcano erupts again"]
    stories = list(detect(map(terms, texts)))
    assert [(it.topic, it.is_first) for it in stories] == [
        *((topic, True) for topic in range(4)),
        (1, False),
    ]


def test_what_has_left_the_window_is_forgotten():
    texts = [
        "volcano erupts iceland",
        *(text for _, text in planted(100)),
        "volcano erupts iceland",
    ]
    assert topics_of(texts)[-1] == 0
    assert topics_of(texts, Tuning(window=50))[-1] > 0
    statistics = StreamStatistics(2)
    for text in ("volcano ash", "rates", "rates rise"):
        statistics.add(terms(text))
    assert sorted(statistics.weights().frequencies.values()) == [1, 2]


def best_by_the_formula(documents, clusters, own, squares):
    counts, sizes = {}, Counter(clusters)
    for document, cluster in zip(documents, clusters, strict=True):
        counts.setdefault(cluster, Counter()).update(document)
    types, scores = sum(map(len, counts.values())), {None: 0.07}
    for cluster, count in counts.items():
        odds = 0
        for word in own:
            usual = (sum(word in each for each in counts.values()) + 1) / (types + 1000)
            here = max(count[word] - 0.8, 0) + (5 + 0.8 * len(count)) * usual
            odds += math.log(here / (count.total() + 5) / usual)
        lengths = sum(squares[own]) * sum(n * n * squares[word] for word, n in count.items())
        cosine = sum(count[word] * squares[word] for word in own) / math.sqrt(lengths)
        scores[cluster] = cosine * sizes[cluster] / (sizes[cluster] + 6) + 0.015 * odds
    return max(scores, key=scores.get)


def test_the_kernel_follows_its_formula():
    rng = np.random.default_rng(0)
    documents = [rng.choice(90, rng.integers(2, 7), replace=False) for _ in range(50)]
    squares, flat = rng.uniform(1, 30, 90), np.concatenate(documents)
    uses, starts = np.bincount(flat, minlength=90), np.cumsum([0, *map(len, documents)])
    clusters = np.concatenate([np.arange(30) % 12, np.full(20, -1)])
    expected, unused = clusters.tolist(), 12
    assign(starts, flat, squares, uses.cumsum() - uses, clusters, 12, 0.07, 6.0, 0.015)
    for at, own in enumerate(documents):
        old, expected[at] = expected[at], -1
        placed = [pair for pair in zip(documents, expected, strict=True) if pair[1] >= 0]
        best = best_by_the_formula(*zip(*placed, strict=True), own, squares)
        if best is None:
            is_alone = old >= 0 and old not in expected
            best, unused = (old, unused) if is_alone else (unused, unused + 1)
        expected[at] = best
    assert clusters.tolist() == expected
    assert unused > 12


def test_tracking_does_not_look_ahead_and_finds_stories_without_the_examples_words():
    truth, texts = zip(*planted(300), strict=True)
    examples = [[terms("t0x0q t0x1q t0x2q t0x3q")]]
    stream = list(map(terms, [*texts, "t0x4q t0x5q t0x6q t0x7q"]))
    verdicts = list(track(stream, examples))
    assert list(track(stream[:123], examples)) == verdicts[:123]
    assert [bool(it) for it in verdicts[50:]] == [it == 0 for it in (*truth[50:], 0)]


def test_opened_documents_widen_a_profile_but_never_take_it_over():
    weights, example = TermWeights(0, {}), terms("volcano ash cloud")
    opened = terms("airport flights cancelled")

    def finds(document, *history):
        profiles = Profiles([Profile(weights, [example], history)])
        return bool(profiles.matching(weights.keywords(document)))

    assert not finds(terms("flights cancelled again"))
    assert finds(terms("flights cancelled again"), opened)
    assert finds(terms("volcano ash falls"), *[opened] * 20)


def test_the_news_stream(striver, public_data):
    file = public_data / "streams" / "mstream-news.jsonl.gz"
    truth = {
        it["id"]: it["topic"]
        for it in map(json.loads, gzip.decompress(file.read_bytes()).splitlines())
    }
    found = json.loads(striver("topics", "detect", file, "--json").stdout)["topics"]
    assert list(found) == list(truth)
    pair = list(truth.values()), list(found.values())
    assert normalized_mutual_info_score(*pair, average_method="geometric") >= 0.87
    assert adjusted_rand_score(*pair) >= 0.70


STREAM = (
    "id,text\na,Volcano erupts on Iceland\nb,Bank raises rates\nc,Iceland's volcano erupts again\n"
)


def test_the_commands(striver, write):
    stream = write("stream.csv", STREAM)
    found = json.loads(striver("topics", "detect", stream, "--json").stdout)
    assert found == {"topics": {"a": 0, "b": 1, "c": 0}, "first_stories": ["a", "b"]}
    assert "Volcano erupts on Iceland" in striver("topics", "detect", stream).stdout
    examples = write("e.jsonl", '{"id": "x", "text": "volcano ash", "categories": ["ash"]}')
    tracked = striver("topics", "track", stream, "--examples", examples, "--json")
    assert json.loads(tracked.stdout) == {"tracked": {"ash": ["a", "c"]}}
    assert "a c" in striver("topics", "track", stream, "--examples", examples).stdout
    empty = striver("topics", "detect", write("empty.jsonl", ""), "--json")
    assert json.loads(empty.stdout)["topics"] == {}


def test_a_topics_name_may_be_written_in_several_ways(striver, write):
    names = ["Café", "CAFÉ.", "Cafe\u0301", "\uff23afé", "C++", "C#"]
    rows = "".join(f"{number},volcano ash,{name}\n" for number, name in enumerate(names))
    examples = write("examples.csv", f"id,text,categories\n{rows}")
    run = striver("topics", "track", write("stream.csv", STREAM), "--examples", examples, "--json")
    assert list(json.loads(run.stdout)["tracked"]) == ["Café", "C++", "C#"]


def test_mistakes_are_named(striver, write):
    twice = write("twice.csv", STREAM + "a,Again\n")
    assert "the id 'a' twice" in striver("topics", "detect", twice, succeeds=False).stderr
    stream = write("stream.csv", STREAM)
    for examples, words in ((stream, "has no topic"), (write("none.jsonl", ""), "no examples")):
        run = striver("topics", "track", stream, "--examples", examples, succeeds=False)
        assert words in run.stderr
