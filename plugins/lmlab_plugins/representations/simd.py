"""Whole rows of a float32 table as values inside a kernel, held in the CPU's vector registers.

numba's own loops go through memory, check for overlap and finish with scalar code, which on rows
of 100 numbers costs more than the arithmetic. These emit LLVM's portable vector instructions
instead. The width is part of a table's dtype, so a kernel is compiled once for each width.
Nothing here checks a row's index.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from lmlab import Array

_LINE = 16  # floats in a cache line
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, _LINE)

Typed = tuple[Any, Callable[..., Any]]  # an intrinsic's signature, and what emits its code


def table(rows: int, columns: int) -> Array:
    """Rows of zeros that each start a cache line. `table["row"]` is the padded matrix."""
    width = -(-columns // _LINE) * _LINE
    spare = np.zeros(rows * width + _LINE, np.float32)
    start = -spare.ctypes.data // 4 % _LINE
    return spare[start : start + rows * width].view([("row", np.float32, (width,))])


class Row(types.Type):
    def __init__(self, lines: int) -> None:
        self.lines = lines
        super().__init__(f"Row({lines})")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Row) -> None:
        super().__init__(manager, kind, ir.ArrayType(_VECTOR, kind.lines))


def _row_of(table: Any) -> Row:
    return Row(table.dtype.size // 4 // _LINE)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """A pointer to the row that the first two arguments, a table and an index, name."""
    table, index = signature.args[:2]
    data = context.make_array(table)(context, builder, args[0]).data
    start = builder.gep(data, [context.cast(builder, args[1], index, types.intp)])
    return builder.bitcast(start, context.get_value_type(_row_of(table)).as_pointer())


def _pick(builder: Any, row: Any, columns: Any) -> Any:
    return builder.shuffle_vector(row, row, ir.VectorType(_INT, len(columns))(list(columns)))


def _fused(builder: Any, total: Any, x: Any, y: Any) -> Any:
    return builder.fadd(total, builder.fmul(x, y, flags=["contract"]), flags=["contract"])


@intrinsic
def zeros(typing: Any, table: Any) -> Typed:
    """A row of zeros, as wide as the table."""
    kind = _row_of(table)
    return kind(table), lambda context, *_: context.get_constant_null(kind)


@intrinsic
def load(typing: Any, table: Any, index: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _row_of(table)(table, index), emit


@intrinsic
def store(typing: Any, table: Any, index: Any, row: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(table, index, row), emit


@intrinsic
def fetch(typing: Any, table: Any, index: Any) -> Typed:
    """Ask memory for a row that is soon to be written."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = builder.bitcast(_address(context, builder, signature, args), _VECTOR.as_pointer())
        shape = ir.FunctionType(ir.VoidType(), [start.type, _INT, _INT, _INT])
        prefetch = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for line in range(_row_of(table).lines):
            builder.call(prefetch, [builder.gep(start, [_INT(line)]), _INT(1), _INT(3), _INT(1)])

    return types.void(table, index), emit


@intrinsic
def plus(typing: Any, a: Any, scale: Any, b: Any) -> Typed:
    """a + scale × b"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        number = context.cast(builder, args[1], scale, types.float32)
        factor = _pick(builder, builder.bitcast(number, ir.VectorType(_FLOAT, 1)), [0] * _LINE)
        xs, ys = (cgutils.unpack_tuple(builder, row) for row in args[::2])
        sums = [_fused(builder, x, factor, y) for x, y in zip(xs, ys, strict=True)]
        return cgutils.pack_array(builder, sums)

    return a(a, scale, b), emit


@intrinsic
def dot(typing: Any, a: Any, b: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total = _VECTOR(None)
        for x, y in zip(*(cgutils.unpack_tuple(builder, row) for row in args), strict=True):
            total = _fused(builder, total, x, y)
        for half in 8, 4, 2, 1:
            halves = (_pick(builder, total, range(start, start + half)) for start in (0, half))
            total = builder.fadd(*halves)
        return builder.bitcast(total, _FLOAT)

    return types.float32(a, b), emit
