"""Says of each arriving document whether it is on the topic of a few examples.

A profile is the examples' centroid (Rocchio). A document is compared with it together with the
earlier stories of its detected topic, so it is found even if it has none of the examples' words.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from striver.mining.streams.detection import Story, detect
from striver.mining.streams.keywords import Keywords, TermCounts, TermWeights

_LEAST_SCORE, _COSINE_SHARE = 0.14, 0.4
_USUAL_COSINE, _HIGHEST_COSINE = 0.15, 0.6
"""Between two examples: what is assumed if there is only one, and what is believed of copies."""
_TOPIC_SHARE = 0.4
_TOPIC_STORIES = 20
_MOST_TERMS = 48
_MOST_TOPICS = 5000


class TopicContexts:
    """The latest stories of the topics that were last heard of."""

    def __init__(self) -> None:
        self._stories: dict[int, list[Keywords]] = {}

    def expand(self, story: Story) -> Keywords:
        """The next story's keywords, blended with those of its topic so far."""
        latest = [*self._stories.pop(story.topic, ()), story.keywords][-_TOPIC_STORIES:]
        self._stories[story.topic] = latest
        if len(self._stories) > _MOST_TOPICS:
            del self._stories[next(iter(self._stories))]
        centroid = Keywords.sum((1, each) for each in latest).unit()
        blend = Keywords.sum([(1 - _TOPIC_SHARE, story.keywords), (_TOPIC_SHARE, centroid)])
        best = np.argsort(-blend.weights, kind="stable")[:_MOST_TERMS]
        return Keywords(blend.terms[best], blend.weights[best])


class Profile:
    """What a follower wants. The more alike the examples are, the nearer a document must be."""

    def __init__(
        self,
        weights: TermWeights,
        examples: Sequence[TermCounts],
        opened: Sequence[TermCounts] = (),
    ) -> None:
        """An opened document counts as an example, but together they never outweigh those."""
        count = len(examples)
        given = Keywords.sum((1, weights.keywords(each)) for each in examples)
        share = min(1, count / max(len(opened), 1))
        learned = [(share, weights.keywords(each)) for each in opened]
        self.keywords = Keywords.sum([(1, given), *learned]).unit()
        pairs = count * (count - 1)
        cosine = (given.weights @ given.weights - count) / pairs if pairs else _USUAL_COSINE
        self.threshold = _LEAST_SCORE + _COSINE_SHARE * min(max(cosine, 0), _HIGHEST_COSINE)


class Profiles:
    """Compares a document with many profiles at once."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        self._thresholds = [each.threshold for each in profiles]
        self._postings: dict[int, list[tuple[int, float]]] = {}
        for number, each in enumerate(profiles):
            for term, weight in each.keywords.items():
                self._postings.setdefault(term, []).append((number, weight))

    def matching(self, expanded: Keywords) -> list[int]:
        """The numbers of the profiles whose topic the document is on."""
        scores: dict[int, float] = defaultdict(float)
        for term, own in expanded.items():
            for number, weight in self._postings.get(term, ()):
                scores[number] += own * weight
        return sorted(it for it, score in scores.items() if score >= self._thresholds[it])


def track(
    stream: Iterable[TermCounts], examples: Sequence[Sequence[TermCounts]]
) -> Iterator[list[int]]:
    """For each document, the topics that it is on. No topic knows of another's examples."""
    contexts, weights = TopicContexts(), None
    for story in detect(stream):
        if story.weights is not weights:
            weights = story.weights
            profiles = Profiles([Profile(weights, each) for each in examples])
        yield profiles.matching(contexts.expand(story))
