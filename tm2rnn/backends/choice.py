"""Back ends by name. Each is imported only when chosen, as Numba is slow to load."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

from tm2rnn.affine import Affine
from tm2rnn.backends.base import Backend
from tm2rnn.errors import InputError
from tm2rnn.names import cite
from tm2rnn.network.weights import Weights

BackendName: TypeAlias = Literal["kernel", "reference"]


def prepare(name: str, weights: Weights, read_outs: Sequence[Affine[int]]) -> Backend:
    """Read-outs are more rows of weights. A back end is not told what they mean."""
    if name == "kernel":
        from tm2rnn.backends.kernel.run import Kernel

        return Kernel(weights, read_outs)
    if name == "reference":
        from tm2rnn.backends.reference import Reference

        return Reference(weights, read_outs)
    raise InputError(
        f"there is no back end {cite(name)}", hint=f"choose {' or '.join(get_args(BackendName))}"
    )
