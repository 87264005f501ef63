"""Teaches Numba the functions of `mapped_arrays`."""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import lower_builtin, type_callable

from striver.core.mapped_arrays import MAPPED, array_at, mapped


def _vector(element: Any) -> Any:
    return numba.types.Array(element, 1, "C", readonly=True)


@type_callable(array_at)
def _type_array_at(_context: Any) -> Callable[..., Any]:
    return lambda address, size, dtype: _vector(dtype.dtype)


@type_callable(mapped)
def _type_mapped(_context: Any) -> Callable[..., Any]:
    def typer(table: Any, row: Any, name: Any) -> Any:
        is_literal = isinstance(name, numba.types.StringLiteral)
        return _vector(numba.from_dtype(MAPPED[name.literal_value][1])) if is_literal else None

    return typer


@lower_builtin(array_at, numba.types.Integer, numba.types.Integer, numba.types.NumberClass)
def _lower_array_at(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pairs = zip(arguments[:2], signature.args, strict=False)
    address, size = (context.cast(builder, *pair, numba.int64) for pair in pairs)
    return _unowned(context, builder, signature.return_type, address, size)


@lower_builtin(mapped, numba.types.Array, numba.types.Integer, numba.types.StringLiteral)
def _lower_mapped(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    row = context.cast(builder, arguments[1], signature.args[1], numba.int64)
    cells = builder.gep(table.data, [builder.mul(row, builder.extract_value(table.shape, 1))])
    column = MAPPED[signature.args[2].literal_value][0]
    address, size = (builder.load(builder.gep(cells, [row.type(column + it)])) for it in (0, 1))
    return _unowned(context, builder, signature.return_type, address, size)


def _unowned(context: Any, builder: Any, vector: Any, address: Any, size: Any) -> Any:
    """The machine code for an array over memory that is not its own, as `numba.carray` has it."""
    array = context.make_array(vector)(context, builder)
    width = size.type(context.get_abi_sizeof(context.get_data_type(vector.dtype)))
    data = builder.inttoptr(address, array.data.type)
    context.populate_array(
        array, data=data, shape=[size], strides=[width], itemsize=width, meminfo=None
    )
    return array._getvalue()
