"""Man pages, read as the HTML that mandoc makes of them."""

import re
import shutil
from dataclasses import replace
from html import unescape

from striver.core.errors import StriverError
from striver.ingest.formats import html
from striver.ingest.formats.dates import iso_date_or_none
from striver.ingest.formats.page import DEFAULT_READING, Page, ReadOptions, summary_fields
from striver.ingest.formats.programs import output_of

_TITLE = re.compile(r"^[.'] *(TH|Dt)\b", re.MULTILINE)
_INCLUSION = re.compile(r"^\.so (\S+)", re.MULTILINE)
_PERMALINK = re.compile(r'<a class="permalink" href="[^"]*">(.*?)</a>', re.DOTALL)
_NUMBER_ID = re.compile(r'<dt id="[0-9]+">')  # It would put `-6` above the options after it.
_DATE = re.compile(r'<td class="foot-date">([^<]*)')
_FOOTER = re.compile(r'<table class="foot">.*', re.DOTALL)
_DASH = re.compile(r"\s[-–—−]+\s")


def read(source: str, options: ReadOptions = DEFAULT_READING) -> Page:
    """Titled as `ls(1) - list directory contents`. A page that only names another is empty."""
    if not _TITLE.search(source) and _INCLUSION.search(source):
        return Page()
    if not shutil.which("mandoc"):
        raise StriverError("man pages are read by the program mandoc. Install it.")
    made = output_of(["mandoc", "-Kutf-8", "-Thtml"], source.encode()).decode(errors="replace")
    date = _DATE.search(made)
    made = _FOOTER.sub("", made).replace('<div class="manual-text">', "<main>", 1)
    made = _NUMBER_ID.sub("<dt>", made)
    page = html.read(_PERMALINK.sub(r"\1", made), options._replace(name=""))
    first = page.text[: page.passages[0].end] if page.passages else ""
    names, *rest = _DASH.split(first.partition("\n")[2], maxsplit=1)
    summary = [it.partition("\n")[0] for it in rest]  # Further lines are of further commands.
    # Titles are written in capitals, and the first section has the name as it is typed.
    name, bracket, section = page.title.rpartition("(")
    name = next((it for it in re.split(r"[,\s]+", names) if it.lower() == name.lower()), name)
    return replace(
        page,
        title=" - ".join([name + bracket + section, *summary]),
        date=iso_date_or_none(unescape(date[1])) if date else None,
        fields=summary_fields(summary, []),
        omissions=tuple(
            f"{it}, which it includes, is not read." for it in _INCLUSION.findall(source)
        ),
    )
