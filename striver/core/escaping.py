"""Percent-encoding for the dozens of links in one answer."""

from collections.abc import Callable
from urllib.parse import quote


def escaper(kept: str, space: str = "%20", dash: str = "-") -> Callable[[str], str]:
    """As `quote(text, kept)`, which takes several times as long over ASCII."""
    escapes = [quote(chr(code), kept) for code in range(128)]
    escapes[ord(" ")], escapes[ord("-")] = space, dash

    def escaped(text: str) -> str:
        if text.isascii():
            return text.translate(escapes)
        return quote(text, kept).replace("%20", space).replace("-", dash)

    return escaped
