"""Random machines and networks, each a function of a seeded Random that Hypothesis supplies."""

from dataclasses import replace
from itertools import product

from hypothesis import strategies as st

from tm2rnn import Action, Circuit, Clause, Counter, Guard, Machine, Realtime, Rule, Stack, Tape
from tm2rnn.affine import Affine
from tm2rnn.circuit.model import Unit
from tm2rnn.exact import Rational
from tm2rnn.network.weights import Weights

# Left to choose each value, Hypothesis favours tiny machines that stop at once.
randoms = st.randoms(use_true_random=True)


def random_machine(random, *, stops=0.1):
    """A machine, an input and a head position. Few cases lack a rule, so most runs are long."""
    stores = [_store(random, f"s{number}") for number in range(random.randint(1, 3))]
    states = [f"q{number}" for number in range(random.randint(1, 4))]
    rules, start, clock = [], states[0], []
    fills_first = random.random() < 0.6
    if fills_first:
        # A dozen steps that pile cells up, for the random rules to dig back through.
        start, clock = "fill", [Counter("clock")]
        rules = [Rule(start, "otherwise", states[0])] + [
            Rule(start, [Guard("clock", "=", tick)], start, _filling(random, stores))
            for tick in range(12)
        ]
    for state in states:
        tested = random.sample(stores, random.randint(0, min(2, len(stores))))
        cases = [sum(case, ()) for case in product(*(_cases(random, each) for each in tested))]
        if random.random() < 0.4:
            cases = [*random.sample(cases, len(cases) // 2), "otherwise"]
        for position, guards in enumerate(cases):
            if position == 0 or random.random() > stops / 2:
                target = "done" if random.random() < stops / 3 else random.choice(states)
                rules.append(Rule(state, guards, target, _actions(random, stores, fills_first)))
    random.shuffle(rules)
    machine = Machine(
        "random",
        stores=stores + clock,
        start=start,
        rules=rules,
        halt=["done"],
        accept=random.sample([*states, "done"], random.randint(0, 2)),
        input=random.choice(stores).name,
        output=random.choice([None, *(store.name for store in stores)]),
    )
    store = machine.input_store
    if isinstance(store, Counter):
        return machine, random.randint(0, 30), None
    word = random.choices(store.symbols, k=random.choice([0, 1, 2, 5, 40, 90]))
    return machine, word, random.randint(0, len(word)) if isinstance(store, Tape) else None


def _store(random, name):
    symbols = list("abcde"[: random.choice([1, 2, 2, 3, 3, 4, 5])])
    return random.choice(
        [Stack(name, symbols[:3]), Tape(name, symbols, random.choice(symbols)), Counter(name)]
    )


def _cases(random, store):
    """Guards that split what the store can show into disjoint cases."""
    name = store.name
    if isinstance(store, Counter):
        low, high = sorted(random.sample(range(7), 2))
        between = (Guard(name, ">", low), Guard(name, "<", high))
        return random.choice(
            [
                [(Guard(name, "=", low),), (Guard(name, "!=", low),)],
                [(Guard(name, "<=", low),), between, (Guard(name, ">=", high),)],
            ]
        )
    first, *rest = random.sample(store.symbols, len(store.symbols))
    empty = [(Guard(name, "empty"),)] if isinstance(store, Stack) else []
    return random.choice(
        [
            [(Guard(name, "=", first),), (Guard(name, "!=", first),)],
            [(Guard(name, "=", each),) for each in store.symbols] + empty,
            [(Guard(name, "in", [first, *rest[:1]]),), (Guard(name, "in", rest[1:]),), *empty],
        ]
    )


def _filling(random, stores):
    actions = [Action("+=", "clock", 1)]
    for store in stores:
        if isinstance(store, Stack):
            actions += [Action("push", store.name, random.choice(store.symbols)) for _ in range(3)]
        elif isinstance(store, Tape):
            symbol = random.choice(store.symbols)
            actions += [Action("write", store.name, symbol), Action("right", store.name)]
    return actions


def _actions(random, stores, digs, most_pops=3):
    actions = []
    for store in stores:
        name = store.name
        if isinstance(store, Tape):
            mine = [Action("write", name, random.choice(store.symbols)) for _ in range(2)]
            mine = [
                *mine[: random.randint(0, 2)],
                Action(random.choice(["right", *["left"] * (1 + 2 * digs)]), name),
            ]
            mine = random.sample(mine, len(mine) - (random.random() < 0.2))
        elif isinstance(store, Stack):
            pops = [Action("pop", name)] * min(most_pops, random.choice([0, 0, 1, 1, 2, 3]))
            pushes = [Action("push", name, random.choice(store.symbols)) for _ in range(3)]
            mine = pops + pushes[: random.choice([0, 0, 0, 1] if digs else [0, 0, 1, 1, 2, 3])]
            if random.random() < 0.2:
                random.shuffle(mine)
        else:
            verbs = random.choices(["+=", "-="], k=random.randint(0, 3))
            mine = [Action(verb, name, random.randint(0, 4)) for verb in verbs]
        actions += mine
    return actions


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


def random_circuit(random):
    """Small enough weights that constant, duplicate and dead units turn up often."""
    names = [f"u{number}" for number in range(random.randint(1, 8))]
    family = ["1", "1", "-1", "2", "1/2", "-1/3"]

    def form():
        return Affine(_sparse(random, names, family, 2), Rational(random.choice([0, 0, 1, -1])))

    units = {}
    for name in names:
        fresh = Unit(
            random.choice(["sat", "relu"]),
            form(),
            _sparse(random, ["a", "b", "$"], family, random.choice([0, 0, 2])),
            Rational(random.choice(["0", "0", "1", "1/2"])),
        )
        units[name] = random.choice([*units.values()]) if units and random.random() < 0.2 else fresh
    return Circuit(
        "random", alphabet=("a", "b"), units=units, probes={"p": form()}, logits={"$": form()}
    )


def random_realtime(random):
    """Silent rules lead only to later states, so they form no cycle."""
    stores = [_store(random, f"s{number}") for number in range(random.randint(0, 2))]
    states, tokens = [f"q{number}" for number in range(random.randint(1, 3))], ["x", "y"]
    rules, accept, predict = [], [], []

    def cases():
        tested = random.sample(stores, random.randint(0, len(stores)))
        return [sum(case, ()) for case in product(*(_cases(random, each) for each in tested))]

    def actions():
        # Chains and clauses look deeper than one rule does, and windows grow fast.
        return _actions(random, stores, digs=False, most_pops=2 if len(states) == 1 else 1)

    for at, state in enumerate(states):
        falls_back = random.random() < 0.4
        for guards in cases():
            if states[at + 1 :] and random.random() < 0.3:
                rules.append(Rule(state, guards, random.choice(states[at + 1 :]), actions()))
                continue
            for reads in random.choice([[tokens], [["x"], ["y"]]]):
                if random.random() > (0.5 if falls_back else 0.03):
                    rules.append(Rule(state, guards, random.choice(states), actions(), reads=reads))
        if falls_back or not any(rule.state == state for rule in rules):
            rules.append(Rule(state, "otherwise", random.choice(states), actions()))
        # Two draws of cases, so that accept clauses overlap.
        accept += [Clause(state, each) for each in cases() + cases() if random.random() < 0.3]
        for guards in [*cases(), "otherwise"]:
            if random.random() < 0.6:
                favoured = random.sample([*tokens, "$"], random.randint(1, 3))
                predict.append(Clause(state, guards, {t: random.randint(1, 5) for t in favoured}))
    return Realtime(
        "random",
        reads=tokens,
        stores=stores,
        start="q0",
        rules=rules,
        accept=accept,
        predict=predict,
    )


def random_pattern(random):
    """Blocks as (symbol, constant, coefficients), lower bounds, and the text of that language."""
    blocks, known = [], []
    for _ in range(random.randint(1, 4)):
        coefficients = {name: random.choice([1, 1, 2]) for name in known if random.random() < 0.4}
        if len(known) < 3 and random.random() < 0.55:
            known.append("nmk"[len(known)])
            coefficients[known[-1]] = random.choice([1, 1, 2, 3])
        blocks.append((random.choice("abc"), random.choice([0, 0, 0, 1, 2]), coefficients))
    bounds = {name: random.choice([0, 0, 1]) for name in known}
    where = [f"{name} >= {least}" for name, least in bounds.items()]
    where += [f"{name} ~ geometric 0.3" for name in known if random.random() < 0.3]
    pattern = " ".join(
        f"{symbol}^({' + '.join([str(constant), *(f'{k}{name}' for name, k in terms.items())])})"
        for symbol, constant, terms in blocks
    )
    return (
        blocks,
        bounds,
        f"language random\nstrings {pattern}" + " where " * bool(where) + ", ".join(where),
    )


def random_weighted(random):
    """A small network over a and b. Few distinct logits, so that ties are common."""
    circuit = random_circuit(random)
    logits = {
        token: Affine(
            _sparse(random, circuit.units, ["1", "-1", "1/2"], 1), Rational(random.randint(0, 1))
        )
        for token in ("a", "b", "$")
    }
    return replace(circuit, logits=logits)
