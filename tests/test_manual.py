"""The manual agrees with the product: its settings, commands, links, paths and figures."""

import re
import shlex
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import click
import pytest
from markdown_it import MarkdownIt

from striver import StriverError
from striver.cli import COMMANDS, main
from striver.settings import Settings, parse_settings

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
SOURCE_FOLDERS = ("striver", "tests", "benchmarks", "templates", "static", ".ci")
# Pages may leave out `striver/`. In any other word with a slash, `.py` marks a source path.
SOURCE_PATH = re.compile(rf"({'|'.join(map(re.escape, SOURCE_FOLDERS))})/[\w./-]*|[\w./-]+\.py")
# `striver` or `./run` where a shell, cron or systemd would take it for the program.
INVOCATION = re.compile(r"(?m)(?:^|&& |\| |/bin/)(striver|\./run) +([^|;&>\n]*)")


@cache
def tokens(page):
    """The page's Markdown tokens, each followed by those inside it."""
    blocks = MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def code(page):
    """The text of the page's code blocks and spans, with continued lines joined."""
    found = [token for token in tokens(page) if token.type in ("fence", "code_inline")]
    return [token.content.replace("\\\n", " ") for token in found]


def anchors(page):
    """GitHub's anchors: a repeated heading gets a number."""
    found = set()
    for opening, heading in zip(tokens(page), tokens(page)[1:], strict=False):
        if opening.type == "heading_open":
            text = "".join(child.content for child in heading.children)
            anchor = slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            repeats = 0
            while anchor in found:
                repeats += 1
                anchor = f"{slug}-{repeats}"
            found.add(anchor)
    return found


def refused_settings(page):
    for token in tokens(page):
        if token.type == "fence" and token.info == "toml":
            try:
                parse_settings(token.content, f"line {token.map[0] + 1}")
            except StriverError as error:
                yield str(error)


def broken_links(page):
    for token in tokens(page):
        link = token.attrs.get("href") or token.attrs.get("src")
        if link and not (url := urlsplit(link)).scheme:
            target = page.parent / unquote(url.path) if url.path else page
            if not target.exists() or (url.fragment and url.fragment not in anchors(target)):
                yield link


def missing_paths(page):
    for text in code(page):
        modules = re.findall(r"\bbenchmarks\.(\w+)", text)
        paths = [word for word in text.split() if SOURCE_PATH.fullmatch(word)]
        for path in (*paths, *(f"benchmarks/{module}.py" for module in modules)):
            if not (ROOT / path).exists() and not any((ROOT / "striver").rglob(path)):
                yield path


def unknown_commands(page):
    for text in code(page):
        for program, line in INVOCATION.findall(text):
            words = [word.strip("[]") for word in shlex.split(line, comments=True)]
            if program == "striver" or words[:1] not in (["test"], ["lint"]):
                yield from unknown_words(main, words)


def unknown_words(command, words):
    """The subcommands and options among the words that the command does not have."""
    context = click.Context(command)
    options = {
        name: option
        for option in command.get_params(context)
        for name in (*option.opts, *option.secondary_opts)
    }
    remaining = iter(words)
    for word in remaining:
        if re.match(r"--?[A-Za-z]", word):
            name, _, value = word.partition("=")
            if name not in options:
                yield word
            elif not options[name].is_flag and not value:
                next(remaining, None)
        elif isinstance(command, click.Group) and word not in ("COMMAND", "…"):
            subcommand = command.get_command(context, word)
            yield from unknown_words(subcommand, remaining) if subcommand else [word]
            return


def installs_by_name(page):
    """The package called `striver` on PyPI is another project."""
    for text in code(page):
        yield from re.findall(r"\binstall (?:-\S+ )*['\"]?(striver)(?![\w/-])", text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.parametrize(
    "check", [refused_settings, broken_links, missing_paths, unknown_commands, installs_by_name]
)
def test_each_page_is_right(check, page):
    assert list(check(page)) == []


@pytest.mark.parametrize(
    ("check", "template", "right", "wrong"),
    [
        (refused_settings, '```toml\n{}language = "german"\n```', "", "[index]\n"),
        (broken_links, "[a]({}.md)", "page", "gone"),
        (broken_links, "![a]({}.md)", "page", "gone"),
        (broken_links, "# The `SVM`'s use\n[a](#{})", "the-svms-use", "the-svm"),
        (broken_links, "# A\n# A\n\n| b |\n|---|\n| [a](page.md#{}) |", "a-1", "a-2"),
        (broken_links, "# A\n```sh\n# B\n```\n[a](#{})", "a", "b"),
        (missing_paths, "`striver/{}/`", "cli", "gone"),
        (missing_paths, "`cli/{}.py`", "__init__", "gone"),
        (missing_paths, "```sh\ntests/servers/{} pytest\n```", "run", "gone"),
        (missing_paths, "`python -m benchmarks.{}`", "load", "gone"),
        (unknown_commands, "`striver {}`", "status", "state"),
        (unknown_commands, "`striver model {}`", "list", "lost"),
        (unknown_commands, "`striver report [--{} FILE]`", "html", "pdf"),
        (unknown_commands, "```sh\nstriver ltr learn \\\n {} 3 a b  # --x\n```", "-c", "-q"),
        (unknown_commands, "```\ncd a && ./run --site b retrain --{}\n```", "dry-run", "port"),
        (unknown_commands, "```ini\nExecStart=/a/bin/striver --{} b serve\n```", "site", "dir"),
        (installs_by_name, "`pip install '{}[semantic]'`", ".", "striver"),
    ],
)
def test_each_check_tells_right_from_wrong(tmp_path, check, template, right, wrong):
    def faults(folder, word):
        page = tmp_path / folder / "page.md"
        page.parent.mkdir()
        page.write_text(template.format(word))
        return list(check(page))

    assert faults("right", right) == []
    assert faults("wrong", wrong) != []


def test_the_readme_quotes_only_measured_figures():
    def figures(text):
        return set(re.findall(r"\d+\.\d+%?|\d+%", text))

    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    quoted = figures(readme[readme.index("## Measured") : readme.index("## Manual")])
    assert quoted
    assert quoted - figures((DOCS / "measurements.md").read_text(encoding="utf-8")) == set()


def test_every_setting_and_command_is_documented():
    settings, commands = (DOCS / "settings.md").read_text(), (DOCS / "commands.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in settings] == []
    assert [name for name in COMMANDS if f"`{name}" not in commands] == []
