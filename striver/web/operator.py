"""The operator's pages that report: the overview, its details, sources, models and experiments."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, get_args

from flask import Blueprint, Response, render_template, request, url_for
from flask.typing import ResponseReturnValue

from striver.core.decoding import STDIN
from striver.core.errors import StriverError
from striver.core.records import Origin
from striver.experiments import lifecycle
from striver.experiments.undoing import Checkpoint, change_once, undo_change
from striver.ranking.interleaving import METHODS
from striver.retrieval.known_fields import KnownFields, kinds_of
from striver.store.store import State
from striver.web.context import current_site, flag_argument, number_argument, text_argument
from striver.web.forms import Undo, confirm
from striver.web.health import can_search
from striver.web.signin import require_operator

if TYPE_CHECKING:
    from striver.reporting.report import Report

blueprint = Blueprint("operator", __name__, url_prefix="/operator")
blueprint.before_request(require_operator)
_LISTED = 10
_STATES = {"promoted": "replaced", "tested": "put on trial", "rejected": "not good enough"}


# Reporting loads SciPy, which a worker that only searches does without.
@blueprint.get("/", strict_slashes=False)
def report() -> str:
    from striver.reporting.renderers import render_overview
    from striver.reporting.site_overview import build_overview, reported_origin

    site = current_site()
    origin = reported_origin(site, _chosen_origin(), site.searcher.deployment().experiment)
    overview = build_overview(site, origin, can_search=can_search(site))
    body = render_overview(overview, request.script_root)
    return render_template("operator/overview.html", body=body, other_origin=_other_than(origin))


@blueprint.get("/details")
def details() -> str:
    from striver.reporting.renderers import render_body

    value = _report()
    return render_template(
        "operator/details.html",
        body=render_body(value),
        origin=value.origin,
        other_origin=_other_than(value.origin),
    )


@blueprint.get("/report.<any(json, csv, html):kind>")
def download(kind: str) -> Response:
    from striver.reporting.renderers import render_csv, render_json, render_page

    render = {"json": render_json, "csv": render_csv, "html": render_page}[kind]
    mimetype = "application/json" if kind == "json" else f"text/{kind}"
    headers = {"Content-Disposition": f"attachment; filename=report.{kind}"}
    return Response(render(_report()), mimetype=mimetype, headers=headers)


@blueprint.get("/sources")
def sources() -> str:
    from striver.admin.sources.catalogue import Catalogue
    from striver.engines.diagnosis import diagnose
    from striver.reporting.sentences import ago, counted
    from striver.reporting.upkeep import read_upkeep

    site, now = current_site(), time.time()
    upkeep, reader, settings = read_upkeep(site, now), site.index.reader(), site.settings
    described = [] if upkeep.settings_problem else Catalogue(site.folder).describe()
    health = {each.name: each for each in upkeep.sources}
    findings = diagnose(settings.engines, settings.deadline) if flag_argument("test") else []
    return render_template(
        "operator/sources.html",
        upkeep=upkeep,
        sources=[(each, health.get(each.name)) for each in described],
        names=health,
        tested={each.source: each for each in findings},
        collections=dict.fromkeys(reader.problems, 0) | site.index.collections(),
        fields={name: kinds_of(reader, name) for name in KnownFields(reader, tuple)},
        pushed=STDIN,
        now=now,
        ago=ago,
        counted=counted,
    )


@blueprint.get("/models")
def models() -> str:
    from striver.reporting.sentences import spoken
    from striver.reporting.site_overview import what_is_live
    from striver.reporting.terms import explained

    site = current_site()
    origin = site.rankers.served(_origin())
    is_simulated = origin != site.rankers.served("real")
    live_for = {"real visitors" if is_simulated else "visitors": what_is_live(site, "real")}
    live_for |= {"simulated users": what_is_live(site, origin)} if is_simulated else {}
    deployments = list(map(site.searcher.deployment, get_args(Origin)))
    serving = {it.id for each in deployments for it in (each.experiment, each.holdback) if it}
    with site.store.read() as state:
        seen, lineage = Checkpoint.of(state), state.models.lineage(origin)
        entries, experiments = state.models.entries()[::-1], state.experiments.all()[::-1]
        states, rankers = state.models.states(), site.rankers.names(state)
    promoted = {version for version, its in states.items() if its == "live"}
    states |= dict.fromkeys(promoted - {each.live for each in deployments}, "damaged")
    shown = None if flag_argument("all") else _LISTED
    newest = [e for e in entries if e in entries[:shown] or e.version in promoted]
    recent = [e for e in experiments if e in experiments[:shown] or e.id in serving]
    return render_template(
        "operator/models.html",
        origin=origin,
        other_origin=None if site.settings.demo else _other_than(origin),
        is_simulated=is_simulated,
        live_for=live_for,
        lineage=lineage,
        seen=str(seen),
        entries=newest,
        older_models=len(entries) - len(newest),
        states={version: _STATES.get(its, its) for version, its in states.items()},
        promoted=promoted,
        experiments=recent,
        older_experiments=len(experiments) - len(recent),
        serving=serving,
        rankers=rankers,
        methods=METHODS,
        terms=explained([*rankers, *METHODS]),
        spoken=spoken,
    )


@blueprint.post("/models")
def change_model() -> ResponseReturnValue:
    rankers, origin, version = current_site().rankers, _origin(), text_argument("promote")
    change = lifecycle.promote_by_hand if version else lifecycle.roll_back_by_hand
    name = version or text_argument("rollback") or "live"
    return _change(lambda state: change(state, rankers, name, origin, time.time()))


@blueprint.post("/experiments")
def start_experiment() -> ResponseReturnValue:
    rankers, origin, names = current_site().rankers, _origin(), request.form.getlist("ranker")
    method, share = text_argument("method"), number_argument("percent", 100) / 100

    def start(state: State) -> str:
        old = lifecycle.operators_experiment(state, rankers.served(origin))
        new = lifecycle.start_experiment(
            state, rankers, names, time.time(), method=method, share=share, origin=origin
        )
        if old and (old.rankers, old.method, old.share) == (new.rankers, method, share):
            raise StriverError(f"Experiment {old.id} ({old.sides}) is running already.")
        whom = "simulated users" if new.origin and not rankers.is_demo else "visitors"
        return f"Started experiment {new.id}: {new.sides}, for {share:.0%} of {whom}."

    return _change(start)


@blueprint.post("/experiments/stop")
def stop_experiments() -> ResponseReturnValue:
    only = number_argument("experiment", 0) or None
    return _change(lambda state: lifecycle.stop_by_hand(state, time.time(), only))


@blueprint.post("/models/undo")
def undo() -> ResponseReturnValue:
    before, after = (Checkpoint.parse(text_argument(name)) for name in ("back_to", "seen"))
    return _change(lambda state: undo_change(state, before, after, time.time()), is_undo=True)


def _change(make: Callable[[State], str], is_undo: bool = False) -> ResponseReturnValue:
    """A form says in `seen` what its page showed. A script need not."""
    fields = [it for it in request.values.items(multi=True) if it[0] not in ("csrf", "secret")]
    with current_site().store.change() as state:
        seen = Checkpoint.parse(text_argument("seen") or str(Checkpoint.of(state)))
        done, after = change_once(state, repr([request.path, fields]), seen, make)
    way_back = Undo("operator.undo", {"back_to": str(seen), "seen": str(after)})
    return confirm(done, url_for(".models"), way_back if after and not is_undo else None)


def _other_than(origin: Origin) -> Origin | None:
    """The other kind of traffic, if there is any."""
    other: Origin = "real" if origin == "simulated" else "simulated"
    return other if current_site().store.log.has(other) else None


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
