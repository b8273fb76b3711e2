"""How functions are compiled.

`kernel` releases the GIL, so that threads work side by side. `short_kernel` keeps it: for a
few microseconds of work, handing the GIL over and waiting to get it back costs more.
"""

import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

Function = TypeVar("Function", bound=Callable[..., Any])

# numba's cache notices changes to a kernel's own file only, but kernels call across files.
_SOURCE_DIGEST = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
).hexdigest()[:8]


def scalar(function: Function) -> Function:
    """Compile a helper that only kernels call."""
    return cast(Function, numba.njit(function, error_model="numpy"))


def kernel(function: Function) -> Function:
    return _cached(function, nogil=True)


def short_kernel(function: Function) -> Function:
    return _cached(function, nogil=False)


def _cached(function: Function, nogil: bool) -> Function:
    function.__qualname__ += f"_{_SOURCE_DIGEST}"  # the cache's files are named after it
    try:
        compiled = numba.njit(function, nogil=nogil, error_model="numpy", cache=True)
    except RuntimeError:  # neither the package nor the user's cache folder can be written
        compiled = numba.njit(function, nogil=nogil, error_model="numpy")
    return cast(Function, compiled)


class _CompileNotice(event.Listener):
    """Explains the pause of a first run."""

    said = False

    def on_start(self, happening: event.Event) -> None:
        module = happening.data["dispatcher"].py_func.__module__ or ""
        if not self.said and module.startswith(__package__):
            self.said = True
            print("pointdata: compiling kernels for this machine (first use only)", file=sys.stderr)

    def on_end(self, happening: event.Event) -> None:
        """Required by numba; there is nothing more to say."""


event.register("numba:compile", _CompileNotice())

if hasattr(os, "register_at_fork"):  # a child forked while a thread compiles would wait forever
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )
