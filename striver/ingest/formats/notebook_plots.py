"""The pictures that a notebook's cells gave as output."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_TYPES = ("image/png", "image/jpeg")
_STORED = re.compile(rf'"(?:{"|".join(_TYPES)})"\s*:\s*("[^"]*"|\[[^]]*\])')
_NOT_BASE64 = re.compile(r"\\[rn]|[^A-Za-z0-9+/=]")


def plot_tag(data: Mapping[str, Any]) -> str:
    """The `<img>` for an output's data, if that has a picture."""
    kind = next((it for it in _TYPES if isinstance(data.get(it), str | list)), None)
    return f'<img src="data:{kind};base64,{_base64(str(data[kind]))}">' if kind else ""


def plots_in(source: str) -> Iterator[str]:
    """The Base64 of each, as its tag has it."""
    return map(_base64, _STORED.findall(source))


def _base64(written: str) -> str:
    """A notebook stores it as a text, which may have line breaks, or as a list of lines."""
    return _NOT_BASE64.sub("", written)
