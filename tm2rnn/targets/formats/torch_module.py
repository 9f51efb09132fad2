"""A network as a PyTorch module, around a stock `nn.RNN`, `nn.LSTM` or `nn.GRU`."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from tm2rnn.core.errors import InputError, Overflow
from tm2rnn.core.names import cite
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.network.export_format import C0, H0
from tm2rnn.ir.network.model import Network
from tm2rnn.targets.cells.layers import StockLayer, meanings_in
from tm2rnn.targets.formats.torch_precision import full_precision
from tm2rnn.targets.precision.depth import describe_extent
from tm2rnn.targets.tensors import Tensors

STOCK_LAYERS: Mapping[str, Callable[..., nn.Module]] = {
    "relu": partial(nn.RNN, nonlinearity="relu"),
    "tanh": nn.RNN,
    "lstm": nn.LSTM,
    "gru": nn.GRU,
}


class Outputs(NamedTuple):
    """Each field has one entry for every token, from the hidden state just after that token."""

    hidden: Tensor
    logits: Tensor
    probes: dict[str, Tensor]


class TorchNetwork(nn.Module):
    """Its `state_dict` is that of a safetensors export. `h0` and an LSTM's `c0` are buffers."""

    h0: Tensor

    def __init__(self, tensors: Tensors, network: Network, layer: StockLayer) -> None:
        super().__init__()
        self.network, self.tokens, self.exactness = network, tuple(network.columns), layer.result
        self._meanings = partial(meanings_in, network, layer)
        self._has_cell_state = layer.has_cell_state
        neurons, columns = layer.result.neurons, len(self.tokens)
        # On the meta device, layers draw no random numbers for their first weights.
        self.rnn = STOCK_LAYERS[layer.cell](columns, neurons, device="meta")
        self.readout = nn.Linear(neurons, columns, device="meta")
        self.probes = _Probes(network.readouts.probes, neurons)
        for name in (H0, C0) if layer.has_cell_state else (H0,):
            self.register_buffer(name, torch.empty(tensors[name].shape, device="meta"))
        dtype = getattr(torch, layer.floats.name)
        # PyTorch cannot take NumPy's bfloat16, so it is handed the bits.
        state = {
            name: torch.from_numpy(array.view(f"i{array.itemsize}")).view(dtype)
            for name, array in tensors.items()
        }
        self.load_state_dict(state, assign=True)

    @property
    def meanings(self) -> tuple[str, ...] | None:
        """A sentence for each entry of `hidden`, as the module was compiled."""
        return self._meanings()

    def forward(self, tokens: Tensor, h0: Any = None) -> Outputs:
        """`tokens` holds indices into `self.tokens`, shaped (length, batch) or (length,).

        `h0` is one state for the whole batch, or one for each run. It raises `Overflow` if any
        run of a bounded network overflows.
        """
        if not torch.compiler.is_compiling():  # A traced graph cannot branch on its input.
            self._check_tokens(tokens, is_start=h0 is None)
        one_hot = nn.functional.one_hot(tokens.long(), len(self.tokens)).to(self.h0.dtype)
        h0, c0 = h0 if self._has_cell_state and isinstance(h0, tuple) else (h0, None)
        start, cell = self._for_each_run(self.h0 if h0 is None else h0, tokens), None
        if self._has_cell_state:
            # The forget gate is shut, so any cell state of the right size will do.
            cell = self._for_each_run(self.c0 if c0 is None else c0, tokens)
        with full_precision(self.h0.device.type):
            hidden, _ = self.rnn(one_hot, start if cell is None else (start, cell))
            outputs = Outputs(hidden, self.readout(hidden), self.probes(hidden))
        if self.network.readouts.overflow:
            self._refuse_overflow(outputs)
        return outputs

    def _check_tokens(self, tokens: Any, is_start: bool) -> None:
        last = len(self.tokens) - 1
        is_shaped = isinstance(tokens, Tensor) and tokens.dim() in (1, 2)
        if not is_shaped or ((tokens < 0) | (tokens > last)).any():
            raise InputError(
                f"the module takes a tensor of indices, from 0 to {last:,}",
                hint="as in torch.tensor([module.tokens.index(token) for token in '$' + text])",
            )
        is_streamed = self.network.signature.mode is InputMode.STREAMED
        reads_tokens = is_streamed or not self.network.readouts.halt
        if is_start and reads_tokens and (tokens[:1] != last).any():
            raise InputError(
                f"every run must start with '$', whose index is {last:,}",
                hint="tokens are shaped (length, batch); to go on with a run, give its h0",
            )

    def _for_each_run(self, state: Any, tokens: Tensor) -> Tensor:
        given, neurons = torch.as_tensor(state).to(self.h0), self.h0.shape[-1]
        runs = 1 if tokens.dim() == 1 else tokens.shape[1]
        if given.shape[-1:] != (neurons,) or given.numel() not in (neurons, runs * neurons):
            raise InputError(
                f"h0 has the shape {tuple(given.shape)}, and should hold {neurons:,} numbers, "
                "once or for each run",
                hint="encode needs the module's cell, as in encode(module.network, w, cell='gru')",
            )
        rows = given.reshape(-1, neurons)
        return rows if tokens.dim() == 1 else rows.expand(tokens.shape[1], -1)[None].contiguous()

    def _refuse_overflow(self, outputs: Outputs) -> None:
        # NaN counts too.
        has_overflowed = ~(outputs.probes["overflow"] < 1 / 2)
        if has_overflowed.any():
            index, *run = has_overflowed.nonzero()[0].tolist()
            where = f"tokens[{', '.join(map(str, (index, *run)))}]"
            if not self.network.bounds:
                message = f"{cite(self.network.name)} raised its probe 'overflow' at {where}"
                raise Overflow(message).with_outputs(outputs)
            raise Overflow(
                f"{cite(self.network.name)} overflowed at {where}; it is exact "
                f"{describe_extent(self.exactness)}, in its own type and with its own weights",
                hint="give to_torch more cells, or robust=True for a module that can be trained",
            ).with_outputs(outputs)


class _Probes(nn.Module):
    """A `Linear` for each probe.

    PyTorch refuses a child module called `emit.x` or `training`. Such a probe's module is named by
    a number, and is renamed whenever a `state_dict` is saved or loaded.
    """

    def __init__(self, names: Iterable[str], neurons: int) -> None:
        super().__init__()
        self._child_of: dict[str, str] = {}
        for number, name in enumerate(names):
            child = name if name.isidentifier() and not hasattr(self, name) else str(number)
            self._child_of[name] = child
            self.add_module(child, nn.Linear(neurons, 1, device="meta"))

    def forward(self, hidden: Tensor) -> dict[str, Tensor]:
        return {
            name: getattr(self, child)(hidden).squeeze(-1) for name, child in self._child_of.items()
        }

    def state_dict(self, *args: Any, prefix: str = "", **options: Any) -> Any:
        state = super().state_dict(*args, prefix=prefix, **options)
        _rename(state, prefix, {child: name for name, child in self._child_of.items()})
        return state

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        _rename(state, prefix, self._child_of)
        super()._load_from_state_dict(state, prefix, *rest)


def _rename(state: dict[str, Any], prefix: str, new_names: Mapping[str, str]) -> None:
    moved = {
        f"{prefix}{new}.{part}": state.pop(key)
        for old, new in new_names.items()
        for part in ("weight", "bias")
        if (key := f"{prefix}{old}.{part}") in state
    }
    state.update(moved)
