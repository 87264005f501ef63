"""What an office file or a book says of itself."""

import re
from collections import defaultdict
from dataclasses import replace

from striver.core.fields import field_name
from striver.ingest.formats.dates import iso_date_or_none
from striver.ingest.formats.office_package import Element, OfficePackage, attribute, local_name
from striver.ingest.formats.page import Page, one_line, property_fields, summary_fields, with_access

Properties = defaultdict[str, list[str]]

# What programs call a file whose author gave no title.
_NO_TITLE = re.compile(
    r"(powerpoint[ -])?pr[eéä]sentation( powerpoint)?|slide 1|untitled|unknown( title)?", re.I
)


def properties_in(parent: Element | None) -> Properties:
    """The texts of the elements within, by their names."""
    found: Properties = defaultdict(list)
    for element in () if parent is None else parent.iterdescendants():
        if text := one_line(element.text or ""):
            found[local_name(element).lower()].append(text)
    return found


def described(page: Page, about: Properties, custom: dict[str, str] | None = None) -> Page:
    """The page with these properties, which have Dublin Core's names."""
    titles = [title for title in about["title"] if not _NO_TITLE.fullmatch(title)]
    for name, value in (custom or {}).items():
        page = with_access(page, value) if field_name(name) == "access" else page
    return replace(
        page,
        title=next(iter(titles), page.title),
        date=next(filter(None, map(iso_date_or_none, about["modified"] + about["date"])), None),
        fields=summary_fields(about["subject"] + about["description"], about["keywords"])
        + property_fields(author=about["creator"], language=about["language"]),
        metadata={name: (value,) for name, value in (custom or {}).items() if name and value},
    )


def with_core_properties(page: Page, package: OfficePackage) -> Page:
    """The page with the properties of its Office Open XML file."""
    core = next(package.related("", "core-properties"), None)
    custom = {
        attribute(each, "name"): one_line(each[0].text or "")
        for part in package.related("", "custom-properties", "customProperties")
        for each in part.iterfind("{*}property")
        if len(each)
    }
    return described(page, properties_in(core), custom)


def titled_by_heading(page: Page) -> Page:
    """Its first heading is its title, until its properties give another."""
    return replace(page, title=next(iter(page.headings), ""))
