"""A trained model in PyTorch's own layers, and in its own type."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from tm2rnn.analysis.driving import Floats
from tm2rnn.ir.trained import Array, Linear, TrainedModel
from tm2rnn.targets.formats.torch_module import STOCK_LAYERS
from tm2rnn.targets.formats.torch_precision import full_precision


class StockModel(nn.Module):
    """A *state* is a row that holds each layer's h, and an LSTM's c before that."""

    def __init__(self, model: TrainedModel) -> None:
        super().__init__()
        self._dtype, self._has_cells = getattr(torch, model.floats.name), model.cell == "lstm"
        self._inputs = self._tensor(
            np.eye(len(model.tokens)) if model.embedding is None else model.embedding
        )
        self.layers = nn.ModuleList()
        for each in model.layers:
            # On the meta device, layers draw no random numbers for their first weights.
            sizes = each.from_input.weight.shape[1], len(each.h0)
            layer = STOCK_LAYERS[model.cell](*sizes, device="meta")
            self.layers.append(self._loaded(layer, _ih_l0=each.from_input, _hh_l0=each.from_hidden))
        head = nn.Linear(len(model.layers[-1].h0), model.outputs, device="meta")
        self.head = self._loaded(head, **{"": model.head})
        parts = [x for each in model.layers for x in [each.c0] * self._has_cells + [each.h0]]
        self._sizes = list(map(len, parts))
        self.initial: Floats = np.concatenate(parts)[None]

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self._dtype)

    def _loaded(self, layer: nn.Module, **by_suffix: Linear) -> nn.Module:
        state = {
            name + suffix: self._tensor(array)
            for suffix, linear in by_suffix.items()
            for name, array in linear._asdict().items()
        }
        layer.load_state_dict(state, assign=True)
        return layer

    def forward(self, indices: Tensor) -> Tensor:
        """The outputs after one whole string."""
        state = self._tensor(self.initial)
        if len(indices):
            _, state = self._advance(state, indices[:, None])
        outputs: Tensor = self.head(state[0, -self._sizes[-1] :])
        return outputs

    def run(self, states: Array, indices: Array) -> tuple[Floats, Floats]:
        """For indices shaped (steps, runs): the outputs after each step, and the last states."""
        with torch.inference_mode(), full_precision("cpu"):
            hidden, last = self._advance(self._tensor(states), torch.from_numpy(indices))
            return self.head(hidden).double().numpy(), last.double().numpy()

    def _advance(self, states: Tensor, indices: Tensor) -> tuple[Tensor, Tensor]:
        parts = (each[None].contiguous() for each in states.split(self._sizes, dim=1))  # type: ignore[no-untyped-call]
        hidden, after = self._inputs[indices], list[Any]()
        for layer in self.layers:
            if self._has_cells:
                c = next(parts)
                hidden, (h, c) = layer(hidden, (next(parts), c))
                after += [c, h]
            else:
                hidden, h = layer(hidden, next(parts))
                after.append(h)
        return hidden, torch.cat(after, dim=2)[0]
