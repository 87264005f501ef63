"""Lets only the operator in, and only their own pages change anything."""

import secrets
import time

from flask import (
    Blueprint,
    Response,
    abort,
    current_app,
    g,
    redirect,
    render_template,
    request,
    session,
    url_for,
)
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import TooManyRequests

from striver.core.errors import StoreUnavailable
from striver.core.keys import safe_url
from striver.core.signing import Secrets, same
from striver.core.tokens import is_token
from striver.store.api_keys import is_api_key
from striver.web.context import current_site, number_argument
from striver.web.throttle import GuessThrottle, subscriber

blueprint = Blueprint("signin", __name__, url_prefix="/operator")
TICKET_SECONDS = 12 * 3600
SESSION_SECONDS = 14 * 24 * 3600


def ticket(site_secrets: Secrets, until: int | None = None) -> dict[str, str]:
    """The parameters of a link that signs in for a while without holding the secret."""
    until = until or int(time.time()) + TICKET_SECONDS
    return {
        "until": str(until),
        "ticket": site_secrets.sign("ticket", site_secrets.operator, until),
    }


def is_operator() -> bool:
    """For pages that anyone may see: whoever cannot be checked just now is a visitor."""
    if "is_operator" not in g:
        try:
            g.is_operator = _signed_in() or sent_secret()
        except (StoreUnavailable, TooManyRequests):
            g.is_operator = False
    return bool(g.is_operator)


def require_operator() -> ResponseReturnValue | None:
    """A `before_request` hook: asks for the secret, and checks that a form is one of ours."""
    g.private, g.is_operator = True, False
    try:
        # Browsers never add a bearer token by themselves, so a script that sends one needs no form.
        refusal = None if sent_secret() else _check_browser()
    except TooManyRequests as error:
        # The token may be a login proxy's own, with the operator's browser behind it.
        if refusal := _check_browser():
            refusal = _with_status(error, refusal)
    g.is_operator = refusal is None
    return refusal


@blueprint.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    after = request.form.get("after", "")
    if request.method == "POST":
        if refusal := _sign_in_by_secret(after):
            return refusal
    elif _sent_ticket():
        _open_session()
    else:
        return _ask_for_secret(after)
    return redirect(local_path(after) or url_for("operator.report"), 303)


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    # One of our forms is enough: nobody should have to sign in so as to sign out.
    if not _is_our_form() and (refusal := require_operator()):
        return refusal
    if "id" in session:
        current_site().store.sessions.close(session["id"])
    session.clear()
    return redirect(url_for("pages.home"), 303)


def bearer_token() -> str | None:
    """None if the request has no such header, and empty if the header has no token."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def sent_secret() -> bool:
    """A request is one guess, however often this is asked; a user's token or a key is none."""
    if "sent_secret" not in g:
        token, secret = bearer_token(), current_site().secrets.operator
        is_guess = token and not (is_token(token) or is_api_key(token))
        g.sent_secret = is_guess and _is_right("bearer", str(token), secret)
    return bool(g.sent_secret)


def local_path(url: str) -> str | None:
    """The URL if it stays on this site."""
    return safe_url(url) if url.startswith("/") else None


def _check_browser() -> Response | None:
    if request.method in ("GET", "HEAD"):
        return None if _signed_in() else _ask_for_secret(this_page())
    if _signed_in():
        if same(request.form.get("csrf", ""), session["csrf"]):
            return None
        if not _is_our_form():
            abort(403, "This form has expired, or came from another site. Reload the page.")
    if not _is_our_form():
        return _ask_for_secret(request.form.get("after", ""))
    # The form is from an earlier session. It comes back with the secret, and then takes effect.
    return _sign_in_by_secret(None) if "secret" in request.form else _ask_for_secret(None)


def _signed_in() -> bool:
    """Only a cookie that this site signed costs a look at the database."""
    return "id" in session and current_site().store.sessions.is_open(session["id"], time.time())


def _open_session() -> None:
    sessions, now = current_site().store.sessions, time.time()
    if "id" in session:  # Else a copy of the earlier cookie would outlive the next sign-out.
        sessions.close(session["id"])
    session["id"] = sessions.open(now + SESSION_SECONDS, now)
    session["csrf"] = _form_token(secrets.token_urlsafe(16))
    session.permanent = True


def _form_token(nonce: str) -> str:
    """Signed, so that a form can be known as ours after its session has gone."""
    site_secrets = current_site().secrets
    return f"{nonce}.{site_secrets.sign('form', site_secrets.operator, nonce)}"


def _is_our_form() -> bool:
    token = request.form.get("csrf", "")
    from_here = request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin"
    return from_here and same(token, _form_token(token.partition(".")[0]))


def _sign_in_by_secret(after: str | None) -> Response | None:
    given = request.form.get("secret", "").strip()
    try:
        if not _is_right("form", given, current_site().secrets.operator):
            return _ask_for_secret(after, "That is not the operator's secret.")
    except TooManyRequests as error:
        return _with_status(error, _ask_for_secret(after, error.description))
    _open_session()
    return None


def _sent_ticket() -> bool:
    until, given = number_argument("until", 1), request.args.get("ticket", "")
    expected = ticket(current_site().secrets, until)["ticket"]
    return time.time() < until and _is_right("ticket", given, expected)


def _is_right(way: str, given: str, expected: str) -> bool:
    """After too many wrong guesses the right one is refused too, or the answer would tell."""
    throttle: GuessThrottle = current_app.extensions["throttle"]
    # The ways count apart, as a login proxy may add its own bearer token to every request. So do
    # direct requests from a proxy's machine, which no stranger can then hold up.
    source = (way, subscriber(request.remote_addr or ""), "X-Forwarded-For" in request.headers)
    if seconds := throttle.wait(source):
        message = f"Too many wrong secrets came from this address. Try again in {seconds} s."
        raise TooManyRequests(message, retry_after=seconds)
    if not (right := same(given, expected)):
        throttle.count_wrong(source)
    return right


def _with_status(error: TooManyRequests, response: Response) -> Response:
    response.status_code = 429
    response.headers["Retry-After"] = str(error.retry_after)
    return response


def this_page() -> str:
    return request.script_root + request.full_path.rstrip("?")


def _ask_for_secret(after: str | None, problem: str | None = None) -> Response:
    """The sign-in page. It leads to `after`, or with None it sends the posted form again."""
    action, fields = url_for("signin.sign_in"), [("after", after)]
    if after is None:
        action = this_page()
        fields = [field for field in request.form.items(multi=True) if field[0] != "secret"]
    page = render_template(
        "operator/sign-in.html",
        action=action,
        fields=fields,
        resumes=after is None,
        problem=problem,
    )
    return Response(page, 401, {"WWW-Authenticate": "Bearer"})
