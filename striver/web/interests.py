"""The operator's page on what visitors want: the searches that rise, and the feeds."""

import time

from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue

from striver.web.context import current_site, number_argument, text_argument
from striver.web.forms import confirm
from striver.web.signin import require_operator

blueprint = Blueprint("interests", __name__, url_prefix="/operator")
blueprint.before_request(require_operator)
_LISTED_FEEDS = 100


@blueprint.get("/rising")
def rising() -> str:
    from striver.reporting.rising import rising_searches

    site, days = current_site(), number_argument("days", 7)
    found = rising_searches(site.store.database, "real", time.time(), days)
    feeds = site.store.subscriptions.all()
    return render_template(
        "operator/rising.html", rising=found, feeds=feeds[:_LISTED_FEEDS], feed_count=len(feeds)
    )


@blueprint.post("/feeds/revoke")
def revoke() -> ResponseReturnValue:
    current_site().store.subscriptions.revoke(text_argument("id"))
    return confirm("The feed has ended.", url_for(".rising"))
