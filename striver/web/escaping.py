"""Percent-encoding for the dozens of links in one answer, most of which need little or none."""

import re
from urllib.parse import quote, quote_plus

_UNSAFE = re.compile(r"[^\w.~/:-]", re.ASCII)
_KEPT_IN_FORMS = "!$'()*,/:;?@"
_UNSAFE_IN_FORMS = re.compile(rf"[^\w.~{re.escape(_KEPT_IN_FORMS)}-]", re.ASCII)


def quoted(value: str) -> str:
    """As `quote(value, "/:")`, which goes through a whole text in Python to escape one #."""
    return _UNSAFE.sub(lambda found: quote(found[0]), value)


def form_quoted(value: str) -> str:
    """As `url_for` writes a parameter's value."""
    return _UNSAFE_IN_FORMS.sub(lambda found: quote_plus(found[0]), value)
