"""Small PyTorch models, with weights that are random or set by hand."""

import torch
from safetensors.torch import save_file
from torch import nn

from tests.support.stock_layers import LAYERS


class Model(nn.Module):
    """It takes a vector of indices, and returns the outputs after each."""

    def __init__(self, cell, tokens=2, hidden=3, outputs=2, layers=1, embedding=None, seed=0):
        super().__init__()
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            self.table = nn.Embedding(tokens, embedding) if embedding else None
            self.rnn = LAYERS[cell](embedding or tokens, hidden, layers)
            self.out = nn.Linear(hidden, outputs)
        self.tokens = tokens

    def forward(self, indices):
        inputs = self.table(indices) if self.table else torch.eye(self.tokens)[indices]
        return self.out(self.rnn(inputs.to(self.out.weight.dtype))[0])

    def last(self, word, tokens="ab"):
        with torch.no_grad():
            return self(torch.tensor([tokens.index(token) for token in word]))[-1]

    def saved(self, path):
        save_file(self.state_dict(), path)
        return path

    def holding(self, inputs, recurrent, bias, head, head_bias):
        arrays = inputs, recurrent, bias, [0] * len(bias), head, head_bias
        pairs = zip(self.state_dict(), arrays, strict=True)
        self.load_state_dict({name: torch.tensor(x, dtype=torch.float32) for name, x in pairs})
        return self


def remembering_a(decay):
    """Accepts once it has read an `a`, until its memory of that has decayed below 1/2."""
    inputs, recurrent = [[1, 0], [1, 0]], [[decay, -decay], [decay, -decay]]
    return Model("relu", hidden=2).holding(inputs, recurrent, [0, -1], [[0, 0], [1, -1]], [0.5, 0])


def counting(leak):
    """For a^n b^n with n >= 1, but its count of the a's leaks."""
    inputs = [[1, -1], [-1, 1], [0, 1], [0, -1]]
    recurrent = [[1 - leak, -1, 0, 0], [-1 + leak, 1, 0, 0], [0, 0, 0, 0], [0, 0, 1, 2]]
    model = Model("relu", hidden=4, outputs=1)
    return model.holding(inputs, recurrent, [0] * 4, [[-1, -1, 0, -1]], [0.5])
