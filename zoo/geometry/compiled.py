"""The decorators for Numba's kernels, and the note that explains the wait while they are compiled."""

import sys
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event
from tqdm import tqdm

# Numba's own annotations do not allow for the vector type of the solvers.
_jit: Any = numba.njit
_SHARED = {"error_model": "numpy", "no_cfunc_wrapper": True}

inlined = _jit(forceinline=True, no_cpython_wrapper=True, **_SHARED)


def kernel(function: Callable[..., Any]) -> Any:
    """Compiled on its first call, and kept beside its source or else in the user's cache folder."""
    try:
        return _jit(cache=True, nogil=True, **_SHARED)(function)
    except RuntimeError:  # neither can be written
        _NOTE.advice = "To keep them for later runs, set NUMBA_CACHE_DIR to a folder that can be written."
        return _jit(nogil=True, **_SHARED)(function)


class _Note(event.Listener):
    """Numba announces a compilation only when its cache has missed."""

    advice, given = "Later runs reuse them.", False

    def on_start(self, compilation: Any) -> None:
        if not self.given and compilation.data["dispatcher"].__module__.startswith("topozoo."):
            self.given = True
            tqdm.write(f"Compiling kernels for this machine. {self.advice}", sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


_NOTE = _Note()
event.register("numba:compile", _NOTE)
