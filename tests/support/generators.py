"""What the property tests need beyond `tm2rnn.strategies`."""

from dataclasses import replace
from functools import wraps
from unittest.mock import patch

from hypothesis import given, strategies as st
from hypothesis.internal.conjecture.engine import ConjectureRunner

from tm2rnn import Action, Counter, Guard, Rule, Stack, Tape
from tm2rnn.core.affine import Affine
from tm2rnn.core.exact import Rational
from tm2rnn.ir.network.weights import Weights
from tm2rnn.strategies import circuits, inputs, machines

randoms = st.randoms(use_true_random=True)
MACHINES = machines(lively=False, max_symbols=5)


def given_afresh(*strategies, **named):
    """Like `given`, but no example is a small edit of the one before, as most otherwise are.

    A hundred unrelated machines reach much more of a compiler. They shrink just the same.
    """

    def decorate(test):
        plain = given(*strategies, **named)(test)

        @wraps(plain)
        def afresh(*arguments, **fixtures):
            # A `settings` or an `example` above this decorator has marked only the wrapper.
            vars(plain).update(vars(afresh))
            del plain.__wrapped__
            with patch.object(ConjectureRunner, "generate_mutations_from", lambda *_: None):
                plain(*arguments, **fixtures)

        return afresh

    return decorate


@st.composite
def machine_runs(draw):
    """A machine, an input and a head position. Most machines fill their stores, and run long."""
    machine = draw(MACHINES)
    word = draw(inputs(machine, max_size=90))
    head = draw(st.integers(0, len(word))) if isinstance(machine.input_store, Tape) else None
    if draw(st.booleans()):
        machine = _never_stopping(machine)
    if machine.stores and draw(st.integers(0, 3)):
        machine = _filling_first(machine, draw(randoms))
    return machine, word, head


def _never_stopping(machine):
    covered = {rule.state for rule in machine.rules if rule.is_otherwise}
    restarts = [Rule(q, "otherwise", machine.start) for q in machine.states if q not in covered]
    return replace(machine, rules=(*machine.rules, *restarts), halt=())


def _filling_first(machine, random):
    """A dozen steps that pile cells up, for the machine's own rules to dig back through."""

    def filling():
        yield Action("+=", "clock", 1)
        for store in machine.stores:
            if isinstance(store, Stack):
                yield from (
                    Action("push", store.name, s) for s in random.choices(store.symbols, k=3)
                )
            elif isinstance(store, Tape):
                yield Action("write", store.name, random.choice(store.symbols))
                yield Action("right", store.name)

    rules = [
        *(Rule("fill", [Guard("clock", "=", tick)], "fill", [*filling()]) for tick in range(12)),
        Rule("fill", [Guard("clock", ">", 3), Guard("clock", "<", 4)], "fill"),  # Never applies.
        Rule("fill", "otherwise", machine.start),
        *machine.rules,
    ]
    random.shuffle(rules)
    return replace(machine, stores=[*machine.stores, Counter("clock")], start="fill", rules=rules)


def weighted_circuits():
    """Over a and b, with a logit for every token. Few are distinct, so that ties are common."""

    def plain(form):
        return Affine(dict(list(form.terms.items())[:1]), Rational(int(form.constant > 0)))

    return circuits(max_units=6, alphabet="ab").map(
        lambda each: replace(each, logits={t: plain(f) for t, f in each.all_logits().items()})
    )


SMALL = ["1", "-1", "1", "-1", "2", "-2", "3", "1/2", "-1/2", "1/4", "3/4", "-3/8", "1/16"]
WEIGHT_FAMILIES = {
    "integer": ["1", "-1", "1", "-1", "2", "-3"],
    "dyadic": SMALL,
    "shifts": ["1", "-1", "1/4", "1/4", "1/16", "4", "-1/4"],
    "non-dyadic": [*SMALL, "1/3", "-2/7"],
    "huge": [*SMALL, str(2**20), str(-(2**37)), str(2**62 + 1), str(-(10**40))],
    "tiny": [*SMALL, f"1/{2**12}", f"-1/{2**24}", f"1/{2**61}", f"3/{2**200}"],
}


def _sparse(random, keys, family, most):
    chosen = random.sample(list(keys), random.randint(0, min(most, len(keys))))
    return {key: Rational(random.choice(family)) for key in chosen}


def random_weights(random, family):
    """Weights, h_0 and some read-outs. Some neurons come as pairs, in shuffled order."""
    size = random.randint(1, 7)
    paired = random.sample(range(size), random.randint(0, size))
    number = random.sample(range(size + len(paired)), size + len(paired))
    excess = dict(zip(paired, number[size:], strict=True))

    def form():
        terms = _sparse(random, range(size), family, 3)
        opposed = {excess[unit]: -weight for unit, weight in terms.items() if unit in excess}
        bias = Rational(random.choice(["0", "0", *family[:13]]))
        return Affine({number[unit]: weight for unit, weight in terms.items()} | opposed, bias)

    drives = {number[unit]: form() for unit in range(size)}
    for unit, neuron in excess.items():
        drives[neuron] = Affine(drives[number[unit]].terms, drives[number[unit]].constant - 1)
    tokens = [_sparse(random, number, family, 2) for _ in range(3)]
    deep = [f"{random.getrandbits(300)}/{2**300}", f"{2**300 - 1}/{2**300}", f"1/{2**300}"]
    initial = _sparse(random, number, ["1", "1/2", "5", *deep, random.choice(family)], 3)
    return Weights([drives[at] for at in sorted(drives)], tokens), initial, [form()]
