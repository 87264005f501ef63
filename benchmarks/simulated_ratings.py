"""Simulated film ratings of any size and density."""

import numpy as np

from striver.mining.recommend.ratings import UserItems


def simulated_ratings(users, items, count, seed=0, rank=20):
    """Pairs with times, and their whole ratings from 1 to 5.

    A few films and users have most ratings. People tend to see what they will like, rate in
    sittings that each have a mood, and differ in how much of the scale they use.
    """
    random = np.random.default_rng(seed)
    strengths = 0.36 / np.arange(1, rank + 1) ** 0.7
    tastes, traits = random.normal(size=(users, rank)), random.normal(size=(items, rank))
    fame = random.normal(size=items)
    quality = 0.25 * fame + 0.4 * random.normal(size=items)
    sizes = random.lognormal(0, 0.9, users)
    sizes = np.clip(np.rint(sizes * count / sizes.sum()), 1, items // 2).astype(int)
    chosen, liking = [], []
    for taste, size in zip(tastes, sizes, strict=True):
        fit = traits @ (taste * strengths)
        appeal = 1.5 * fame + 1.2 * fit - np.log(random.standard_exponential(items))
        chosen.append(np.argpartition(-appeal, size)[:size])
        liking.append(fit[chosen[-1]])
    user, item = np.arange(users).repeat(sizes), np.concatenate(chosen)
    sitting = user * 8 + np.minimum(random.geometric(0.6, len(user)) - 1, 7)
    days = random.uniform(10_000, 10_200, users * 8)[sitting] + random.uniform(0, 0.02, len(user))
    mood = random.normal(0, 0.15, users * 8)[sitting]
    reach = random.lognormal(0, 0.22, users)[user]
    signal = reach * (quality[item] + np.concatenate(liking) - 0.55)
    clean = 3.55 + random.normal(0, 0.4, users)[user] + mood + signal
    ratings = np.rint(clean + 0.8 * reach * random.normal(size=len(user))).clip(1, 5)
    return UserItems(user, item, days, (users, items)), ratings
