"""What commands print: results on standard output, progress on standard error."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import monotonic

import click
import orjson

from striver.core.errors import StriverError

json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")


def check_output(output: Path, *inputs: Path) -> None:
    if not output.parent.is_dir():
        raise StriverError(f"There is no folder {output.parent} to write {output.name} in.")
    if output.is_file() and any(map(output.samefile, inputs)):
        raise StriverError(f"{output} is also an input, and would be lost. Name another file.")


def print_json(value: object) -> None:
    """Print dataclasses, arrays and plain data as JSON."""
    click.echo(orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY))


def printable(text: str) -> str:
    """The text without control characters, which a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table whose cells are shown as text, never as markup."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(name, overflow="fold") for name in header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print(table)


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Show progress; call the yielded function after each step."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task(description, total=total)
        steps, shown_at = 0, 0.0

        def advance() -> None:
            nonlocal steps, shown_at
            steps += 1
            if (now := monotonic()) > shown_at + 0.05:  # A step may be quicker than showing it.
                shown_at = now
                bar.update(task, completed=steps)

        try:
            yield advance
        finally:
            bar.update(task, completed=steps)
