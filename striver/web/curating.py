"""The operator's pages about results: why they rank so, pins, blocks, categories and topics."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.core.principals import principals_of
from striver.indexing.reader import IndexReader
from striver.serving.explain import explain_ranking
from striver.serving.overrides import UNMATCHED, addresses
from striver.text.words import lower
from striver.web.context import (
    current_site,
    list_argument,
    number_argument,
    requested_search,
    text_argument,
)
from striver.web.forms import Undo, confirm
from striver.web.signin import local_path, require_operator

blueprint = Blueprint("curating", __name__, url_prefix="/operator")
blueprint.before_request(require_operator)


@blueprint.get("/explain")
def explain() -> str:
    site, name = current_site(), text_argument("ranker") or "live"
    principals = principals_of(None, text_argument("as").split(","))
    asked = replace(requested_search(), ranker=site.ranker(name), principals=principals)
    explanation = explain_ranking(site.searcher, asked)
    with site.store.read() as state:
        names = site.rankers.names(state)
    return render_template(
        "operator/explain.html",
        explanation=explanation,
        ranker=name,
        rankers=names,
        overrides=[
            (it, addresses(it, site.overrides.present_key(it))) for it in site.overrides.all()
        ],
    )


@blueprint.post("/overrides")
def override() -> ResponseReturnValue:
    overrides, action = current_site().overrides, text_argument("action")
    query, key = text_argument("q"), request.form.get("key", "")
    if action == "lift":
        overrides.lift(query, key)
    elif action == "pin":
        overrides.set(query, key, number_argument("rank", 1))
    else:
        rule = overrides.set("" if action == "block everywhere" else query, key, None)
        if not overrides.matches_indexed(rule):
            flash(UNMATCHED)
    return _back()


@blueprint.get("/categories")
def categories() -> str:
    """The form for one document. Its result's link gives what the index does not hold."""
    site, key = current_site(), text_argument("key")
    if not key:
        return topics()
    document = site.index.reader().document(key) or Document(key, text_argument("title"))
    correction = site.categories.corrections().get(key)
    chosen = (document.categories or list_argument("shown")) if correction is None else correction
    names = {lower(name): name for name in (*chosen, *site.categories.names())}
    return render_template(
        "operator/categories.html",
        key=key,
        title=document.title or document.id,
        is_corrected=correction is not None,
        chosen=set(map(lower, chosen)),
        names=sorted(names.items()),
        after=local_path(request.args.get("after", "")),
    )


@blueprint.post("/categories")
def correct() -> ResponseReturnValue:
    site, key = current_site(), text_argument("key")
    if not key:
        raise StriverError("`key` must name a document. Choose a result's category to correct it.")
    name = f"“{text_argument('title') or key}”"
    earlier = site.categories.corrections().get(key)
    restoring = {"action": "undo"} if earlier is None else {"category": earlier}
    undo = Undo("curating.correct", {"key": key, "title": text_argument("title"), **restoring})
    if text_argument("action") == "undo":
        site.categories.undo(key)
        message = f"{name} has its own categories again."
    else:
        listed = request.form.getlist("category")
        typed = request.form.get("categories", "").split(";")
        names = site.categories.correct(key, [*listed, *typed], in_use=listed)
        message = f"{name} is now in {', '.join(names) or 'no category'}."
    is_changed = site.categories.corrections().get(key) != earlier
    return confirm(message, url_for(".topics"), undo if is_changed else None)


@blueprint.get("/topics")
def topics() -> str:
    from striver.mining.classify.training import HOW_TO_LABEL
    from striver.serving.topics import site_overview

    site = current_site()
    reader, corrections = site.searcher.visible().reader, site.categories.corrections()
    overview = site_overview(reader, site.settings.language)
    if label := text_argument("topic"):
        keys = next((each.keys for each in overview.topics if each.label == label), ())
        return render_template("operator/topic.html", label=label, titles=_titles(reader, keys))
    return render_template(
        "operator/topics.html",
        overview=overview,
        categoriser=site.categories.categoriser(),
        corrections=corrections,
        titles=_titles(site.index.reader(), list(corrections)),
        how_to_label=HOW_TO_LABEL,
    )


def _titles(reader: IndexReader, keys: Sequence[str]) -> dict[str, str]:
    docs = reader.find(keys)
    return dict(zip(docs, reader.titles(np.array(list(docs.values()), np.intp)), strict=True))


def _back() -> ResponseReturnValue:
    return redirect(local_path(request.form.get("after", "")) or url_for(".explain"), 303)
