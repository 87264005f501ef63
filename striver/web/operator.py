"""The operator's pages about learning: the report, experiments and models."""

import time
from typing import TYPE_CHECKING

from flask import Blueprint, Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from striver.core.errors import StriverError
from striver.core.records import Origin
from striver.experiments import lifecycle
from striver.ranking.interleaving import METHODS
from striver.web.context import current_site, number_argument, text_argument
from striver.web.signin import require_operator

if TYPE_CHECKING:
    from striver.reporting.report import Report

blueprint = Blueprint("operator", __name__, url_prefix="/operator")
blueprint.before_request(require_operator)


# Reporting loads SciPy, which a worker that only searches does without.
@blueprint.get("/", strict_slashes=False)
def report() -> str:
    from striver.reporting.renderers import render_body

    log, value = current_site().store.log, _report()
    return render_template(
        "operator/report.html",
        report=value,
        body=render_body(value),
        origin=value.origin,
        both_origins=log.has("real") and log.has("simulated"),
    )


@blueprint.get("/report.<any(json, csv, html):kind>")
def download(kind: str) -> Response:
    from striver.reporting.renderers import render_csv, render_json, render_page

    render = {"json": render_json, "csv": render_csv, "html": render_page}[kind]
    mimetype = "application/json" if kind == "json" else f"text/{kind}"
    headers = {"Content-Disposition": f"attachment; filename=report.{kind}"}
    return Response(render(_report()), mimetype=mimetype, headers=headers)


@blueprint.get("/models")
def models() -> str:
    site = current_site()
    origin = site.rankers.served(_origin())
    with site.store.read() as state:
        return render_template(
            "operator/models.html",
            origin=origin,
            live=state.models.live(origin),
            entries=state.models.entries()[::-1],
            states=state.models.states(),
            running=state.experiments.running(origin) or state.experiments.holdback(origin),
            experiments=state.experiments.all()[::-1],
            rankers=site.rankers.names(state),
            methods=METHODS,
        )


@blueprint.post("/models")
def change_model() -> ResponseReturnValue:
    site, origin, version = current_site(), _origin(), text_argument("promote")
    with site.store.change() as state:
        if version:
            done = lifecycle.promote_by_hand(state, site.rankers, version, origin, time.time())
        else:
            name = text_argument("rollback") or "live"
            done = lifecycle.roll_back_by_hand(state, site.rankers, name, origin, time.time())
    return _say(done)


@blueprint.post("/experiments")
def start_experiment() -> ResponseReturnValue:
    site, origin, names = current_site(), _origin(), request.form.getlist("ranker")
    method, share = text_argument("method"), number_argument("percent", 100) / 100
    with site.store.change() as state:
        started = lifecycle.start_experiment(
            state, site.rankers, names, time.time(), method=method, share=share, origin=origin
        )
    return _say(f"Started experiment {started.id}.")


@blueprint.post("/experiments/stop")
def stop_experiments() -> ResponseReturnValue:
    only = number_argument("experiment", 0) or None
    with current_site().store.change() as state:
        done = lifecycle.stop_by_hand(state, time.time(), only)
    return _say(done)


def _origin() -> Origin:
    return current_site().origin(_chosen_origin())


def _chosen_origin() -> Origin | None:
    match text_argument("origin"):
        case "":
            return None
        case "real" | "simulated" as chosen:
            return chosen
    raise StriverError("`origin` must be real or simulated.")


def _report() -> "Report":
    from striver.reporting.report import build_report

    return build_report(current_site(), _chosen_origin(), number_argument("experiment", 0) or None)


def _say(message: str) -> ResponseReturnValue:
    flash(message)
    return redirect(url_for(".models"), 303)
