"""The one training loop, which keeps the epoch that does best on the development data."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from typing import TypeVar

import torch

from tm2rnn.core.errors import InputError
from tm2rnn.core.memory import within_memory
from tm2rnn.core.seeded_random import SeededRandom
from tm2rnn.experiments.entropy.encoding import Encoded
from tm2rnn.experiments.entropy.learner import Learner
from tm2rnn.experiments.entropy.results import TrainingRun
from tm2rnn.experiments.entropy.tasks import Examples, TaskExample
from tm2rnn.experiments.entropy.trials import BATCH, Trial

_Result = TypeVar("_Result")

_GREATEST_GRADIENT = 5.0
_TOKENS_AT_ONCE = 4_096


def learn(trial: Trial, seed: int, device: str, after_batch: Callable[[], object]) -> TrainingRun:
    with _undisturbed(torch.device(device)):
        what = f"a learner of width {trial.width:,}"
        return within_memory(lambda: _Trainer(trial, seed, device).train(after_batch), what)


@contextmanager
def _undisturbed(device: torch.device) -> Iterator[None]:
    """Suspends the caller's modes. Uses one thread, since threads change the order of a sum."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode(False), torch.autocast(device.type, enabled=False):
            yield
    finally:
        torch.set_num_threads(threads)


class _Trainer:
    """If memory runs out, it takes each batch a few examples at a time.

    The dropout stays the same, so the figures then change only by rounding.
    """

    def __init__(self, trial: Trial, seed: int, device: str) -> None:
        self._trial, self._seed, self._rng = trial, seed, SeededRandom("train", seed)
        self._learner = Learner(trial, torch.Generator(device).manual_seed(self._rng.below(2**53)))
        self._tokens_at_once = _TOKENS_AT_ONCE

    def train(self, after_batch: Callable[[], object]) -> TrainingRun:
        task, learner = self._trial.task, self._learner
        best_epoch, best_bits, best_weights = 0, math.inf, {}
        for epoch in self._epochs(after_batch):
            bits = self._in_memory(self._surprisals, task.split.dev)
            if (total := sum(map(bits.__getitem__, task.split.dev))) < best_bits:
                best_epoch, best_bits, best_weights = epoch, total, deepcopy(learner.state_dict())
        if best_epoch:
            learner.load_state_dict(best_weights)
        longer = task.truth.longer if task.truth else ()
        bits = self._in_memory(self._surprisals, [*task.split.test, *longer])
        if not (best_epoch and all(math.isfinite(bits[each]) for each in task.split.test)):
            raise InputError(
                f"with seed {self._seed} the learner's numbers overflowed on held-out data",
                hint="try another seed, recipe or cell",
            )
        return TrainingRun(best_epoch, bits)

    def _epochs(self, after_batch: Callable[[], object]) -> Iterator[int]:
        """Yields each epoch's number, from 1, when that epoch is over."""
        trial, recipe, learner = self._trial, self._trial.recipe, self._learner
        parameters = list(learner.parameters())
        optimizer = getattr(torch.optim, recipe.optimizer)(parameters, lr=recipe.rate, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, trial.batches)
        for epoch in range(1, trial.epochs + 1):
            learner.train()
            # Batches of similar lengths would be quicker, but would bias the probability of ending.
            examples = self._rng.shuffled(trial.train)
            for start in range(0, len(examples), BATCH):
                batch = sorted(examples[start : start + BATCH], key=_length)
                self._in_memory(self._find_gradient, batch, learner.generator.get_state())
                if not torch.nn.utils.clip_grad_norm_(parameters, _GREATEST_GRADIENT).isfinite():
                    # A ReLU state can overflow on one long string, which should not end the run.
                    optimizer.zero_grad(set_to_none=False)
                optimizer.step()
                schedule.step()
                after_batch()
            yield epoch

    def _find_gradient(self, batch: Sequence[Encoded], rng_state: torch.Tensor) -> None:
        """All the rows of a piece draw their dropout from the same state of the generator."""
        learner = self._learner
        learner.zero_grad()
        for piece in _pieces(batch, _TOKENS_AT_ONCE):
            size = max(self._tokens_at_once // _length(piece[-1]), 1)
            for start in range(0, len(piece), size):
                learner.generator.set_state(rng_state)
                (learner(piece, slice(start, start + size)).sum() / BATCH).backward()
            rng_state = learner.generator.get_state()

    @torch.no_grad()
    def _surprisals(self, examples: Examples) -> dict[TaskExample, float]:
        """In bits."""
        encoded = {each: self._trial.encoder.encode(each) for each in dict.fromkeys(examples)}
        ordered = sorted(encoded, key=lambda example: _length(encoded[example]))
        bits: list[float] = []
        self._learner.eval()
        for piece in _pieces(map(encoded.__getitem__, ordered), self._tokens_at_once):
            nats = self._learner(piece).cpu().double().split([len(each.targets) for each in piece])
            bits += [each.sum().item() / math.log(2) for each in nats]
        return dict(zip(ordered, bits, strict=True))

    def _in_memory(self, work: Callable[..., _Result], *arguments: object) -> _Result:
        def halve() -> bool:
            self._tokens_at_once //= 2
            return self._tokens_at_once > 0

        return within_memory(partial(work, *arguments), "even one example", halve)


def _length(example: Encoded) -> int:
    return len(example.inputs)


def _pieces(shortest_first: Iterable[Encoded], tokens: int) -> Iterator[list[Encoded]]:
    """Splits the examples into pieces of at most this many tokens, padding included."""
    piece: list[Encoded] = []
    for example in shortest_first:
        if piece and (len(piece) + 1) * _length(example) > tokens:
            yield piece
            piece = []
        piece.append(example)
    yield piece
