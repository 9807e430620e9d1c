"""Loops over data, compiled by numba. Importing this module takes half a second."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "no_cfunc_wrapper": True}
"""No kernel is passed to C as a function, so none waits for that wrapper to compile."""
_KERNELS: dict[Callable[..., Any], Any] = {}


def compiled(kernel: Kernel, **options: Any) -> Kernel:
    """The kernel, compiled on its first use, and kept on disk if there is a place for it.

    Numba tries the install folder and then the home. A shared temporary folder is no third choice,
    since what is kept there is run as code.
    """
    if kernel not in _KERNELS:
        try:
            _KERNELS[kernel] = njit(cache=True, **_OPTIONS, **options)(kernel)
        except RuntimeError:
            _KERNELS[kernel] = njit(**_OPTIONS, **options)(kernel)
    return cast(Kernel, _KERNELS[kernel])


def vectorized(kernel: Kernel) -> Kernel:
    """`compiled`, for a kernel whose last digits do not matter and that never divides by zero.

    Its sums may be taken in any order, so the processor can work on many floats at once.
    """
    return compiled(kernel, fastmath=True, error_model="numpy")


@contextmanager
def telling_of_compilation(tell: Callable[[], None]) -> Iterator[None]:
    """Meanwhile, call `tell` whenever a kernel that is not on disk begins to compile."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            tell()

        def on_end(self, _: object) -> None:
            """Whatever is shown stays until the next step."""

    with event.install_listener("numba:compile", Listener()):
        yield
