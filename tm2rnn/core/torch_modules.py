"""Recognises and calls a user's PyTorch module. PyTorch is optional, and slow to import."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def is_module(model: object) -> bool:
    torch = sys.modules.get("torch")  # Whoever has a module has imported PyTorch.
    return torch is not None and isinstance(model, torch.nn.Module)


def is_from_to_torch(model: object) -> bool:
    return hasattr(model, "exactness")


@contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """No dropout and no gradients. Each part of the module gets its own mode back afterwards."""
    import torch

    modes = [(part, part.training) for part in module.modules()]
    try:
        module.eval()
        with torch.no_grad():
            yield
    finally:
        for part, was_training in modes:
            part.training = was_training
