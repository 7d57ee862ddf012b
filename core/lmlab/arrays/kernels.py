"""numba kernels that cost nothing until called, and the thread pool that they run on.

Kernels release the GIL and run on plain threads, because numba's own OpenMP layer resets
torch's thread count and kills forked children. Ctrl-C waits for a kernel: keep each call short.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, update_wrapper
from typing import Any, TypeVar

import numpy as np

from lmlab.arrays.kernel_digest import compiled_in

Array = np.ndarray[Any, np.dtype[Any]]
Matrix = Any
"""A numpy array or a scipy sparse array, one row for each token, word or document."""
T = TypeVar("T")
R = TypeVar("R")


class Kernel:
    """A function that numba compiles, or loads from its disk cache, on the first call."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self.py_func = function
        """The plain function, under the name that numba's own decorator gives it."""
        self.options = {"nogil": True, "error_model": "numpy", **options}
        update_wrapper(self, function)

    @cached_property
    def compiled(self) -> Any:
        import numba

        # numba's cache goes by the function's name and its file's time. It would miss an edit to a
        # constant or a callee in another file, which are compiled in, so those go into the name.
        self.py_func.__qualname__ = (
            f"{self.py_func.__name__}_{compiled_in(self.py_func, self.options)}"
        )
        try:
            return numba.njit(cache=True, **self.options)(self.py_func)
        except RuntimeError:  # no folder is writable, so compile in each process
            return numba.njit(**self.options)(self.py_func)

    @property
    def _numba_type_(self) -> Any:
        """Lets one kernel call another."""
        return self.compiled._numba_type_

    def __call__(self, *args: Any) -> Any:
        return self.compiled(*args)


def kernel(function: Callable[..., Any]) -> Kernel:
    """Decorator for an exact kernel; `Kernel(function, fastmath=True)` takes numba's options."""
    return Kernel(function)


def lean_kernel(function: Callable[..., Any]) -> Kernel:
    """A kernel that makes no arrays, and so need not count references to those that it gets.
    Where kernels call each other in a tight loop, that counting costs more than their work."""
    return Kernel(function, _nrt=False)


def inlined_kernel(function: Callable[..., Any]) -> Kernel:
    """A `lean_kernel` that is compiled into each of its callers."""
    return Kernel(function, _nrt=False, forceinline=True)


class _Prefetch:
    """`prefetch(array, index)`, inside a kernel, asks for a cache line. Any index is safe."""

    @cached_property
    def _numba_type_(self) -> Any:
        from llvmlite import ir
        from numba import extending, types
        from numba.core import cgutils, registry

        @extending.intrinsic
        def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
            def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
                data = context.make_array(array)(context, builder, args[0]).data
                offset = context.cast(builder, args[1], index, types.intp)
                byte_pointer, int32 = ir.IntType(8).as_pointer(), ir.IntType(32)
                address = builder.bitcast(builder.gep(data, [offset]), byte_pointer)
                shape = ir.FunctionType(ir.VoidType(), [byte_pointer, int32, int32, int32])
                function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
                builder.call(function, [address, int32(0), int32(3), int32(1)])

            return types.void(array, index), emit

        self.intrinsic = prefetch  # numba holds it only weakly
        typing_context = registry.cpu_target.typing_context
        typing_context.refresh()
        return typing_context.resolve_value_type(prefetch)

    def __call__(self, array: Array, index: Any) -> None:
        """Outside a kernel there is nothing to do."""


prefetch = _Prefetch()


def thread_map(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """`map` on threads, in order, with only a few results held at a time."""
    if threads == 1:
        yield from map(function, items)
        return
    pending: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
