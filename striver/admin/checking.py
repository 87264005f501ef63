"""Whether each part of a site is sound, and what mends it. This reads every byte."""

from collections.abc import Iterator

from striver.admin.sources.checking import source_problems
from striver.core.errors import StriverError
from striver.engines.diagnosis import Finding, diagnose
from striver.ingest.pictures.folders import collections_with_pictures
from striver.site import Site


def check_site(site: Site, query: str | None = None) -> list[Finding]:
    """`query` has words that the engines should find."""
    findings = [*_model(site), *_collections(site)]
    findings += diagnose(site.settings.engines, site.settings.deadline, query)
    collections = {*site.index.collections(), *site.index.reader().problems}
    pictured = collections_with_pictures(site.index.folder)
    findings += _pictures(site) if pictured else ()
    if not (collections or site.settings.engines or site.settings.sources):
        advice = (
            "There are none. Run `striver index PATH_OR_URL`, or add an engine to striver.toml."
        )
        findings.append(Finding("sources", "problem", advice))
    for name, problem in source_problems(site.folder, site.settings).items():
        kind, target = site.settings.sources[name].target
        is_missing = kind == "collection" and target not in collections
        if not problem and is_missing and target not in pictured:
            problem = f"Its collection, {target}, is missing. Run `striver sync`."
        findings.append(_finding(f"source {name}", problem, "It can be read."))
    try:
        site.secrets  # noqa: B018  Reading them is the check.
    except StriverError as error:
        findings.append(Finding("secrets", "problem", str(error)))
    try:
        site.store.verify()
        return [
            *findings,
            *_stored(site),
            Finding("database", "ok", "It is sound, and takes writes."),
        ]
    except StriverError as error:
        return [*findings, Finding("database", "problem", str(error))]


def _finding(part: str, problem: str | None, otherwise: str) -> Finding:
    return Finding(part, "problem", problem) if problem else Finding(part, "ok", otherwise)


def _model(site: Site) -> Iterator[Finding]:
    if site.settings.semantic:
        yield _finding("embedding model", site.index.verify_model(), "It loads.")


def _collections(site: Site) -> Iterator[Finding]:
    problems = site.index.verify()
    sizes = site.index.collections()
    for name in sorted({*sizes, *problems}):
        source = f"collection {name}"
        if name in problems:
            yield Finding(source, "problem", problems[name])
        elif not sizes[name]:
            advice = f"It is empty. Run `striver index PATH_OR_URL --collection {name}`."
            yield Finding(source, "warning", advice)
        elif not site.settings.backends:
            yield Finding(source, "warning", "It is not searched, because `backends` is empty.")
        else:
            yield Finding(source, "ok", f"{sizes[name]:,} documents.")


def _pictures(site: Site) -> Iterator[Finding]:
    index = site.pictures.index
    damaged = ", ".join(index.places.verify() | index.thumbnails.verify())
    problem = damaged and f"Those of {damaged} are damaged. Run `striver sync`."
    yield _finding("pictures", problem, f"{len(index.places.reader()):,} places show one.")


def _stored(site: Site) -> Iterator[Finding]:
    """The models, the categoriser, the extracted fields and the blocks."""
    with site.store.read() as state:
        damaged, in_use = state.models.damaged(), state.models.in_use()
    for version, problem in damaged.items():
        yield Finding(f"model {version}", "problem" if version in in_use else "warning", problem)
    if site.categories.is_damaged():
        yield Finding("categoriser", "problem", "It is damaged. Run `striver retrain`.")
    for field in site.extraction.fields():
        yield _finding(f"extracted field {field.name}", field.problem(), "It is sound.")
    site.overrides.bind()
    for rule in site.overrides.all():
        if not (site.settings.engines or site.overrides.matches_indexed(rule)):
            advice = "No indexed document has this address. Check it, or lift it with --remove."
            yield Finding(f"{'pin' if rule.rank else 'block'} {rule.key}", "warning", advice)
