"""Optional libraries, imported when first needed."""

from importlib import import_module
from typing import Any

from tm2rnn.core.errors import InputError

_DISTRIBUTIONS = {"distributed": "'dask[distributed]'", "numba_cuda": "'numba-cuda[cu13]'"}


def require_extra(module: str, purpose: str) -> Any:
    """The module, or else an error of one line that says what to install."""
    top_level = module.partition(".")[0]
    try:
        return import_module(module)
    except ModuleNotFoundError:
        name = _DISTRIBUTIONS.get(top_level, top_level)
        raise InputError(f"{purpose} needs {top_level}: pip install {name}") from None
