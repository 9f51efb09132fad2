"""Bounded networks follow their specs in plain floats, until they say that they cannot.

A check in a float type stops with `precision_exhausted` unless no sum rounds in any order.
"""

from hypothesis import settings, strategies as st

import tm2rnn
from tests.support.generators import given_afresh, machine_runs
from tm2rnn.strategies import languages, realtime_machines

TYPES = ["float32", "float64", "float16", "bfloat16"]
BOUNDS = st.fixed_dictionaries(
    {
        "cells": st.sampled_from([1, 2, 3, 7, 20, 45, 150]),
        "dtype": st.sampled_from([*TYPES, "bfloat16", "bfloat16"]),
        "robust": st.sampled_from([False, False, False, True]),
        "optimize": st.sampled_from([True, True, False]),
    }
).map(lambda each: each | {"cells": min(each["cells"], 20)} if each["robust"] else each)


def assert_follows(spec, **options):
    result = tm2rnn.check(spec, **options)

    assert result.verdict in ("ok", "overflow"), result.divergence or result.exhaustion
    if result.exhaustion:
        assert result.exhaustion.depth > options["cells"] or len(spec.stores) > 1
    return result


@settings(max_examples=60)
@given_afresh(machine_runs(), BOUNDS, st.booleans())
def test_a_machine_is_exact_until_it_overflows(run, bounds, stream):
    machine, word, head = run
    word = min(word, bounds["cells"]) if isinstance(word, int) else word[: bounds["cells"]]
    head = None if head is None or stream else min(head, len(word))
    stream = stream and not machine.examples and "$" not in machine.signature.symbols

    assert_follows(machine, inputs=[word], head=head, stream=stream, max_steps=120, **bounds)


@settings(max_examples=50)
@given_afresh(
    realtime_machines(lively=False),
    BOUNDS,
)
def test_a_realtime_machine_is_exact_until_it_overflows(machine, bounds):
    assert_follows(machine, random=4, **bounds)


@settings(max_examples=30)
@given_afresh(languages(), BOUNDS)
def test_a_language_is_exact_until_it_overflows(language, bounds):
    assert tm2rnn.check(language, random=4, **bounds).verdict in ("ok", "overflow")
