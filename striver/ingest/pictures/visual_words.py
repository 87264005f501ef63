"""A picture as a bag of visual words: its colours, textures, edges and outline.

The vocabulary is a fixed grid and no clustering, so a picture's bag never depends on the others.
"""

import numpy as np
from PIL import Image

from striver.core.arrays import Array

_SIDE = 64
_HUES, _SHADES, _GREYS = 12, 3, 6
_LEAST_SATURATION, _PAPER = 40, 245
_DIRECTIONS = 8
_CONTRAST = 6  # Of 255. A smaller difference between neighbours is noise.
_NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def visual_words(picture: Image.Image) -> bytes:
    """For each word, the root of its share among those of its kind, from 0 to 255."""
    small = picture.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    hue, saturation, value = np.asarray(small.convert("HSV"), np.int64).transpose(2, 0, 1)
    grey = np.asarray(small.convert("L"), float)
    is_ink = np.asarray(small).min(axis=2) < _PAPER
    kinds = (
        _colours(hue[is_ink], saturation[is_ink], value[is_ink]),
        _textures(grey, is_ink),
        _edges(grey, 2),
        _edges(grey, 4),
        _outline(is_ink, picture.width / picture.height),
    )
    shares = np.concatenate([counts / max(counts.sum(), 1e-9) for counts in kinds])
    return bytes((255 * np.sqrt(shares)).round().astype(np.uint8))


def _colours(hue: Array, saturation: Array, value: Array) -> Array:
    tint = (hue * _HUES + 128) // 256 % _HUES * _SHADES + saturation * _SHADES // 256
    coloured = _GREYS + tint * _SHADES + value * _SHADES // 256
    words = np.where(saturation < _LEAST_SATURATION, value * _GREYS // 256, coloured)
    return np.bincount(words, minlength=_GREYS + _HUES * _SHADES**2)


def _textures(grey: Array, is_ink: Array) -> Array:
    """Local binary patterns (Ojala, Pietikäinen and Harwood 1996)."""
    inner = _SIDE - 2
    words = np.zeros((inner, inner), np.int64)
    for row, column in _NEIGHBOURS:
        neighbour = grey[row : row + inner, column : column + inner]
        words = words << 1 | (neighbour > grey[1:-1, 1:-1] + _CONTRAST)
    return np.bincount(words[is_ink[1:-1, 1:-1]], minlength=2 ** len(_NEIGHBOURS))


def _edges(grey: Array, cells: int) -> Array:
    """The directions of the gradient in each cell of a grid, by its strength."""
    down, across = np.gradient(grey)
    direction = (np.arctan2(down, across) / np.pi * _DIRECTIONS).round().astype(int) % _DIRECTIONS
    rows, columns = np.indices(grey.shape) * cells // _SIDE
    words = (rows * cells + columns) * _DIRECTIONS + direction
    return np.bincount(words.ravel(), np.hypot(down, across).ravel(), cells**2 * _DIRECTIONS)


def _outline(is_ink: Array, aspect: float) -> Array:
    """Which cells are filled and which are empty, and how wide the picture is."""
    filled = is_ink.reshape(8, _SIDE // 8, 8, -1).mean(axis=(1, 3)).ravel()
    widths = np.exp(-(((np.log2(aspect) - np.linspace(-2, 2, 9)) * 2) ** 2))
    return np.concatenate([filled, 1 - filled, widths * 16])
