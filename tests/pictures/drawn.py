"""Small pictures for the tests. The documents in `files/` were saved by LibreOffice."""

import random
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

FILES = Path(__file__).parent / "files"


def saved(image, format="PNG", **options):
    image.save(file := BytesIO(), format, **options)
    return file.getvalue()


def opened(content):
    return Image.open(BytesIO(content))


def shape(colour="red", seed=0, size=(120, 90)):
    """A disc on white. The seed moves it."""
    rng, image = random.Random(seed), Image.new("RGB", size, "white")
    box = [(start + rng.random() / 4) * size[at % 2] for at, start in enumerate((0, 0, 0.7, 0.7))]
    ImageDraw.Draw(image).ellipse(box, colour)
    return image


def png(*arguments, **options):
    return saved(shape(*arguments, **options))


def screenshot(*lines):
    image = Image.new("RGB", (420, 160), "#eee")
    ImageDraw.Draw(image).multiline_text(
        (20, 20), "\n".join(lines), "black", ImageFont.load_default(22), spacing=12
    )
    return saved(image)


def svg(inside, start=""):
    return (
        f'{start}<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
        f' width="200" height="100"><circle cx="20" cy="20" r="9" fill="blue"/>{inside}</svg>'
    ).encode()


def page(title, body, head=""):
    return f"<!doctype html><title>{title}</title>{head}<main><h1>{title}</h1>{body}</main>"


def colour_at_middle(content):
    """Red, green and blue, each as 0 or 1."""
    image = opened(content).convert("RGB")
    return tuple(int(it > 100) for it in image.getpixel((image.width // 2, image.height // 2)))
