"""Small, logged changes to a page, made to learn from it."""

import random
from collections.abc import Sequence

from striver.ranking.features import Features
from striver.ranking.interleaving import Slot
from striver.ranking.model import Model


def explore(
    slots: list[Slot],
    models: Sequence[Model],
    query_key: str,
    features: Features,
    rng: random.Random,
) -> tuple[list[Slot], dict[str, list[int]]]:
    """The slots after exploration, and the draws to log."""
    return slots, {}
