"""The kernel against the reference, on networks that no compiler made."""

from random import Random

import pytest
from hypothesis import given

import tm2rnn
from tests.support.generators import WEIGHT_FAMILIES, random_weights, randoms
from tests.support.kernel_runs import both_runs, run_to, start_on_kernel
from tm2rnn.core.affine import Affine
from tm2rnn.core.exact import Rational
from tm2rnn.ir.network.weights import Weights
from tm2rnn.runtime.backends.base import Tokens, finish
from tm2rnn.runtime.backends.kernel.run import Kernel
from tm2rnn.runtime.backends.reference import Reference


@pytest.mark.parametrize("family", WEIGHT_FAMILIES)
@given(randoms)
def test_hidden_states_equal_the_reference(family, random):
    kernel, reference = both_runs(random, family)

    for step in [4, *range(5, 40), 41, 60, 120, 200]:
        assert run_to(kernel, step) == run_to(reference, step)


@pytest.mark.parametrize("family", ["dyadic", "huge"])
@given(randoms)
def test_a_watched_read_out_stops_both_at_the_same_step(family, random):
    kernel, reference = both_runs(random, family)

    for limit in range(10, 60, 10):
        assert run_to(kernel, limit, watch=True) == run_to(reference, limit, watch=True)
        run_to(kernel, limit)
        run_to(reference, limit)


def test_the_random_networks_exercise_tails_big_numbers_and_the_way_back():
    with_tails = came_back = 0
    for seed in range(200):
        kernel, _ = both_runs(Random(seed), "dyadic")
        run_to(kernel, 200)
        with_tails += (
            kernel.big_steps <= 1 and bool(kernel.batch) and kernel.batch.state.limbs.any()
        )
        came_back += 1 < kernel.big_steps < 100

    assert with_tails >= 15
    assert came_back >= 10


def chain(*rows):
    drives = [Affine({k: Rational(w) for k, w in terms.items()}, Rational(b)) for terms, b in rows]
    return Weights(drives, [{}])


@pytest.mark.parametrize(
    ("weights", "initial"),
    [
        pytest.param(chain(({0: 2}, 1)), {}, id="outgrows a word"),
        pytest.param(chain(({0: 1}, -1)), {0: 2**64 + 30}, id="huge, then small"),
        pytest.param(chain(({0: "1/2"}, "1/2"), ({0: -1}, 1)), {}, id="sign deep in the tail"),
        pytest.param(chain(({0: "-1/2"}, 1)), {}, id="negative scale"),
        pytest.param(chain(({0: "3/4"}, "1/8")), {}, id="odd scale"),
        pytest.param(
            chain(({0: "1/2"}, 1), ({1: "1/4"}, 1), ({0: 1, 1: 1}, 0)), {}, id="two tails"
        ),
        pytest.param(chain(({0: -1}, 0), ({0: 1}, 5)), {0: -3}, id="negative start"),
        pytest.param(chain(({0: 3}, -1)), {0: "1/3"}, id="a third that cancels"),
        pytest.param(
            chain(({0: 1}, 3), ({1: 1}, 2), ({0: 2**37, 1: -(2**37)}, 0)),
            {0: 2**35, 1: 2**35},
            id="terms overflow but their sum does not",
        ),
        pytest.param(chain(({0: 1}, 0), ({0: 2**32}, 1)), {0: 2**32}, id="a sum wraps to near 0"),
        pytest.param(chain(), {}, id="no neurons"),
    ],
)
def test_each_hard_case_is_exact(weights, initial):
    start = {neuron: Rational(value) for neuron, value in initial.items()}
    kernel, reference = (each(weights, []).start(start, Tokens([])) for each in (Kernel, Reference))

    for step in [*range(4, 100), *range(100, 300, 7)]:
        assert run_to(kernel, step) == run_to(reference, step)


def pushes_then_pops(symbols):
    """Pushes n symbols in a cycle, then pops them all."""
    names = [f"x{number}" for number in range(symbols)]
    rules = "\n".join(
        f"up, n > 0, s = {below} -> up, push s {above}, n -= 1"
        for below, above in zip(names, names[1:] + names[:1], strict=True)
    )
    return tm2rnn.parse(f"""
        machine hill
        counter n
        stack s over {" ".join(names)}
        start up
        halt done
        {rules}
        up, n > 0, s empty -> up, push s x0, n -= 1
        up, n = 0 -> down
        down, s empty -> done
        down, otherwise -> down, pop s
    """)


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("symbols", [1, 2, 5, 40])
def test_a_compiled_network_needs_no_big_step_at_any_depth(symbols, optimize):
    run = start_on_kernel(tm2rnn.compile(pushes_then_pops(symbols), input=5_000, optimize=optimize))

    run_to(run, 10_002)

    assert run.big_steps <= 2  # One for each change of format.


@pytest.mark.parametrize("symbols", [33, 100])
def test_a_large_alphabet_stays_in_machine_words(symbols):
    names = [str(number) for number in range(symbols)]
    spec = tm2rnn.parse(f"""
        machine shuttle
        tape t over {" ".join(names)} blank 0
        start out
        out, t != 0 -> out, right t
        out, t = 0 -> back, write t {names[-1]}, left t
        back, t != 0 -> back, left t
        back, t = 0 -> out, write t 1, right t
    """)
    word = Random(0).choices(names[1:], k=60)
    run = start_on_kernel(tm2rnn.compile(spec, input=word))

    run_to(run, 500)

    assert run.big_steps <= 10
    assert tm2rnn.check(spec, inputs=[word], max_steps=500).ok


def test_the_order_of_the_neurons_does_not_matter():
    network = tm2rnn.compile(tm2rnn.load("sample:bb5"))
    new = dict(enumerate(Random(1).sample(range(network.neurons), network.neurons)))
    drives = {
        new[old]: Affine({new[key]: weight for key, weight in row.terms.items()}, row.constant)
        for old, row in enumerate(network.weights.drives)
    }
    shuffled = Kernel(Weights([drives[at] for at in sorted(drives)], [{}]), []).start(
        {new[old]: value for old, value in network.initial.items()}, Tokens([])
    )

    _, hidden = run_to(start_on_kernel(network), 20_000)

    assert run_to(shuffled, 20_000)[1] == {new[old]: value for old, value in hidden.items()}
    assert shuffled.big_steps <= 1


def test_a_long_run_takes_no_more_memory_than_its_tape():
    run = start_on_kernel(tm2rnn.compile(tm2rnn.load("sample:bb5")))

    run_to(run, 300_000)

    assert run.batch.state.limbs.size <= 512


def test_a_copy_that_goes_its_own_way_moves_to_another_ring():
    """Neuron 1 copies neuron 0 at every 100th step, and pushes another digit in between."""
    weights = chain(
        ({0: "1/4"}, "1/4"),
        ({1: "1/4", 2: "1/4", 3: -1}, "3/4"),
        ({0: 1, 3: 1}, -1),
        ({4: 1, 3: -100}, -98),
        ({4: 1, 3: -100}, 1),
    )
    kernel, reference = (each(weights, []).start({}, Tokens([])) for each in (Kernel, Reference))

    assert run_to(kernel, 950) == run_to(reference, 950)
    assert kernel.big_steps <= 1


def queue_machine(symbols, pushes):
    """Each step pops a cell, and pushes so many."""
    names = [f"x{number}" for number in range(symbols)]
    rules = (
        f"turn, q = {name} -> turn, pop q" + f", push q {names[at * at % symbols - 1]}" * pushes
        for at, name in enumerate(names)
    )
    header = f"machine m\nqueue q over {' '.join(names)}\nstart turn\n"
    return tm2rnn.parse(header + "\n".join(rules)), names


@pytest.mark.parametrize("pushes", [0, 1, 2])
@pytest.mark.parametrize("length", [1, 19, 400])
@pytest.mark.parametrize("symbols", [1, 2, 3, 9])
def test_a_queue_needs_no_big_step_at_any_length(symbols, length, pushes):
    spec, names = queue_machine(symbols, pushes)
    network = tm2rnn.compile(spec, input=Random(0).choices(names, k=length))
    run = start_on_kernel(network)
    reference = Reference(network.weights, []).start(network.initial, run.tokens)

    for step in (30, 31, 150):
        assert run_to(run, step) == run_to(reference, step)
    run_to(run, 5_000)

    assert run.big_steps <= 2


@given(randoms)
def test_a_batch_ends_where_its_runs_do_alone(random):
    weights, initial, read_outs = random_weights(
        random, WEIGHT_FAMILIES[random.choice([*WEIGHT_FAMILIES])]
    )
    initials = [{at: value * scale for at, value in initial.items()} for scale in (1, 0, 3, 2**40)]
    initials = [{at: value for at, value in each.items() if value} for each in initials]
    tokens = [Tokens(random.choices(range(3), k=length), 1) for length in (0, 70, 5, 9)]
    watch = random.random() < 0.3

    def ends(backend):
        found = finish(backend(weights, read_outs), initials, tokens, 60, watch=watch)
        return [(end.steps, end.hidden()) for end in found]

    assert ends(Kernel) == ends(Reference)
