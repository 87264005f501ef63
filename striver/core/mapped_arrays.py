"""How a kernel reads arrays that are not its arguments. `lowering` gives these their code."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MAPPED: dict[str, tuple[int, type[np.generic]]] = {}
"""By an array's name: the column of its address in a table, and its type. Its size is next."""


def array_at(address: int, size: int, dtype: type[np.generic]) -> NDArray[Any]:
    """For kernels alone: the array at this address. Python must hold it while they run."""
    raise NotImplementedError


def mapped(table: NDArray[np.int64], row: int, name: str) -> NDArray[Any]:
    """For kernels alone: the array that a row of a table of addresses has under a literal name.

    So one call reads any number of segments, and takes no argument for each of their arrays.
    """
    raise NotImplementedError
