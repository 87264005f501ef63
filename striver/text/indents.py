"""How a document's plain text shows what was a list or code: by indenting, as Markdown does.

White space adds no word to the index, a snippet or a link's quotation.
"""

BULLET_INDENT, NUMBER_INDENT, CODE_INDENT = 2, 3, 4
"""Spaces before a list's item, and before each line of code with its own indentation."""


def indented_code(code: str) -> list[str]:
    """Its lines, without the blank ones."""
    lines = code.expandtabs().splitlines()
    return [" " * CODE_INDENT + line.rstrip() for line in lines if line.strip()]
