"""The table of learners. Each is imported only when it is used."""

from __future__ import annotations

from importlib import import_module
from inspect import signature
from typing import TYPE_CHECKING, Any

from striver.errors import StriverError

if TYPE_CHECKING:
    from striver.learning.protocol import Learner

DEFAULT_LEARNER = "ranking-svm"

# name: (module of striver.learning.methods, class)
LEARNERS = {
    "ranking-svm": ("ranking_svm", "RankingSVMLearner"),
}


def make_learner(name: str = DEFAULT_LEARNER, **options: Any) -> Learner:
    """The learner of that name, with the given options in place of its defaults."""
    if name not in LEARNERS:
        raise StriverError(f"There is no learner {name!r}. Use one of {', '.join(LEARNERS)}.")
    module, class_name = LEARNERS[name]
    build = getattr(import_module(f"striver.learning.methods.{module}"), class_name)
    known = signature(build).parameters
    if unknown := sorted(set(options) - set(known)):
        raise StriverError(
            f"The learner {name} has no option {unknown[0]}. Its options are {', '.join(known)}."
        )
    learner: Learner = build(**options)
    return learner
