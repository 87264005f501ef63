"""`striver answer` and `striver unanswered`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import orjson
from click.core import ParameterSource

from striver.cli.output import check_output, json_option, print_json, print_table, printable
from striver.cli.sites import SEARCH_PATIENCE, group_option, open_site, user_option
from striver.core.decoding import read_lines
from striver.core.errors import StriverError
from striver.indexing.options import LANGUAGES
from striver.mining.answers.question_words import is_question

MAX_CANDIDATES, LONGEST_TEXT = 1_000_000, 10_000
_OF_FILES, _OF_SITES = ("scores", "semantic", "language"), ("user", "groups", "filters")


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("question", nargs=-1)
@user_option
@group_option
@click.option("--filter", "filters", multiple=True, metavar="FIELD:VALUE", help="Repeat it.")
@click.option(
    "--candidates",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help='Rank these, with no site: lines of {"question", "candidates": [{"text"}]}.',
)
@click.option(
    "--scores",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="With --candidates: write a JSON list of scores here for each line.",
)
@click.option(
    "--semantic",
    is_flag=False,
    flag_value="",
    metavar="[MODEL]",
    help="With --candidates: compare embeddings too.",
)
@click.option(
    "--language",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    default="english",
    metavar="NAME",
    help="With --candidates: their language. Default: english.",
)
@json_option
def answer(
    question: tuple[str, ...],
    user: str | None,
    groups: tuple[str, ...],
    filters: tuple[str, ...],
    candidates: Path | None,
    scores: Path | None,
    semantic: str | None,
    language: str,
    as_json: bool,
) -> None:
    """Quote what answers a question, if anything surely does. Nothing is logged."""
    if mistyped := [word for word in question if word.startswith("--") and " " not in word]:
        raise click.NoSuchOption(mistyped[0])
    source = click.get_current_context().get_parameter_source
    others = _OF_SITES if candidates else _OF_FILES
    is_mixed = any(source(name) is ParameterSource.COMMANDLINE for name in others)
    if is_mixed or bool(question) == bool(candidates) or (candidates and not scores):
        raise click.UsageError(
            "Give either a question, with any --user, --group and --filter; "
            "or --candidates and --scores, with any --semantic and --language."
        )
    if candidates and scores:
        count = _score_file(candidates, scores, semantic, language)
        if as_json:
            print_json({"questions": count})
        click.echo(f"Wrote the scores for {count:,} questions to {scores}.", err=True)
    else:
        _ask(" ".join(question), user, groups, filters, as_json)


@click.command()
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="How many.")
@json_option
def unanswered(limit: int, as_json: bool) -> None:
    """List visitors' questions of the last 30 days that got no answer, or none that helped."""
    from striver.reporting.unanswered import answer_use

    use = answer_use(open_site())
    rows, total = use.questions[:limit], len(use.questions)
    if as_json:
        print_json(replace(use, questions=rows))
        return
    if rows:
        cells = ([row.question, row.no_answer, row.unhelpful] for row in rows)
        print_table(["question", "got no answer", "was no help"], cells)
    click.echo(
        f"Answered {use.answered:,} of {use.answered + use.unanswered:,} questions. "
        f"Opened: {use.opened:,}. Helped: {use.helpful:,}. Did not: {use.unhelpful:,}."
        + f" --limit {total} lists all that failed."
        * (total > limit)
    )


def _ask(
    question: str,
    user: str | None,
    groups: tuple[str, ...],
    filters: tuple[str, ...],
    as_json: bool,
) -> None:
    site = open_site(patience=SEARCH_PATIENCE)
    found = site.answer(question, user=user, groups=groups, filters=filters)
    if not site.settings.answers:
        click.echo(
            "Answers are off. To turn them on, remove `answers` from striver.toml.", err=True
        )
    if as_json:
        print_json({"answer": found and found.to_json() | {"click_url": None, "ticket": None}})
    elif found:
        lines = found.lead.text.splitlines()
        for number, line in enumerate(found.lines, 1):
            lines.append(
                {"bullets": "  - ", "steps": f"  {number}. "}.get(found.form, "    ") + line
            )
        click.echo("\n".join([*map(printable, lines), *["…"] * found.is_cut, ""]))
        click.secho(
            printable(" › ".join([found.title or found.id, *found.place.breadcrumb])), bold=True
        )
        click.secho(printable(found.link or found.key), fg="green")
    elif is_question(question, site.settings.language):
        click.echo("No sure answer. Try `striver search`.")
    else:
        click.echo("That does not read as a question. End it with a question mark.")


def _score_file(candidates: Path, scores: Path, semantic: str | None, language: str) -> int:
    from striver.indexing.embedding import encoder, fetch_model
    from striver.mining.answers.model import shipped_model
    from striver.mining.answers.sentence_lists import sentence_pools

    check_output(scores, candidates)
    questions = list(_read_questions(candidates))
    if not questions:
        raise StriverError(f"{candidates} has no questions.")
    embed = None if semantic is None else encoder(fetch_model(semantic))
    model, lines = shipped_model(embed is not None), []
    for pool in sentence_pools(questions, language):
        measured = pool.embedded(embed, range(len(pool.candidates))) if embed else pool
        values = model.scores(measured).tolist()
        lines.append(orjson.dumps(values, option=orjson.OPT_APPEND_NEWLINE))
    scores.write_bytes(b"".join(lines))
    return len(lines)


def _read_questions(path: Path) -> Iterator[tuple[str, list[str]]]:
    total = 0
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        try:
            question, texts = _question(line)
            if (total := total + len(texts)) > MAX_CANDIDATES:
                raise ValueError(f"there are over {MAX_CANDIDATES:,} candidates. Split the file")
        except ValueError as error:
            raise StriverError(f"{path}, line {number}: {error}.") from None
        yield question, texts


def _question(line: str) -> tuple[str, list[str]]:
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError as error:
        raise ValueError(f"it is not JSON ({error.msg}). Write one object a line") from None
    match record:
        case {"question": str(question), "candidates": list(candidates)}:
            given = [each.get("text") if isinstance(each, dict) else each for each in candidates]
            texts = [each for each in given if isinstance(each, str)]
            if max(map(len, [question, *texts])) > LONGEST_TEXT:
                raise ValueError(f"a text has over {LONGEST_TEXT:,} characters. Give sentences")
            if len(texts) == len(given):
                return question, texts
    raise ValueError('write {"question": "…", "candidates": [{"text": "…"}]}')
