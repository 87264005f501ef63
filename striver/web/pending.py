"""Searches that are shown while typing, and logged only once the visitor settles on one.

The server keeps nothing of them. Each answer carries its request in a signed token, from which any
worker can make the list again. The token stands in links, so it holds no user's name or groups:
those come from the request that brings it back.
"""

import base64
import time
from dataclasses import astuple, fields, replace
from typing import Any

import orjson
from flask import g

from striver.core.errors import NotShown, StriverError
from striver.core.signing import is_user_pseudonym, same
from striver.serving.pipeline import REPEAT_SECONDS
from striver.serving.request import SearchRequest, Window
from striver.serving.response import respond
from striver.serving.stages import Listed
from striver.web.context import current_site
from striver.web.identity import caller


def pending_token(search: Listed) -> str | None:
    """None unless the list is waiting to be logged."""
    if not search.pending:
        return None
    request = search.request
    values = {
        field.name: value
        for field in fields(request)
        if (value := getattr(request, field.name)) != field.default and field.name != "principals"
    }
    packed = orjson.dumps([search.pending, values | {"window": astuple(request.window)}])
    body = base64.urlsafe_b64encode(packed).decode().rstrip("=")
    return f"{body}.{current_site().secrets.sign('pending', body)}"


def log_pending(token: str) -> str:
    """Log the token's list unless it is logged already; gives the impression's id."""
    impression, request = _read(token)
    searcher, user = current_site().searcher, caller().user
    own_name = user and current_site().secrets.user_pseudonym(user)
    if is_user_pseudonym(request.visitor) and request.visitor != own_name:
        raise NotShown("That search is another user's. Send the same token as with the search.")
    if not searcher.extend(impression, request):
        # An old link must not bring back a search that has been erased since.
        if _is_over(request):
            raise NotShown("That search is too old to be logged.")
        g.results = respond(searcher.log_pending(impression, request))
    return impression


def as_its_visitor(search: SearchRequest, token: str) -> SearchRequest:
    """The search as made by whoever typed it, on a site where they have another name than here."""
    _, typed = _read(token)
    is_users = search.principals or is_user_pseudonym(typed.visitor)
    if is_users or _is_over(typed) or typed.text != search.text:
        return search
    return replace(search, visitor=typed.visitor, first=False)


def _is_over(request: SearchRequest) -> bool:
    return request.time < time.time() - REPEAT_SECONDS


def _read(token: str) -> tuple[str, SearchRequest]:
    body, _, signature = token.partition(".")
    if not same(signature, current_site().secrets.sign("pending", body)):
        raise StriverError("`pending` is damaged, or is not one of this site's. Search again.")
    impression, values = orjson.loads(base64.urlsafe_b64decode(body + "=="))
    values = {name: _with_tuples(value) for name, value in values.items()}
    values["window"] = Window(*values["window"])
    values["principals"] = caller().principals
    return impression, SearchRequest(**values)


def _with_tuples(value: Any) -> Any:
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
