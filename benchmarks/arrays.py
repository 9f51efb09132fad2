"""Measures the array back ends beside torch.nn.RNN and the reference.

Give a device, such as `cuda`, to run PyTorch there.
"""

import os
import platform
import random
import sys
from time import perf_counter

import numpy as np
import torch
from common import print_heading, print_row

import tm2rnn
from tm2rnn.runtime.backends.arrays.engine import Runs
from tm2rnn.runtime.backends.base import Tokens, finish
from tm2rnn.runtime.backends.config import choose_backend
from tm2rnn.runtime.initial_state import input_tokens
from tm2rnn.runtime.prepare import prepare

BATCH, LENGTH = 4_096, 300


def counted_blocks(generator):
    n = generator.randint(LENGTH // 4, LENGTH // 3)
    return ("a" * n + "b" * n + "c" * n).ljust(LENGTH, "c")


def shallow_brackets(generator, deepest=8):
    """Within the depth to which float32 is exact."""
    text, unclosed = "", []
    while len(text) < LENGTH:
        if unclosed and (len(unclosed) == deepest or generator.random() < 0.5):
            text += unclosed.pop()
        else:
            opening, closing = generator.choice(["()", "[]"])
            text += opening
            unclosed.append(closing)
    return text


def rates(repeats=7, **trials):
    """The best of each, taken in turns so that other load on the machine falls on all alike."""
    best = dict.fromkeys(trials, 0)
    for _ in range(repeats):
        for name, trial in trials.items():
            started = perf_counter()
            steps = trial()
            best[name] = max(best[name], steps / (perf_counter() - started))
    return best


def stock_rnn(network, tokens, device):
    rnn = tm2rnn.to_torch(network, unbounded=True).rnn.to(device)
    one_hot = torch.nn.functional.one_hot(torch.tensor(tokens), rnn.input_size).float().to(device)
    one_hot = one_hot if rnn.batch_first else one_hot.transpose(0, 1).contiguous()

    def trial():
        with torch.no_grad():
            rnn(one_hot)[1].cpu()
        return tokens.size

    return trial


def engine(network, tokens, choice):
    """As for the stock layer, tokens go in as an array and every hidden state is worked out."""
    arrays, (count, length) = prepare(network, choice, []), tokens.shape
    lengths = np.full(count, length)
    starts = length * np.arange(count)
    runs = Runs([network.initial] * count, tokens.reshape(-1), starts, lengths, 0, lengths)

    def trial():
        finished = sum(int(stretch.is_finished.sum()) for stretch in arrays.sweep(runs))
        assert finished == count
        return tokens.size

    return trial


def reference(network, tokens):
    backend, rows = prepare(network, choose_backend("reference", None), []), tokens[:16].tolist()
    initials, read = [network.initial] * len(rows), list(map(Tokens, rows))
    return lambda: sum(each.steps for each in finish(backend, initials, read, tokens.shape[1]))


def scoring(network, strings, **options):
    def trial():
        assert not tm2rnn.score(network, strings, **options).precision_exhausted
        return len(strings) * (LENGTH + 1)

    return trial


def on_tokens(sample, make_string, device):
    network, generator = tm2rnn.compile(tm2rnn.load(f"sample:{sample}")), random.Random(0)
    strings = [make_string(generator) for _ in range(BATCH)]
    tokens = np.array([input_tokens(network, each).first for each in strings])
    libraries = {"numpy": None, "torch": device}
    measured = rates(
        stock=stock_rnn(network, tokens, device),
        reference=reference(network, tokens),
        **{
            f"{name} {dtype}": engine(network, tokens, choose_backend(name, where, dtype))
            for dtype in ("float32", "exact")
            for name, where in libraries.items()
        },
    )
    scored = rates(
        3,
        kernel=scoring(network, strings),
        **{
            f"{name} {dtype}": scoring(network, strings, backend=name, device=where, dtype=dtype)
            for dtype in ("float32", "exact")
            for name, where in libraries.items()
        },
    )
    yield f"`{sample}`: `torch.nn.RNN`, float32 (baseline)", measured["stock"], None, None
    for name in libraries:
        rate = measured[f"{name} float32"]
        yield f"… guarded float32, {name}", rate, measured["stock"], 0.5
    yield f"`{sample}`: the reference back end (baseline)", measured["reference"], None, None
    for name in libraries:
        yield f"… exact limbs, {name}", measured[f"{name} exact"], measured["reference"], 100
    yield f"`{sample}`: `score` on the kernel, text to weights", scored.pop("kernel"), None, None
    for name, rate in scored.items():
        yield f"… on {name.replace(' ', ', ')}", rate, None, None


def report(device):
    where = "" if device == "cpu" else f", {torch.cuda.get_device_name(device)}"
    print(f"Python {platform.python_version()}, PyTorch {torch.__version__}", end=", ")
    print(f"{os.cpu_count()} cores{where}\n")
    print_heading("What", "Million steps/s", "Over its baseline", "Target")
    met = True
    for what, rate, baseline, least in (
        *on_tokens("anbncn", counted_blocks, device),
        *on_tokens("dyck2", shallow_brackets, device),
    ):
        ratio = f"{rate / baseline:,.2f} ×" if baseline else ""
        is_missed = bool(least) and rate < least * baseline
        target = f"at least {least} ×" + " (missed)" * is_missed if least else ""
        print_row(what, f"{rate / 1e6:.3g}", ratio, target)
        met &= not is_missed
    return met


if __name__ == "__main__":
    sys.exit(0 if report(sys.argv[1] if len(sys.argv) > 1 else "cpu") else 1)
