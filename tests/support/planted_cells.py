"""A NumPy cell, and bugs to plant in it."""

from contextlib import suppress

import numpy as np
from hypothesis import HealthCheck, given, seed, settings

from tm2rnn.strategies import rnn_cases


def cell(case, *, dtype=None, clip=np.inf, reset_at=None, order=1, **changed):
    w, u, b, h = (
        changed.get(x, getattr(case, x)).astype(dtype or case.W.dtype)
        for x in ("W", "U", "b", "h0")
    )
    states = []
    for step, token in enumerate(changed.get("tokens", case.tokens)):
        h = 0 * h if step == reset_at else h
        h = sum([*(w * h).T, u[:, token], b][::order], start=0 * h).clip(0, clip).astype(w.dtype)
        states.append(h)
    return np.array(states)


def int8(weights):
    scale = np.abs(weights).max() / 127 or 1
    return np.round(weights / scale) * scale


BUGS = {
    "pruned": lambda c: cell(c, W=np.where(abs(c.W) < 1e-3, 0, c.W)),
    "int8": lambda c: cell(c, W=int8(c.W)),
    "relu6": lambda c: cell(c, clip=6),
    "no h0": lambda c: cell(c, h0=0 * c.h0),
    "no bias": lambda c: cell(c, b=0 * c.b),
    "transposed": lambda c: cell(c, W=c.W.T),
    "float32": lambda c: cell(c, dtype=np.float32),
    "reset at 32": lambda c: cell(c, reset_at=32),
    "float32 weights": lambda c: cell(c, W=c.W.astype(np.float32)),
    "no diagonal": lambda c: cell(c, W=c.W - np.diag(np.diag(c.W))),
    "no negative weights": lambda c: cell(c, W=c.W.clip(0)),
    "tokens a step late": lambda c: cell(c, tokens=[c.tokens[0], *c.tokens[:-1]]),
    "clipped at 1000": lambda c: cell(c, clip=1000),
}


def smallest_failure(bug, chosen_seed):
    """None if 50 examples do not show the bug."""
    failures = []

    @seed(chosen_seed)
    @settings(
        max_examples=50,
        deadline=None,
        database=None,
        derandomize=False,
        phases=["generate", "shrink"],
        suppress_health_check=list(HealthCheck),
    )
    @given(rnn_cases())
    def test(case):
        with np.errstate(all="ignore"):
            if not np.array_equal(BUGS[bug](case), case.hidden):
                failures.append(case)
                raise AssertionError

    with suppress(AssertionError):
        test()
    return failures[-1] if failures else None
