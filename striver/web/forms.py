"""What follows one of the operator's forms: back to its page, with what was done or went wrong.

A form names what it acts on, so that sending it twice, or from an old page, harms nothing.
`templates/operator/forms.html` makes the forms and shows the notices.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import Any

import orjson
from flask import flash, g, get_flashed_messages, redirect, request, session
from werkzeug import Response

from striver.core.errors import StoreUnavailable, StriverError
from striver.web.signin import local_path

# A notice travels in the session's cookie, which browsers drop if it passes 4 KB.
_LONGEST_MESSAGE, _LONGEST_FIELDS = 500, 1800


@dataclass(frozen=True, slots=True)
class Undo:
    """The form that takes a change back."""

    endpoint: str
    fields: Mapping[str, str | int | Sequence[str]]
    label: str = "Undo"


def confirm(message: str, fallback: str, undo: Undo | None = None) -> Response:
    """Go back to the form's page, else to the address `fallback`, and say there what was done."""
    notice: dict[str, Any] = {}
    if undo and _fits(undo.fields):
        notice["undo"] = {"endpoint": undo.endpoint, "fields": undo.fields, "label": undo.label}
    return _say(message, notice, _form_page() or fallback)


def refuse(error: StriverError) -> Response | None:
    """Show the error on the page that the form came from. None for a script, or with no form."""
    is_form = request.method == "POST" and request.path.startswith("/operator/")
    if not (is_form and g.get("is_operator") and not g.get("sent_secret")):
        return None
    if isinstance(error, StoreUnavailable) or not (page := _form_page()):
        return None  # Without the database, that page cannot be shown either.
    typed = {name: value for name, value in request.form.items() if name not in _NOT_TYPED}
    notice = {"is_error": True, "typed": typed if _fits(typed) else {}}
    return _say(f"Nothing was changed. {error}", notice, page)


def pending_notices() -> list[dict[str, Any]]:
    flashed: list[Any] = get_flashed_messages()
    return [{"message": each} if isinstance(each, str) else each for each in flashed]


def typed_before(name: str) -> str:
    """What a field held in the form that was just refused."""
    return "".join(notice.get("typed", {}).get(name, "") for notice in pending_notices())


TEMPLATE_GLOBALS = {each.__name__: each for each in (pending_notices, typed_before)}
_NOT_TYPED = ("csrf", "after", "secret")


def _say(message: str, notice: dict[str, Any], page: str) -> Response:
    session.pop("_flashes", None)  # One that was never shown must not fill the cookie.
    shown = shorten(message, _LONGEST_MESSAGE, placeholder=" …")
    flash(notice | {"message": shown})  # type: ignore[arg-type]
    return redirect(page, 303)


def _form_page() -> str | None:
    return local_path(request.form.get("after", ""))


def _fits(fields: Mapping[str, object]) -> bool:
    return len(orjson.dumps(fields)) <= _LONGEST_FIELDS
