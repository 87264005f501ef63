"""The operator's pages about failed searches: the work list, the fixes, and their effect."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_args

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from striver.core.errors import StoreUnavailable, StriverError
from striver.core.fixes import LONGEST_QUERY, Fix, FixKind
from striver.core.keys import url_key
from striver.ranking.model import DamagedModel
from striver.reporting.failed_searches import FailedQuery, WorkList, spelling, work_list
from striver.reporting.missing_content import missing_content, missing_csv
from striver.reporting.unanswered import answer_use
from striver.serving.fixes import describe, differing_words
from striver.serving.request import SearchRequest
from striver.serving.rule_edits import all_rules
from striver.web.context import current_site, flag_argument, number_argument, text_argument
from striver.web.curating import confirm_edit
from striver.web.signin import require_operator

blueprint = Blueprint("failed_searches", __name__, url_prefix="/operator/failed")
blueprint.before_request(require_operator)
blueprint.add_app_template_global(describe, "describe_fix")
blueprint.add_app_template_global(differing_words)

ROWS_A_PAGE = 20
_OTHER_QUERIES = 2_000
"""Among so many of the commonest, a synonym's preview names those that it changes too."""
_Row = TypeVar("_Row")


@dataclass(frozen=True, slots=True)
class RowPage(Generic[_Row]):
    rows: Sequence[_Row]
    start: int
    total: int
    number: int


@blueprint.get("/", strict_slashes=False)
def listing() -> str:
    work, view = work_list(current_site()), text_argument("show")
    lists = {
        "": work.rows,
        "working": [row for row in work.failing if not row.mostly_fails],
        "hidden": work.hidden,
    }
    if view not in lists:
        raise StriverError("`show` must be working or hidden.")
    page = _page_of(lists[view])
    return render_template(
        "operator/failed.html",
        recent=work.recent,
        has_clicks=any(each.search.click_count for each in work.recent.searches),
        view=view,
        sizes={name: len(rows) for name, rows in lists.items()},
        page=page,
        found_now={row.query: _found_now(row) for row in page.rows},
        longest=LONGEST_QUERY,
    )


@blueprint.get("/fix")
def fix() -> str:
    """One query. With `kind`, a fix's results before and after, and the button that makes it."""
    site, query = current_site(), text_argument("q")
    if not query:
        return render_template("operator/fix.html", query="")
    work = work_list(site)
    row, shown = work.row(query), dict[str, Any]()
    try:
        shown = _previewed(work) if text_argument("kind") else {}
    except StoreUnavailable:
        raise
    except StriverError as error:
        shown = {"problem": str(error)}
    failed = [each.search for each in work.searches(query) if each.outcome != "success"]
    return render_template(
        "operator/fix.html",
        query=query,
        row=row,
        seen=next((search.id for search in reversed(failed) if search.seen), None),
        has_restricted=len(site.searcher.visible().reader)
        < len(site.searcher.visible(None).reader),
        led_to=_led_to(query, row),
        now=None if "preview" in shown else site.fixes.results(query),
        made=[it for it in site.fixes.all() if spelling(it.query) == spelling(query)],
        **shown,
    )


@blueprint.post("/fix")
def make() -> ResponseReturnValue:
    site = current_site()
    proposed = work_list(site).measured(_proposed(text_argument("target")))
    before = all_rules(site.store)
    site.fixes.make(proposed)
    return confirm_edit(describe(proposed), before, ".listing")


@blueprint.post("/remove")
def remove() -> ResponseReturnValue:
    site, message = current_site(), "That fix has been removed."
    before = all_rules(site.store)
    for each in site.fixes.all():
        if (each.id, each.target) == (text_argument("fix"), text_argument("target")):
            site.fixes.remove(each)
            message = f"This no longer holds: {describe(each)}"
    return confirm_edit(message, before, ".fixes")


@blueprint.get("/fixes")
def fixes() -> str:
    # It loads SciPy, which a worker that only searches does without.
    from striver.reporting.fix_effects import effect_of

    site = current_site()
    work, page = work_list(site), _page_of(site.fixes.all("synonym", "pin", "redirect")[::-1])
    effects = {each.id: effect_of(each, work.since_fix(each)) for each in page.rows}
    return render_template("operator/fixes.html", page=page, effects=effects, recent=work.recent)


@blueprint.get("/missing")
def missing() -> str:
    site = current_site()
    page = _page_of(missing_content(site, work_list(site)))
    return render_template("operator/missing.html", page=page)


@blueprint.get("/missing.csv")
def download_missing() -> Response:
    site, headers = current_site(), {"Content-Disposition": "attachment; filename=missing.csv"}
    rows = missing_content(site, work_list(site))
    return Response(missing_csv(rows), mimetype="text/csv", headers=headers)


@blueprint.get("/unanswered")
def unanswered() -> str:
    use = answer_use(current_site())
    return render_template("operator/unanswered.html", use=use, page=_page_of(use.questions))


@blueprint.get("/ignored")
def ignored() -> str:
    page = _page_of(current_site().fixes.all("ignored")[::-1])
    return render_template("operator/ignored.html", page=page)


def _proposed(target: str) -> Fix:
    kind: FixKind
    for kind in get_args(FixKind):
        if kind == text_argument("kind"):
            query, term = text_argument("q"), text_argument("term")
            return current_site().fixes.propose(kind, query, target, term, flag_argument("mutual"))
    raise StriverError(f"`kind` must be one of {', '.join(get_args(FixKind))}.")


def _previewed(work: WorkList) -> dict[str, Any]:
    """The fix with its preview; or, where words stand for the page to pin, the pages to choose."""
    fixes, target = current_site().fixes, text_argument("target")
    try:
        proposed = _proposed(target)
    except StriverError:
        if request.args["kind"] != "pin" or url_key(target) or not target:
            raise
        return {"choices": fixes.results(target)}
    shown = {"proposed": proposed, "preview": fixes.preview(proposed)}
    if proposed.kind != "synonym":
        return shown
    terms = [proposed.term, *[proposed.target] * proposed.mutual]
    others = [
        query
        for query, _ in work.queries().most_common(_OTHER_QUERIES)
        if spelling(query) != spelling(proposed.query)
        if any(fixes.has_words(query, term) for term in terms)
    ]
    return shown | {"others": others}


def _led_to(query: str, row: FailedQuery | None) -> dict[str, int]:
    """What its visitors then succeeded with: lately, and in all that training has seen."""
    site, led_to = current_site(), dict(row.led_to if row else {})
    key, origin = site.searcher.parse(SearchRequest(query)).query_key, site.origin()
    with suppress(DamagedModel), site.store.read() as state:
        for pair in state.models.reformulations(origin):
            if pair.first_key == key:
                led_to[pair.later] = max(pair.visitors, led_to.get(pair.later, 0))
    return dict(sorted(led_to.items(), key=lambda each: -each[1]))


def _found_now(row: FailedQuery) -> int:
    """How many results a query has that had none, in case its pages have come meanwhile."""
    if set(row.outcomes) != {"no results"}:
        return 0
    return current_site().searcher.search(SearchRequest(row.query, local_only=True)).total


def _page_of(rows: Sequence[_Row]) -> RowPage[_Row]:
    """Past the end, as after a page's last row was dealt with, it is the last page."""
    number = max(1, min(number_argument("page", 1), -(-len(rows) // ROWS_A_PAGE)))
    start = (number - 1) * ROWS_A_PAGE
    return RowPage(rows[start : start + ROWS_A_PAGE], start, len(rows), number)
