"""Direct answers: the box above the results, the API's route, and votes."""

from typing import Any

from flask import Blueprint, Response, redirect, render_template, request
from flask.typing import ResponseReturnValue
from itsdangerous import BadData, URLSafeTimedSerializer

from striver.core.errors import StriverError
from striver.core.times import DAY
from striver.mining.answers.votes import HELPFUL, MISSING, OPENED, SHOWN, UNHELPFUL
from striver.serving.answers.direct_answer import DirectAnswer
from striver.serving.request import SearchRequest
from striver.serving.stages import Listed
from striver.web import api
from striver.web.context import (
    current_site,
    flag_argument,
    refuse_unknown_parameters,
    requested_search,
    text_argument,
)
from striver.web.documents import place_arguments
from striver.web.interaction_links import interaction_link, record
from striver.web.parameters import AnswerParameters
from striver.web.search_queue import in_turn
from striver.web.signin import local_path
from striver.web.visitors import by_visitor, give_cookie

blueprint = Blueprint("answers", __name__)


def has_box(listed: Listed) -> bool:
    """Whether a page is the first of a question's results, in their own order."""
    asked = listed.request
    is_narrowed = asked.window.start or asked.topic or asked.like or listed.sort
    return not (asked.robot or is_narrowed) and current_site().answerer.is_asked(listed)


def render_box(listed: Listed, context: dict[str, Any]) -> str:
    """Empty without an answer."""
    with in_turn():
        found, links = _answer(listed.request)
    has_voted = bool(text_argument("voted"))
    return render_template("answer.html", answer=found, has_voted=has_voted, **links, **context)


@api.blueprint.get("/answer")
@in_turn()
def answer() -> Response:
    refuse_unknown_parameters(AnswerParameters.names())
    asked = requested_search()
    if flag_argument("log", default=True):
        asked = by_visitor(asked, text_argument("visitor"))
    found, links = _answer(asked)
    return give_cookie(api.json_response({"answer": found and found.to_json() | links}))


@api.blueprint.post("/answer/vote")
def vote() -> Response:
    match api.json_body():
        case {"ticket": str(ticket), "helpful": bool(helpful)}:
            return api.json_response({"stored": _vote(ticket, helpful)})
    raise StriverError('Send JSON with the answer\'s "ticket", and "helpful": true or false.')


@blueprint.post("/answer/vote")
def vote_by_form() -> ResponseReturnValue:
    _vote(request.form.get("ticket", ""), flag_argument("helpful"))
    return redirect(local_path(request.form.get("after", "")) or f"{request.script_root}/", 303)


def _answer(asked: SearchRequest) -> tuple[DirectAnswer | None, dict[str, str | None]]:
    """With its `click_url` and `ticket`, which only a logged request gets."""
    answerer, links = current_site().answerer, dict[str, str | None](click_url=None, ticket=None)
    search = answerer.masked(asked)
    found, text = answerer.answer(search), search.logged_text
    if not (asked.visitor and answerer.is_asked(search)):
        return found, links
    if not found:
        if not search.selected.selection.filters:  # The site may well have the answer.
            record(MISSING, query=text, by=asked)
        return None, links
    detail = {"answer": found.fingerprint}
    record(SHOWN, found.key, query=text, detail=detail, by=asked)
    url = interaction_link(OPENED, found.key, found.link, query=text, detail=detail, by=asked)
    return found, {
        "click_url": url if found.link else url + place_arguments(asked.text)(found.place),
        "ticket": _ticket(text, found.key, detail, asked),
    }


def _ticket(text: str, key: str, detail: dict[str, str], voter: SearchRequest) -> str:
    """It names its visitor, so a page that has others send it gains no votes."""
    return _tickets().dumps([text, key, detail, voter.visitor, voter.network])


def _vote(ticket: str, helpful: bool) -> bool:
    try:
        text, key, detail, visitor, network = _tickets().loads(ticket, max_age=int(DAY))
    except BadData:
        raise StriverError(
            "That answer's ticket is damaged, or over a day old. Ask again."
        ) from None
    voter = SearchRequest("", visitor, network=network)
    with in_turn():
        return record(HELPFUL if helpful else UNHELPFUL, key, query=text, detail=detail, by=voter)


def _tickets() -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(current_site().secrets.sign("answer tickets"))
