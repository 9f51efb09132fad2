"""Ways to watch the engine of a check, and a stand-in for a GPU."""

from contextlib import contextmanager

import pytest
import torch

from tm2rnn.core.cuda import Cuda
from tm2rnn.runtime.backends.kernel import patterns
from tm2rnn.verify.check.checkers.lockstep import LockstepChecker


class CudaOnCpu(Cuda):
    """Runs all of the host's side of a GPU, with its tensors in main memory."""

    def __init__(self, name="cpu", words=2**22):
        self._torch, self._device, self.words_per_batch = torch, torch.device("cpu"), words

    def _run(self, loop, arguments):
        tables, offsets, words, _, runs, steps, statuses = arguments
        loop.on_cpu(tables, offsets, words.numpy(), runs.numpy(), steps, statuses.numpy())


@contextmanager
def steps_in_python():
    """Lists the step from which Python takes over, each time that it does."""
    taken, compare = [], LockstepChecker._compare_in_python

    def listing(checker, given, start, *rest):
        taken.append(start.step if start else 0)
        return compare(checker, given, start, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(LockstepChecker, "_compare_in_python", listing)
        yield taken


@contextmanager
def following_patterns():
    """Follows patterns from the first step. Lists whether each edge tried could be learnt."""
    learnt, edge = [], patterns.PatternCache._edge

    def listing(*arguments):
        learnt.append(False)
        address = edge(*arguments)
        learnt[-1] = True
        return address

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(patterns, "_STEPS_BEFORE_PATTERNS", 0)
        patch.setattr(patterns.PatternCache, "may_learn", True)
        patch.setattr(patterns.PatternCache, "_edge", listing)
        yield learnt
