"""out += a @ b for matrices of 32 columns, in the CPU's widest vectors.

BLAS is built for large matrices and does not use AVX-512 on every processor that has it. Here a
row of `out` is one vector value, and a block of rows stays in registers for the whole sum.
"""

from typing import Any

from llvmlite import binding, ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from pipeline.segments import Floats

WIDTH = 32
BLOCK = 8 if binding.get_host_cpu_features().get("avx512f") else 3  # rows that the registers hold
ROW = ir.VectorType(ir.FloatType(), WIDTH)


def _type_add_rows(_: Any, out: Any, a: Any, b: Any, first: Any, count: Any) -> Any:
    """out[first : first + count] += a[first : first + count] @ b, for a constant `count`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kinds = signature.args
        arrays = [context.make_array(kinds[n])(context, builder, arguments[n]) for n in range(3)]
        number = cgutils.intp_t

        def cell(array: int, row: Any, column: Any) -> Any:
            return cgutils.get_item_pointer(
                context, builder, kinds[array], arrays[array], [row, column]
            )

        def whole_row(array: int, row: Any) -> Any:
            return builder.bitcast(cell(array, row, number(0)), ROW.as_pointer())

        def repeated(value: Any) -> Any:
            single = builder.insert_element(ROW(None), value, cgutils.int32_t(0))
            return builder.shuffle_vector(
                single, single, ir.VectorType(cgutils.int32_t, WIDTH)(None)
            )

        rows = [builder.add(arguments[3], number(n)) for n in range(count.literal_value)]
        sums = [
            cgutils.alloca_once_value(builder, builder.load(whole_row(0, row), align=4))
            for row in rows
        ]
        with cgutils.for_range(builder, builder.extract_value(arrays[2].shape, 0)) as loop:
            weights = builder.load(whole_row(2, loop.index), align=4)
            for row, total in zip(rows, sums, strict=True):
                factor = repeated(builder.load(cell(1, row, loop.index)))
                product = builder.fmul(factor, weights, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for row, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), whole_row(0, row), align=4)

    return types.none(out, a, b, types.intp, count), generate


_add_rows: Any = intrinsic(prefer_literal=True)(_type_add_rows)


@njit(cache=True)
def add_product(out: Floats, a: Floats, b: Floats) -> None:
    """`out` and `b` are float32 with contiguous rows of WIDTH; `a` may be transposed."""
    whole_blocks = len(out) - len(out) % BLOCK
    for first in range(0, whole_blocks, BLOCK):
        _add_rows(out, a, b, first, BLOCK)
    for first in range(whole_blocks, len(out)):
        _add_rows(out, a, b, first, 1)
