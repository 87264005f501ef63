"""Where a site keeps its pictures. A site that has none loads no more of them than this."""

import os
from pathlib import Path

PLACES_FOLDER, THUMBNAILS_FOLDER = ".pictures", ".thumbnails"
"""They lie among the collections, none of which can have such a name."""


def collections_with_pictures(index_folder: Path) -> list[str]:
    """Those with a source that was last indexed with `pictures`."""
    try:
        names = os.listdir(f"{index_folder}/{THUMBNAILS_FOLDER}")  # noqa: PTH208
    except FileNotFoundError:
        return []
    return [name for name in names if not name.startswith(".")]
