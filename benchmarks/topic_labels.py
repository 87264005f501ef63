"""Whether the topic panel's labels describe their groups, on Debian's manuals.

python -m benchmarks.topic_labels show QUERIES > groups.txt
python -m benchmarks.topic_labels score QUERIES LABELS

QUERIES has a line `manual<TAB>query` for each search. `show` prints its groups for a judge, who
writes a line `{"manual", "query", "label", "describes": true or false}` for each to LABELS.

Beside this file stand topic_queries_*.tsv, and the held-out ones' labels, which are model-labelled.
Rules may be developed on the development queries, never on the held-out ones.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import orjson
from scipy.stats import binomtest

from benchmarks.common import SCRATCH
from benchmarks.manual_queries import MANUALS, Manual
from benchmarks.manuals import index_folders
from striver import Site
from striver.cli.output import print_table
from striver.serving.request import SearchRequest

_MANUALS = MANUALS | {
    "flask": Manual(
        "python-flask-doc", "usr/share/doc/python-flask-doc/html", MANUALS["python"].left_out
    ),
    "gnuplot": Manual(
        "gnuplot-doc", "usr/share/doc/gnuplot/htmldocs", ("node648.html", "node649.html")
    ),
    "handbook": Manual("debian-handbook", "usr/share/doc/debian-handbook/html/en-US", ()),
}

Search = tuple[str, str, int, dict[str, list[str]]]
"""The manual, the query, how many results it lists, and each label's members."""


def searches(queries: Path) -> Iterator[Search]:
    """A member is its title, and the headings down to the place that was found."""
    by_manual = defaultdict(list)
    for line in filter(None, queries.read_text().splitlines()):
        manual, query = line.split("\t")
        by_manual[manual].append(query)
    for manual, own in by_manual.items():
        source = _MANUALS[manual].folder, _MANUALS[manual].left_out
        with Site.open(index_folders(SCRATCH / "topics" / manual, {manual: source})) as site:
            for query in own:
                listed = site.searcher.serve(SearchRequest(query))
                groups = {
                    topic.label: [
                        " > ".join([each.title.text, *each.places[0].breadcrumb])
                        for each in listed.candidates.previews(topic.keys)
                    ]
                    for topic in site.searcher.topics(listed).offered
                }
                yield manual, query, len(listed.keys), groups


def show(queries: Path) -> None:
    for manual, query, results, groups in searches(queries):
        print(f"\n== {manual}: {query} ({results} results, {len(groups)} groups)")
        for label, members in groups.items():
            print(f"[{label}]", *(f"    {member[:200]}" for member in members), sep="\n")


def score(queries: Path, labels: Path) -> None:
    lines = map(orjson.loads, labels.read_bytes().splitlines())
    judged = {(it["manual"], it["query"], it["label"]): it["describes"] for it in lines}
    found = list(searches(queries))
    rows = []
    for name in (*dict.fromkeys(manual for manual, *_ in found), "all"):
        own = [each for each in found if name in (each[0], "all")]
        shown = [(manual, query, label) for manual, query, _, groups in own for label in groups]
        if missing := [each for each in shown if each not in judged]:
            raise SystemExit(
                f"{labels} does not judge {len(missing)} groups, such as {missing[0]}."
            )
        good = sum(judged[each] for each in shown)
        share = "-"
        if shown:
            low, high = binomtest(good, len(shown)).proportion_ci()
            share = f"{good / len(shown):.0%} ({low:.0%} to {high:.0%})"
        rows.append((name, len(own), sum(bool(each[3]) for each in own), len(shown), good, share))
    print_table(("Manual", "Queries", "With topics", "Labels", "Describe", "Share"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for command, files in ((show, ["queries"]), (score, ["queries", "labels"])):
        own = commands.add_parser(command.__name__)
        own.set_defaults(command=command)
        for name in files:
            own.add_argument(name, type=Path)
    arguments = vars(parser.parse_args())
    arguments.pop("command")(**arguments)


if __name__ == "__main__":
    main()
