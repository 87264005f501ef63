"""Options that several commands read alike."""

from collections.abc import Callable

import click


def column_mapping(example: str) -> Callable[[object, object, tuple[str, ...]], dict[str, str]]:
    """The callback of a repeatable option of the form FIELD=COLUMN."""

    def parse(_context: object, _option: object, pairs: tuple[str, ...]) -> dict[str, str]:
        if wrong := [pair for pair in pairs if "=" not in pair]:
            raise click.BadParameter(f"write {wrong[0]!r} as FIELD=COLUMN, such as {example}.")
        return {pair.partition("=")[0].strip().lower(): pair.partition("=")[2] for pair in pairs}

    return parse
