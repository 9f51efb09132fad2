"""Random damage to networks, certificates and specs, to test that a proof is never wrong."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

import tm2rnn
from tm2rnn.core.affine import Affine, combine, variable
from tm2rnn.core.exact import ONE, Rational
from tm2rnn.core.ranges import Range
from tm2rnn.ir.certificate import Fact, Holds, Phase
from tm2rnn.ir.layout.encodings.base import InputTest
from tm2rnn.ir.network.weights import Weights
from tm2rnn.verify.compatibility import fitted_to
from tm2rnn.verify.proof.certify import certificate_for
from tm2rnn.verify.proof.trusted.induction import Induction
from tm2rnn.verify.proof.trusted.regions import Unproved

SUBJECTS = [
    ("bb4", {}),
    ("reverse", {}),
    ("double", {"optimize": False}),
    ("dyck1", {}),
    ("dyck2", {}),
    ("flare-marked-copy", {}),
    ("running-sum", {}),
    ("increment", {"optimize": False}),
    ("dyck2", {"cells": 4}),
    ("flare-marked-copy", {"cells": 3}),
    ("dyck1", {"cells": 3, "robust": True}),
    ("reverse", {"cells": 5, "stream": True, "input": ""}),
]


def amount(random):
    size = random.choice([1, 1, 2, 3, ONE / 2, Rational(1, 2 ** random.randint(2, 300))])
    return ONE * size * random.choice([1, -1])


def mutated_network(network, certificate, random):
    """Half of the changes to a row are to a whole fact and a whole unit, as the wiring needs."""
    units, size, change = certificate.units, network.neurons, amount(random)
    homes = {name: unit.home for name, unit in units.items() if isinstance(unit.home, tuple)}
    rows, fact = random.choice(list(homes.values())), random.choice(certificate.account.facts)
    source = combine(
        (weight * sign, variable(at))
        for name, weight in fact.form.terms.items()
        for at, sign in zip(homes.get(name, ()), (1, -1), strict=False)
    )
    if random.random() < 0.5:
        source = random.choice([variable(random.randrange(size)), Affine({}, ONE)])
        rows = random.choice([rows, [random.randrange(size)]])
    drives, tokens = list(network.weights.drives), [dict(x) for x in network.weights.tokens]
    match random.choice(["W"] * 5 + ["U", "h0", "probe"]):
        case "h0":
            value = network.initial.get(rows[0], 0) + abs(change)
            return replace(network, initial={**network.initial, rows[0]: value})
        case "probe":
            name, form = random.choice(list(network.readouts.probes.items()))
            probes = {**network.readouts.probes, name: combine([(1, form), (change, source)])}
            return replace(network, readouts=replace(network.readouts, probes=probes))
        case "U":
            column = random.choice(tokens)
            for row in rows:
                if (weight := column.pop(row, 0) + change) != 0:
                    column[row] = weight
        case _:
            for row in rows:
                drives[row] = combine([(1, drives[row]), (change, source)])
    return replace(network, weights=Weights(drives, tokens))


def random_tests(spec, random):
    """A test on some store, which is often ill-formed."""
    if not spec.stores:
        return ()
    store, (skip, low, high) = random.choice(spec.stores), random.choices(range(-1, 3), k=3)
    part = "right" if store.kind.has_head else "value"
    return ((store.name, InputTest(part, skip, 1, (Range(low, random.choice([high, None])),))),)


def mutated_certificate(certificate, spec, random):
    account, units = certificate.account, dict(certificate.units)
    facts, name = list(account.facts), random.choice(list(units))
    at, other = random.randrange(len(facts)), random.choice(facts)
    phases = frozenset(random.sample(list(Phase), random.randint(1, 3)))
    term = random.choice([variable(name), Affine({}, ONE)])
    tests = random_tests(spec, random)
    match random.randrange(10):
        case 0:
            facts[at] = facts[at]._replace(quantity=other.quantity)
        case 1:
            facts[at] = facts[at]._replace(phases=facts[at].phases ^ phases)
        case 2:
            facts[at] = facts[at]._replace(loose=phases, most=random.randrange(3))
        case 3:
            form = combine([(1, facts[at].form), (amount(random), term)])
            facts[at] = facts[at]._replace(form=random.choice([form, Affine({})]))
        case 4:
            drive = combine([(1, units[name].drive), (amount(random), variable(at))])
            units[name] = units[name]._replace(drive=drive)
        case 5:
            home = random.choice(
                [
                    None,
                    Rational(0),
                    ONE,
                    random.choice(list(units)),
                    random.choice(list(units.values())).home,
                ]
            )
            units[name] = units[name]._replace(home=home)
        case 6:
            units[name] = units[name]._replace(is_saturated=not units[name].is_saturated)
        case 7:
            state = random.choice([*spec.states, *Phase])
            kept = random.choice([list(account.reachable.get(state, []))[1:], [tests]])
            account = account._replace(reachable={**account.reachable, state: kept})
        case 8:
            tokens = random.choice(
                [None, frozenset(random.sample([*getattr(spec, "reads", "a"), "$"], 1))]
            )
            state = random.choice([None, *spec.states, *Phase])
            facts.append(Fact(Affine({}), (Holds(state, tokens, random.choice([(), tests])),)))
        case _:
            growth = {place: random.randint(-2, 2) for place in account.growth}
            account = account._replace(growth=growth, depth=dict.fromkeys(account.depth, 0))
    return certificate._replace(account=account._replace(facts=facts), units=units)


def mutated_spec(spec, random):
    rules, at = list(spec.rules), random.randrange(len(spec.rules))
    actions = [*rules[at].actions, *random.choice(rules).actions]
    changes = [
        {"target": random.choice(list(spec.states))},
        {"actions": random.sample(actions, random.randint(0, len(actions)))},
    ]
    rules[at] = replace(rules[at], **random.choice(changes))
    return replace(spec, rules=rules)


def is_certified(spec, network, certificate):
    try:
        for _ in Induction(spec, network, certificate, lambda: None).check():
            pass
    except Unproved:
        return False
    return True


def passes_checks(spec, network):
    checks = {"all_inputs": 4}, {"random": 20}, {}
    return not any(
        tm2rnn.check(spec, network=network, max_steps=150, **x).divergence for x in checks
    )


def tally(name, options, count, random):
    """By what was damaged: how often the proof failed, was right, and was wrong."""
    right_spec, outcomes = tm2rnn.load(f"sample:{name}"), Counter()
    right_network = tm2rnn.compile(right_spec, **options)
    right_spec = fitted_to(right_spec, right_network)
    right = certificate_for(right_spec, right_network, lambda: None)
    assert is_certified(right_spec, right_network, right)
    for _ in range(count):
        spec, network, certificate = right_spec, right_network, right
        kind = random.choice(["weights", "weights", "certificate", "both", "spec"])
        if kind in ("weights", "both"):
            network = mutated_network(network, right, random)
            with suppress(Unproved):
                certificate = certificate_for(spec, network, lambda: None)
        if kind in ("certificate", "both"):
            certificate = mutated_certificate(certificate, spec, random)
        if kind == "spec":
            try:
                spec = fitted_to(mutated_spec(spec, random), network)
            except tm2rnn.Error:
                continue
        if not is_certified(spec, network, certificate):
            outcomes[kind, "unproved"] += 1
        else:
            outcomes[kind, "right" if passes_checks(spec, network) else "wrong"] += 1
    return outcomes


def moving_among(stacks):
    lines = ["machine shuffle", *(f"stack s{n} over a b c" for n in range(stacks)), "start q0"]
    for n in range(stacks):
        to = (n + 1) % stacks
        lines += [f"q{n}, s{n} = {x} -> q{n}, pop s{n}, push s{to} {x}" for x in "abc"]
        lines.append(f"q{n}, s{n} empty -> q{to}")
    return tm2rnn.parse("\n".join(lines))
