"""The operator's pages about results: why they rank so, pins, blocks, categories and topics."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace

import numpy as np
from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from itsdangerous import BadData, URLSafeSerializer

from striver.core.documents import Document
from striver.core.errors import NoSuchRule, StriverError
from striver.core.principals import principals_of
from striver.indexing.reader import IndexReader
from striver.serving.explain import explain_ranking
from striver.serving.fixes import describe
from striver.serving.overrides import UNMATCHED, addresses, said_of
from striver.serving.rule_edits import Rule, RuleEdit, all_rules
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
    """With `impression`, the list that a visitor got; else one ranker's own."""
    site, name = current_site(), text_argument("ranker") or "live"
    principals = principals_of(None, text_argument("as").split(","))
    asked = replace(requested_search(), ranker=site.ranker(name), principals=principals)
    impression = text_argument("impression")
    shown = site.store.log.find(impression) if impression else None
    rankers = {}
    if shown:
        asked = replace(asked, text=shown.query, filters=(), sort="", unrestricted=True)
        for frozen in shown.listing.rankers:
            with suppress(StriverError):  # A model may be damaged, or a backend switched off.
                rankers[frozen] = site.rankers.get(frozen)
    explanation = None
    if shown or not asked.is_empty:
        listing = shown.listing if shown else None
        explanation = explain_ranking(site.searcher, asked, listing, rankers)
    with site.store.read() as state:
        names = site.rankers.names(state)
    blocks = site.searcher.visible(None)
    rules = [(rule, site.overrides.present_key(rule)) for rule in site.overrides.all()]
    rules.sort(key=lambda each: (each[0].query, each[0].rank or 0))
    return render_template(
        "operator/explain.html",
        asked=asked,
        explanation=explanation,
        shown=shown,
        ranker=name,
        rankers=names,
        overrides=[(rule, addresses(rule, key), blocks.withholds(key)) for rule, key in rules],
    )


@blueprint.post("/overrides")
def override() -> ResponseReturnValue:
    site, action = current_site(), text_argument("action")
    query, key = text_argument("q"), request.form.get("key", "").strip()
    before = all_rules(site.store)
    if action == "lift":
        scope = f'"{query}"' if query else "every query"
        with suppress(NoSuchRule):
            site.overrides.lift(query, key)
        return confirm_edit(f"{key} has no pin or block for {scope} any more.", before, ".explain")
    rank = number_argument("rank", 1) if action == "pin" else None
    rule = site.overrides.set("" if action == "block everywhere" else query, key, rank)
    message = said_of(rule, RuleEdit.since(before, site.store))
    if not (rank or site.overrides.matches_indexed(rule)):
        message += f" {UNMATCHED}"
    return confirm_edit(message, before, ".explain")


@blueprint.post("/undo")
def undo() -> ResponseReturnValue:
    site = current_site()
    try:
        edit = RuleEdit.from_data(_edit_signer().loads(request.form.get("edit", "")))
    except BadData as error:
        raise StriverError("That form is damaged, or is not one of this site's.") from error
    if not edit.take_back(site.store):
        return confirm("That was undone already.", url_for(".explain"))
    site.overrides.bind()
    gone, back = (
        " ".join(dict.fromkeys(map(describe, rules))) for rules in (edit.added, edit.removed)
    )
    said = [gone and f"This no longer holds: {gone}", back and f"This holds again: {back}"]
    return confirm(" ".join(["Undone.", *said]), url_for(".explain"))


def confirm_edit(message: str, before: frozenset[Rule], endpoint: str) -> ResponseReturnValue:
    """Confirm a change of pins, blocks or fixes. Its Undo brings back the rules from `before`."""
    if not (edit := RuleEdit.since(before, current_site().store)):
        return confirm(f"{message} That was so already.", url_for(endpoint))
    token = _edit_signer().dumps(asdict(edit))
    return confirm(message, url_for(endpoint), Undo("curating.undo", {"edit": token}))


def _edit_signer() -> URLSafeSerializer:
    return URLSafeSerializer(current_site().secrets.sign("undo"))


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
    way_back = Undo("curating.correct", {"key": key, "title": text_argument("title"), **restoring})
    if text_argument("action") == "undo":
        site.categories.undo(key)
        message = f"{name} has its own categories again."
    else:
        listed = request.form.getlist("category")
        typed = request.form.get("categories", "").split(";")
        names = site.categories.correct(key, [*listed, *typed], in_use=listed)
        message = f"{name} is now in {', '.join(names) or 'no category'}."
    is_changed = site.categories.corrections().get(key) != earlier
    return confirm(message, url_for(".topics"), way_back if is_changed else None)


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
