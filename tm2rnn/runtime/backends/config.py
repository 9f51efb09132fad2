"""Back ends by name. Each is imported only when chosen, as Numba and PyTorch are slow to load."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias, cast

from tm2rnn.core.affine import Affine
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import require_one_of
from tm2rnn.core.memory import within_memory
from tm2rnn.ir.network.weights import Weights
from tm2rnn.runtime.backends.base import Backend

if TYPE_CHECKING:
    from tm2rnn.core.devices import Device
    from tm2rnn.runtime.backends.arrays.library import Library

BackendName: TypeAlias = Literal["kernel", "reference", "numpy", "torch"]
Dtype: TypeAlias = Literal["exact", "float64", "float32", "float16", "bfloat16"]


@dataclass(frozen=True)
class BackendConfig:
    """Where a network runs, and in what numbers."""

    name: BackendName = "kernel"
    device: str = "cpu"
    dtype: Dtype = "exact"
    guard: bool = True

    @property
    def is_batched(self) -> bool:
        return self.name in ("numpy", "torch")

    def prepare(self, weights: Weights, read_outs: Sequence[Affine[int]]) -> Backend:
        if self.is_batched:
            from tm2rnn.runtime.backends.arrays.backend import Arrays

            return within_memory(
                lambda: Arrays(self.library(), weights, read_outs, self.dtype, self.guard),
                "the network's weights",
            )
        if self.name == "kernel":
            from tm2rnn.runtime.backends.kernel.run import Kernel

            return Kernel(weights, read_outs)
        assert self.name == "reference"
        from tm2rnn.runtime.backends.reference import Reference

        return Reference(weights, read_outs)

    def compiled_device(self) -> "Device":
        """Where the compiled loops of a check run."""
        if self.device == "cpu":
            from tm2rnn.core.devices import CPU

            return CPU
        from tm2rnn.core.cuda import Cuda

        return Cuda(self.device)

    def library(self) -> "Library":
        if self.name == "numpy":
            from tm2rnn.runtime.backends.arrays.on_numpy import NumPy

            return NumPy()
        from tm2rnn.runtime.backends.arrays.on_torch import Torch

        return Torch(self.device)


def choose_backend(
    backend: BackendName | None, device: str | None, dtype: Dtype = "exact", guard: bool = True
) -> BackendConfig:
    """Check the options. The default back end is the first of kernel, numpy, torch that fits."""
    device = "cpu" if device is None else str(device)
    dtype = cast(Dtype, str(dtype).removeprefix("torch."))
    require_one_of(Dtype, dtype, "dtype")
    if backend is None:
        backend = "torch" if device != "cpu" else "kernel" if dtype == "exact" else "numpy"
    require_one_of(BackendName, backend, "back end")
    config = BackendConfig(backend, device, dtype, guard)
    if device != "cpu" and backend != "torch":
        raise InputError(f"the {backend} back end runs only on the CPU", hint="choose torch")
    if dtype != "exact" and not config.is_batched:
        raise InputError(
            f"the {backend} back end is always exact", hint=f"choose numpy or torch for {dtype}"
        )
    if dtype == "exact" and not guard:
        raise InputError(
            "exact numbers have no guard to leave out", hint="choose a float type as the dtype"
        )
    if backend == "torch":
        config.library()  # A missing library or device is reported before any work is done.
    return config
