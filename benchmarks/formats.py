"""Each reader's processor time, beside markitdown's on the same bytes.

    python -m benchmarks.formats

Needs LibreOffice, which saves the OpenDocument files, and mandoc and Tesseract.
"""

import gzip
import io
import json
import os
import random
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pptx
import pypdfium2
import xlsxwriter
from markitdown import MarkItDown

from benchmarks.common import debian_package
from tests.ingest.samples import email, mailbox, read, scanned

PEER_READS = (".pptx", ".xlsx", ".epub", ".ipynb")


def files(folder: Path) -> Iterator[tuple[str, str, list[bytes]]]:
    """What is read, its ending, and the contents. The words are the Debian Policy's."""
    policy = debian_package("debian-policy") / "usr/share/doc/debian-policy"
    lines = gzip.decompress((policy / "policy.txt.gz").read_bytes()).decode().splitlines()
    line = partial(random.Random(0).choice, [it.strip() for it in lines if it[3:8].isalpha()])
    deck = pptx.Presentation()
    for _ in range(200):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = slide.notes_slide.notes_text_frame.text = line()
        slide.placeholders[1].text = "\n".join(line() for _ in range(6))
    deck.save(folder / "a.pptx")
    with xlsxwriter.Workbook(folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for row in range(10_000):
            sheet.write_row(row, 0, [row, line(), row / 8, line(), f"A-{row}"])
    (folder / "a.txt").write_text("\n".join(lines))
    for source, ending in (("pptx", "odp"), ("xlsx", "ods"), ("txt", "odt")):
        profile = f"-env:UserInstallation={folder.as_uri()}/profile"
        command = ["soffice", profile, "--headless", "--convert-to", ending, f"a.{source}"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    sizes = {"200 slides": "pptx odp", "50,000 cells": "xlsx ods", "The Debian Policy": "odt"}
    for size, endings in sizes.items():
        yield from ((size, f".{it}", [(folder / f"a.{it}").read_bytes()]) for it in endings.split())
    yield "The Debian Policy", ".epub", [(policy / "policy.epub").read_bytes()]
    cells = [{"cell_type": it, "source": [line()]} for it in ("markdown", "code") * 500]
    yield "1,000 cells", ".ipynb", [json.dumps({"cells": cells, "nbformat": 4}).encode()]
    messages = [email(line(), "\n".join(line() for _ in range(20))) for _ in range(1000)]
    yield "1,000 messages", ".mbox", [mailbox(*messages)]
    pages = sorted(debian_package("coreutils").glob("usr/share/man/man1/*.gz"))[:100]
    yield "100 of coreutils' pages", ".1", [gzip.decompress(it.read_bytes()) for it in pages]
    one = pypdfium2.PdfDocument.new()
    one.import_pages(
        pypdfium2.PdfDocument(gzip.decompress((policy / "policy.pdf.gz").read_bytes())), [30]
    )
    one.save(page := io.BytesIO())
    yield "A scanned page", ".pdf", [scanned(page.getvalue())]


def seconds(job: Callable[[bytes], object], contents: list[bytes]) -> float:
    """The least of three runs, with the programs that it calls."""
    times = []
    for _ in range(3):
        start = sum(os.times()[:4])
        for content in contents:
            job(content)
        times.append(sum(os.times()[:4]) - start)
    return min(times)


def main() -> None:
    peer = MarkItDown()

    def convert(ending: str, content: bytes) -> object:
        return peer.convert_stream(io.BytesIO(content), file_extension=ending)

    print("| File | Content | Striver | markitdown |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for size, ending, contents in files(Path(folder)):
            ours = seconds(partial(read, f"a{ending}"), contents)
            theirs = ending in PEER_READS and seconds(partial(convert, ending), contents)
            print(f"| `{ending}` | {size} | {ours:.2f} s | {f'{theirs:.2f} s' if theirs else ''} |")


if __name__ == "__main__":
    main()
