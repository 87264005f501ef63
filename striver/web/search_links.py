"""Links to pages of results. A page has dozens, and `url_for` would take a tenth of its time."""

from flask import url_for

from striver.web.context import embedding_origin
from striver.web.escaping import form_quoted


class SearchLinks:
    """Makes links with these parameters, but for those that each call changes.

    A parameter that is None is left out, and a list or a tuple repeats it.
    """

    def __init__(self, **kept: object) -> None:
        self._start = f"{url_for('pages.search')}?"
        self._kept = {name: _pairs(name, values) for name, values in kept.items()}
        self._origin = _pairs("origin", embedding_origin() or None)

    def __call__(self, **changed: object) -> str:
        pairs = self._kept.copy()
        for name, values in changed.items():
            pairs[name] = _pairs(name, values)
        return self._start + f"{''.join(pairs.values())}{self._origin}"[1:]


def search_url(**parameters: object) -> str:
    return SearchLinks(**parameters)()


def _pairs(name: str, values: object) -> str:
    if isinstance(values, (list, tuple)):
        return "".join([f"&{name}={form_quoted(str(it))}" for it in values if it is not None])
    return "" if values is None else f"&{name}={form_quoted(str(values))}"
