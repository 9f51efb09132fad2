"""Measures the engine of `check`, `run` and `score`, each beside its baseline.

Give a device, such as `cuda`, to add the batches on a GPU. Every figure is for a whole call or a
whole command, in a process of its own.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from time import perf_counter

from common import peak_megabytes, print_computer, print_targets, python

import tm2rnn
from tm2rnn.runtime.backends.config import BackendConfig
from tm2rnn.runtime.initial_state import token_stream
from tm2rnn.runtime.scoring.strings import score_stream

ENDLESS = "1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RA0LA"
"""BB(5) with its halting rule sent back to the start, so that every run takes all its steps."""
LONG = 50_000_000
GPU_RUNS, GPU_STEPS = 100_000, 100_000
TOKENS = 200_000
STRINGS, LENGTH = 4_096, 301
ONE_CORE = {"NUMBA_NUM_THREADS": "1"}


def best_rate(call, repeats=3):
    """After one call that loads the compiled code."""
    call()
    rates = []
    for _ in range(repeats):
        started = perf_counter()
        rates.append(call() / (perf_counter() - started))
    return max(rates)


def checked(spec, **options):
    result = tm2rnn.check(spec, **options)
    assert result.ok
    return result.steps


def long_check():
    spec = tm2rnn.parse(ENDLESS)
    return {"rate": best_rate(lambda: checked(spec, max_steps=LONG), repeats=2)}


def bit_strings(count, length):
    generator = random.Random(0)
    return ["".join(generator.choices("01", k=length)) for _ in range(count)]


def batch(kind, runs, steps, device="cpu"):
    runs, steps, options = int(runs), int(steps), {"device": device}
    if kind == "reader":
        spec = tm2rnn.load("sample:flare-marked-copy")
        inputs = [f"{word}#{word}" for word in bit_strings(runs, steps // 2)]
    else:
        spec, inputs = tm2rnn.parse(ENDLESS), bit_strings(runs, 16)
        options |= {"max_steps": steps, "cells": 256 if kind == "bounded" else None}
    return {"rate": best_rate(lambda: checked(spec, inputs=inputs, **options), repeats=2)}


def generated(runs):
    assert tm2rnn.check(tm2rnn.parse(ENDLESS), random=int(runs), max_steps=100).runs == int(runs)
    return {}


def reading(sample):
    """The stack or the counts grow for half of the string."""
    spec = tm2rnn.load(f"sample:{sample}")
    word = "([" * (TOKENS // 4) + "])" * (TOKENS // 4)
    if sample == "anbncn":
        word = "".join(letter * (TOKENS // 3) for letter in "abc")

    def run():
        assert tm2rnn.run(spec, word).accepted
        return len(word)

    return {"run": best_rate(run), "check": best_rate(lambda: checked(spec, inputs=[word]))}


def nested_brackets(generator, tokens):
    word, unclosed = [], []
    while len(word) < LENGTH - 1:
        if unclosed and (len(unclosed) == 3 or generator.random() < 0.5):
            word.append(unclosed.pop())
        else:
            opening = generator.choice([each for each in tokens if each.startswith("(")])
            word.append(opening)
            unclosed.append(opening.replace("(", ")"))
    return word


def scoring(task):
    """The stock layer is given its tokens one-hot, and works out no logits or weights."""
    import torch

    network, generator = tm2rnn.compile(tm2rnn.load(f"sample:flare-{task}")), random.Random(0)
    if task == "dyck-2-3":
        words = [nested_brackets(generator, network.alphabet) for _ in range(STRINGS)]
    else:
        halves = bit_strings(STRINGS, LENGTH // 2)
        words = [[*x, "#", *(x if task == "marked-copy" else x[::-1])] for x in halves]
    module = tm2rnn.to_torch(network, unbounded=True)
    indices = torch.tensor([[module.tokens.index(x) for x in ("$", *word)] for word in words])
    one_hot = torch.nn.functional.one_hot(indices.T, len(module.tokens)).float().contiguous()

    def stock():
        with torch.no_grad():
            module.rnn(one_hot)
        return indices.numel()

    def from_numbers():
        assert None not in score_stream(network, stream, BackendConfig(), lambda _: None)
        return indices.numel()

    def from_names():
        assert not tm2rnn.score(network, words).unanswered
        return indices.numel()

    stream, calls = token_stream(network, words), (stock, from_numbers, from_names)
    rounds = [[best_rate(call, 2) for call in calls] for _ in range(2)]
    return {call.__name__: max(rates) for call, *rates in zip(calls, *rounds, strict=True)}


def small_check():
    """The least of five times each, in seconds."""
    seconds = {"warm": [], "empty": []}
    for _ in range(5):
        with tempfile.TemporaryDirectory() as empty:
            for cache, variables in ("warm", {}), ("empty", {"NUMBA_CACHE_DIR": empty}):
                command = "-m", "tm2rnn", "check", "sample:bb4"
                seconds[cache].append(python(*command, variables=variables).seconds)
    return min(seconds["warm"]), min(seconds["empty"])


def measure(function, *arguments, variables=None):
    command = [sys.executable, __file__, function.__name__, *map(str, arguments)]
    return json.loads(subprocess.check_output(command, env=os.environ | (variables or {})))


def rate(what, value):
    return (
        what,
        f"{value / 1e6:,.3g} million steps/s"
        if value < 1e9
        else f"{value / 1e9:.3g} billion steps/s",
        "",
        True,
    )


def ratio(what, value, least=None):
    return what, f"{value:.3g} ×", f"at least {least} ×" if least else "", value >= (least or 0)


def on_the_cpu():
    long, short = measure(long_check)["rate"], measure(batch, "machine", 8_192, 1_000)["rate"]
    yield rate("One check of 50 million steps (baseline)", long)
    yield ratio("… 8,192 checks of 1,000 steps", short / long, 0.5)
    few, many = (measure(generated, runs)["megabytes"] for runs in (20_000, 200_000))
    yield (
        "… peak memory for 200,000 inputs over 20,000",
        f"{many / few:.2f} ×",
        "at most 1.1 ×",
        many <= 1.1 * few,
    )
    for sample in ("dyck2", "anbncn"):
        found = measure(reading, sample)
        yield rate(f"`run` of `{sample}` on 200,000 tokens (baseline)", found["run"])
        yield ratio("… `check`", found["check"] / found["run"], 0.25)
    for task in ("dyck-2-3", "marked-reversal", "marked-copy"):
        found = measure(scoring, task)
        yield rate(f"float32 `nn.RNN` on {task} (baseline)", found["stock"])
        yield ratio(
            "… exact scores, from numbered tokens", found["from_numbers"] / found["stock"], 2
        )
        yield ratio(
            "… the whole `score`, from lists of strings", found["from_names"] / found["stock"], 2
        )
    warm, empty = small_check()
    yield "`tm2rnn check sample:bb4` with an empty cache (baseline)", f"{empty:.2f} s", "", True
    yield ratio("… its time with a warm one", warm / empty, 0.5)


def on_a_gpu(device):
    for kind, steps, least in (
        ("machine", GPU_STEPS, 100),
        ("machine", 1_000, None),
        ("bounded", 2_000, None),
        ("reader", 200, None),
    ):
        runs_on_cpu = min(20_000_000 // steps // (20 if kind == "bounded" else 1), 10_000)
        core = measure(batch, kind, runs_on_cpu, steps, variables=ONE_CORE)["rate"]
        yield rate(f"A {kind}, {steps:,} steps a check, on one core (baseline)", core)
        yield ratio(
            f"… {GPU_RUNS:,} checks on the GPU",
            measure(batch, kind, GPU_RUNS, steps, device)["rate"] / core,
            least,
        )


if __name__ == "__main__":
    if len(sys.argv) == 1 or sys.argv[1].startswith("cuda"):
        print_computer()
        sys.exit(not print_targets([*(on_a_gpu(sys.argv[1]) if sys.argv[1:] else on_the_cpu())]))
    figures = globals()[sys.argv[1]](*sys.argv[2:])
    peak = peak_megabytes(resource.getrusage(resource.RUSAGE_SELF))
    print(json.dumps(figures | {"megabytes": peak}))
