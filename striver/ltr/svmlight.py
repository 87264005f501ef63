"""SVMlight's data format: `label qid:N index:value ... # comment`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import isfinite
from pathlib import Path

import numpy as np

from striver.core.arrays import distinct
from striver.core.decoding import read_lines
from striver.core.errors import StriverError
from striver.core.records import Floats, Integers
from striver.ltr.plain_rows import NO_QID, read_plain_rows
from striver.ltr.protocol import Matrix, TrainingSet
from striver.ltr.solver.design import LARGEST_VALUE
from striver.ltr.training_sets import graded_pairs

CELLS_AT_ONCE = 50_000
COMPILED_FROM_BYTES = 12_000_000
DENSE_SHARE = 0.3
_CELL = np.dtype([("index", np.int64), ("value", np.float64)])


@dataclass(frozen=True, slots=True)
class RankingFile:
    """A data file's rows, gathered by query. Only the features that occur have a column."""

    data: TrainingSet
    indices: Integers
    """Each column's feature index, ascending."""
    file_rows: Integers
    """Each row's place among the file's rows."""
    has_qids: bool


@dataclass(frozen=True, slots=True)
class SparseRows:
    """Sparse rows: row i has `lengths[i]` of the indices and values, in ascending order."""

    lengths: Integers
    indices: Integers
    values: Floats


_Rows = tuple[Floats, Integers, bool, SparseRows]
"""Each row's label and the number of its query, whether there are qids, and the features."""


def read_ranking_file(path: Path, indices: Integers | None = None) -> RankingFile:
    """Read a data file. With `indices`, the columns are those features, and others are dropped.

    Rows with one qid are one query wherever they stand. A file without qids is one query.
    """
    labels, queries, has_qids, rows = _read_plain(path) or _read_any(path)
    if not len(rows.indices):
        raise StriverError(f"{path} has no rows with features, such as `2 qid:1 1:0.5 2:0.1`.")
    if indices is None:
        indices = _occurring(rows.indices)
    features, order = to_matrix(rows, indices), np.argsort(queries, kind="stable")
    if np.any(np.diff(order) < 0):
        features = features[order]
    bounds = np.append(0, np.cumsum(np.bincount(queries)))
    return RankingFile(TrainingSet(features, bounds, labels[order]), indices, order, has_qids)


def _occurring(indices: Integers) -> Integers:
    if indices.itemsize > 2:
        return distinct(indices.copy()).astype(np.intp)
    occurs = np.zeros(2**15, bool)  # NumPy sorts such narrow numbers slowly.
    occurs[indices] = True
    return np.flatnonzero(occurs)


def _read_plain(path: Path) -> _Rows | None:
    """Only a large file gains the time that loading the compiled reader takes."""
    if not path.is_file() or path.stat().st_size < COMPILED_FROM_BYTES:
        return None
    plain = read_plain_rows(path)
    if plain is None or len(kinds := set((plain.qids == NO_QID).tolist())) != 1:
        return None
    _, firsts, places = np.unique(plain.qids, return_index=True, return_inverse=True)
    queries = firsts.argsort().argsort()[places]
    return plain.labels, queries, True not in kinds, SparseRows(*plain[2:])


def _read_any(path: Path) -> _Rows:
    labels: list[float] = []
    queries: list[int] = []
    numbers: dict[str | None, int] = {}

    def feature_cells() -> Iterator[tuple[int, list[str]]]:
        for line, cells in split_lines(enumerate(read_lines(path), 1)):
            labels.append(parse_number(path, line, cells[0], "a label"))
            qid = _qid(path, line, cells)
            queries.append(numbers.setdefault(qid, len(numbers)))
            if None in numbers and len(numbers) > 1:
                raise StriverError(
                    f"{path}, line {line}: some rows have a qid and others do not. "
                    "Write qid:N after every label."
                )
            yield line, cells[1 if qid is None else 2 :]

    rows = parse_rows(path, feature_cells())
    return np.array(labels), np.array(queries), None not in numbers, rows


def split_lines(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    """The words of each numbered line that has any before its comment."""
    return ((line, cells) for line, text in lines if (cells := text.partition("#")[0].split()))


def parse_number(path: Path, line: int, text: str, meaning: str) -> float:
    """The finite number that the text spells."""
    try:
        if isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise StriverError(
        f"{path}, line {line}: expected {meaning}, such as 1 or 0.5, but found {text[:40]!r}. "
        "Correct the line, or start it with #."
    )


def parse_rows(path: Path, lines: Iterable[tuple[int, list[str]]]) -> SparseRows:
    """Parse the `index:value` cells of numbered lines, many lines to one call of NumPy."""
    parts, batch, size = [], [], 0
    for line, cells in lines:
        batch.append((line, cells))
        size += len(cells) + 1
        if size >= CELLS_AT_ONCE:
            parts.append(_parse_batch(path, batch))
            batch, size = [], 0
    parts.append(_parse_batch(path, batch))
    return SparseRows(*map(np.concatenate, zip(*parts, strict=True)))


def to_matrix(rows: SparseRows, indices: Integers) -> Matrix:
    """The rows with one column for each of the ascending `indices`; dense if mostly filled."""
    shape = len(rows.lengths), len(indices)
    if np.all(rows.lengths == shape[1]) and np.all(rows.indices.reshape(shape) == indices):
        return rows.values.reshape(shape)
    from scipy.sparse import csr_array

    columns = np.searchsorted(indices, rows.indices).clip(max=len(indices) - 1)
    values = np.where(indices[columns] == rows.indices, rows.values, 0.0)
    matrix = csr_array((values, columns, np.append(0, np.cumsum(rows.lengths))), shape=shape)
    matrix.eliminate_zeros()
    return matrix.toarray() if matrix.nnz >= DENSE_SHARE * shape[0] * shape[1] else matrix


def format_cells(indices: Integers, values: Floats) -> str:
    """`index:value` cells, each value in the fewest digits that give it back."""
    return " ".join(f"{i}:{value!s}" for i, value in zip(indices.tolist(), values, strict=True))


def write_pairs(path: Path, data: TrainingSet, feature_names: Sequence[str]) -> int:
    """Write exactly the set's pairs, and return their number.

    Clicks order a list only in part, so one qid for each list would invent pairs. Instead each
    preferred row gets a qid of its own, with label 1, and the rows that it beats have label 0.
    The format has no weights; a pair's weight is noted in its losing row's comment.
    """
    from scipy.sparse import csr_array

    pairs = data.pairs or graded_pairs(data).sample(2**62)
    features = csr_array(data.features).sorted_indices()

    def cells(row: int) -> str:
        filled = slice(features.indptr[row], features.indptr[row + 1])
        return format_cells(features.indices[filled] + 1, features.data[filled])

    with path.open("w", encoding="utf-8") as file:
        for index, name in enumerate(feature_names, 1):
            file.write(f"# {index}: {' '.join(name.split())}\n")
        qid, winner = 0, None
        for pair in np.argsort(pairs.better, kind="stable"):
            if pairs.better[pair] != winner:
                qid, winner = qid + 1, pairs.better[pair]
                file.write(f"1 qid:{qid} {cells(winner)}\n")
            file.write(f"0 qid:{qid} {cells(pairs.worse[pair])} # weight {pairs.weights[pair]:g}\n")
    return len(pairs.better)


def _qid(path: Path, line: int, cells: list[str]) -> str | None:
    if len(cells) < 2 or cells[1][:4].lower() != "qid:":
        return None
    name = cells[1][4:]
    if not name or not name.replace("-", "").replace("_", "").replace(".", "").isalnum():
        raise StriverError(f"{path}, line {line}: {cells[1][:40]!r} is no qid. Write it as qid:7.")
    return name.lstrip("0") if name.isdigit() else name


def _parse_batch(
    path: Path, batch: list[tuple[int, list[str]]]
) -> tuple[Integers, Integers, Floats]:
    lengths = np.array([len(cells) for _, cells in batch], dtype=np.intp)
    flat: list[str] = []
    for _, cells in batch:
        flat += cells
    parsed = _parse_cells(flat)
    if parsed is None:
        line, cells = next(row for row in batch if _parse_cells(row[1]) is None)
        cell = next(cell for cell in cells if _parse_cells([cell]) is None)
        raise StriverError(
            f"{path}, line {line}: {cell[:40]!r} is not a feature. Write index:value, as in 3:0.5, "
            "with a whole index from 0 and a finite value."
        )
    indices, values = parsed
    owners = np.repeat(np.arange(len(batch)), lengths)
    in_one_row = owners[1:] == owners[:-1]
    if np.any(in_one_row & (indices[1:] <= indices[:-1])):
        order = np.lexsort((indices, owners))
        indices, values = indices[order], values[order]
        for repeat in np.flatnonzero(in_one_row & (indices[1:] == indices[:-1])):
            raise StriverError(
                f"{path}, line {batch[owners[repeat]][0]}: feature {indices[repeat]} is given "
                "twice. Keep one value."
            )
    return lengths, indices.astype(np.min_scalar_type(-1 - indices.max(initial=0))), values.copy()


def _parse_cells(cells: list[str]) -> tuple[Integers, Floats] | None:
    try:
        table = np.loadtxt(cells or ["0:0"], _CELL, comments=None, delimiter=":", ndmin=1)
    except ValueError:
        return None
    if table["index"].min() < 0 or not np.abs(table["value"]).max() < LARGEST_VALUE:
        return None
    return table["index"][: len(cells)], table["value"][: len(cells)]
