"""Striver: a meta-search engine that learns its ranking from clicks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from striver.errors import StriverError
    from striver.learning.svm import RankingSVM
    from striver.site import Site

__all__ = ["RankingSVM", "Site", "StriverError"]

_HOMES = {"RankingSVM": "learning.svm", "Site": "site", "StriverError": "errors"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that each command pays only for the libraries it needs.
    if name not in _HOMES:
        raise AttributeError(f"module 'striver' has no attribute {name!r}")
    return getattr(import_module(f"striver.{_HOMES[name]}"), name)
