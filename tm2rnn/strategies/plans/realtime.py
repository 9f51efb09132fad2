"""Plans for realtime machines."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from tm2rnn.core.inputs import BOUNDARY, Word
from tm2rnn.specs.parts import Clause, Rule, Store, Weight
from tm2rnn.specs.realtime import Realtime
from tm2rnn.strategies.plans import EPSILONS, Slots, alphabets, flags, optional, pick, slots
from tm2rnn.strategies.plans.decisions import Decision, Question, all_of, decisions, questions
from tm2rnn.strategies.plans.stores import Move, Sizes, draw_stores, moves, using_every_store

# A state's rank is its number modulo this, and a silent rule leads only to a higher rank. So silent
# rules form no cycle, and their chains are short enough to fold, however many states there are.
_RANKS = 3
_WEIGHTS: Sequence[Weight | None] = (1, None, None, "2", "3", "5", "1/2", "0.3")


class _Step(NamedTuple):
    """The tokens are dealt to the moves in turn. A silent step makes only its first move."""

    is_silent: bool
    first: Move
    others: Sequence[Move | None]


class _StatePlan(NamedTuple):
    steps: Decision[_Step] | None
    accept: Sequence[Sequence[Question]]
    predict: Decision[list[Weight | None]] | None
    emit: Decision[str] | None


def draw_realtime_machines(
    sizes: Sizes, alphabet: tuple[str, ...] | None
) -> SearchStrategy[Realtime]:
    move, most_others = moves(sizes), 1 if alphabet is None else min(len(alphabet) - 1, 2)
    steps = st.builds(_Step, flags(45), move, st.lists(optional(move, 96), max_size=most_others))
    rules = decisions(steps, sizes.stores, depth=2, gaps=2)
    accept = st.lists(st.lists(questions(sizes.stores), max_size=2), max_size=2)
    weights = st.lists(st.sampled_from(_WEIGHTS), min_size=1, max_size=5)
    predict = optional(decisions(weights, sizes.stores, depth=2, gaps=30), 60)
    emit = optional(decisions(st.sampled_from("xyz"), sizes.stores, depth=2, gaps=30), 30)
    first = st.builds(_StatePlan, rules, accept, predict, emit)
    later = optional(st.builds(_StatePlan, optional(rules, 97), accept, predict, emit), 65)
    states = slots(first, later, sizes.states, _StatePlan(None, (), None, None))
    return st.builds(
        partial(_build, sizes.is_lively),
        alphabets(alphabet),
        draw_stores(sizes),
        states,
        EPSILONS,
        flags(15),
    )


def _build(
    is_lively: bool,
    tokens: Word,
    stores: Slots[Store],
    states: Slots[_StatePlan],
    epsilon: str,
    other: bool,
) -> Realtime:
    rules, halt, accept, predict, emit = [], [], [], [], []
    for at, state in enumerate(states.parts):
        name, own_rules = f"q{at}", list(_rules(at, states, stores, tokens))
        if is_lively and not (at or own_rules):
            own_rules = [Rule(name, (), name, reads=tokens)]
        rules += own_rules
        if not own_rules:
            halt.append(name)
        for conjunction in dict.fromkeys(all_of(asked, stores) for asked in state.accept):
            accept.append(Clause(name, conjunction))
        for guards, weights in state.predict.cases(stores) if state.predict else ():
            predict.append(Clause(name, guards, _prediction(tokens, weights)))
        for guards, output in state.emit.cases(stores) if state.emit else ():
            emit.append(Clause(name, guards, output=output))
    if is_lively:
        reached = {rule.target for rule in rules if rule.state == "q0"}
        if not any(clause.state in reached for clause in accept):
            accept.append(Clause(max(reached), ()))
        rules = list(using_every_store(rules, stores.parts))
    return Realtime(
        "r",
        reads=tokens,
        other=other,
        stores=tuple(stores.parts),
        start="q0",
        rules=tuple(rules),
        halt=tuple(halt),
        accept=tuple(accept),
        predict=tuple(predict),
        emit=tuple(emit),
        epsilon=epsilon,
    )


def _rules(
    at: int, states: Slots[_StatePlan], stores: Slots[Store], tokens: Word
) -> Iterator[Rule]:
    # Pops add up along a chain of silent rules, which a lone state cannot have.
    most_pops = 2 if len(states.parts) == 1 else 1
    steps = states.parts[at].steps
    for guards, step in steps.cases(stores) if steps else ():
        climbs = states.position(step.first.target) % _RANKS > at % _RANKS
        reads_nothing = guards == "otherwise" or (step.is_silent and climbs)
        turns = [step.first] if reads_nothing else [step.first, *step.others][: len(tokens)]
        for turn, move in enumerate(turns):
            if move:
                reads = None if reads_nothing else tokens[turn :: len(turns)]
                actions = tuple(move.actions_on(stores, most_pops))
                target = f"q{states.position(move.target)}"
                yield Rule(f"q{at}", guards, target, actions, reads=reads)


def _prediction(tokens: Word, weights: Sequence[Weight | None]) -> dict[str, Weight]:
    drawn = {token: pick(weights, at) for at, token in enumerate((*tokens, BOUNDARY))}
    return {token: weight for token, weight in drawn.items() if weight} or {BOUNDARY: 1}
