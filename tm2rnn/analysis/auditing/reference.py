"""The right answers, as an automaton with numbered states that grows as a search explores it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tm2rnn.analysis.answering.answers import NoAnswer
from tm2rnn.analysis.answering.string_evaluator import StringEvaluator
from tm2rnn.analysis.auditing.effort import Effort
from tm2rnn.core.affine import Affine
from tm2rnn.core.errors import InputError
from tm2rnn.core.graphs import equivalence_classes, leading_to
from tm2rnn.core.inputs import BOUNDARY, Word
from tm2rnn.core.names import cite
from tm2rnn.runtime.prepare import overflow_of
from tm2rnn.runtime.state_graph import State, StateGraph

Ints: TypeAlias = NDArray[np.int64]
Answer: TypeAlias = bool | Word | None
"""A verdict, or the tokens that may come next. None asks nothing of the model."""

_UNKNOWN = -1
_OVERFLOWED, _STUCK = "overflowed", "stuck"
"""All hidden states of either kind count as one."""
# A machine with stores may still have few configurations, but most have infinitely many.
_MOST_EXPLORED = 400


class Reference(ABC):
    """State 0 is the start. Tokens are indices into `alphabet`."""

    is_finite = False
    judges_prefixes = True
    """False if each answer is costly, so that only whole strings should be judged."""

    def __init__(self, alphabet: Word, effort: Effort) -> None:
        self.alphabet, self.effort = alphabet, effort
        self.answers: list[Answer] = []
        """The distinct answers so far."""
        self._numbers: dict[Answer, int] = {}
        self._successors = np.full((0, len(alphabet)), _UNKNOWN)
        self._answer_of = np.full(0, _UNKNOWN)
        self.states = 0

    def _add_state(self) -> int:
        if self.states == len(self._answer_of):
            more = max(self.states, 64)
            self._successors = np.pad(
                self._successors, [(0, more), (0, 0)], constant_values=_UNKNOWN
            )
            self._answer_of = np.pad(self._answer_of, (0, more), constant_values=_UNKNOWN)
        self.states += 1
        return self.states - 1

    def after(self, states: Ints, tokens: Ints) -> Ints:
        if (is_new := self._successors[states, tokens] == _UNKNOWN).any():
            edges = zip(states[is_new].tolist(), tokens[is_new].tolist(), strict=True)
            for state, token in dict.fromkeys(edges):
                successor = self._successor(state, token)
                self._successors[state, token] = successor
        return self._successors[states, tokens]

    def successors(self, states: Ints) -> Ints:
        """Shaped (states, tokens)."""
        return self.after(*np.broadcast_arrays(states[:, None], np.arange(len(self.alphabet))))

    def answer_numbers(self, states: Ints) -> Ints:
        """Each state's answer, as an index into `answers`."""
        if len(new := np.unique(states[self._answer_of[states] == _UNKNOWN])):
            for state, answer in zip(new, self._answers(new.tolist()), strict=True):
                if self._numbers.setdefault(answer, len(self.answers)) == len(self.answers):
                    self.answers.append(answer)
                self._answer_of[state] = self._numbers[answer]
        return self._answer_of[states]

    def is_dead(self, states: Ints) -> NDArray[np.bool_]:
        """Whether it is known that no member goes on from here."""
        return np.zeros(states.shape, bool)

    @abstractmethod
    def _successor(self, state: int, token: int) -> int: ...

    @abstractmethod
    def _answers(self, states: Sequence[int]) -> Sequence[Answer]: ...


def reference_for(
    evaluator: StringEvaluator, alphabet: Word, effort: Effort, predicts: bool
) -> Reference:
    """With `predicts`, its answers are the tokens that may come next."""
    network = evaluator.network
    if predicts and (network.signature.is_machine or not network.layout):
        raise InputError(
            f"the model gives next-token logits, and {cite(network.name)} rules no token out",
            hint="give a language or a realtime machine; or, for a classifier, --accept-class K",
        )
    if network.signature.is_machine:
        return _Prefixes(evaluator, alphabet, effort)
    return _Reader(evaluator, alphabet, effort, predicts)


class _Prefixes(Reference):
    """For a machine that takes its whole input first, each string is a state of its own."""

    judges_prefixes = False

    def __init__(self, evaluator: StringEvaluator, alphabet: Word, effort: Effort) -> None:
        super().__init__(alphabet, effort)
        self._evaluator, self._parents = evaluator, [(self._add_state(), 0)]

    def _successor(self, state: int, token: int) -> int:
        self.effort.spend(2)
        self._parents.append((state, token))
        return self._add_state()

    def _word(self, state: int) -> Word:
        tokens = []
        while state:
            state, token = self._parents[state]
            tokens.append(self.alphabet[token])
        return tuple(reversed(tokens))

    def _answers(self, states: Sequence[int]) -> Sequence[Answer]:
        answers: list[Answer] = []
        while len(answers) < len(states):
            words = list(map(self._word, states[len(answers) : 2 * len(answers) + 1][:256]))
            # As in `compare`, a run that is proved to loop does not accept.
            found = (x is not NoAnswer.LOOPS and x for x in self._evaluator.answers(words))
            answers += (each if isinstance(each, bool) else None for each in found)
            self.effort.spend(120 * len(words) + 0.15 * self._evaluator.cost(words))
        return answers


class _Reader(Reference):
    """The hidden states of a network that reads tokens. If they are few, they are minimised."""

    def __init__(
        self, evaluator: StringEvaluator, alphabet: Word, effort: Effort, predicts: bool
    ) -> None:
        super().__init__(alphabet, Effort(float("inf")))
        network = self._network = evaluator.network
        self._predicts, layout, readouts = predicts, network.layout, network.readouts
        forms = [
            overflow_of(network),
            readouts.accept or Affine({}),
            layout.stuck if layout else Affine({}),
        ]
        self._graph = StateGraph[State](network, [*forms, *(readouts.logits if predicts else ())])
        self._hidden: list[State] = []
        self._number_of: dict[State | str, int] = {}
        self._dead: list[int] = []
        self._state_for(self._graph.start)
        has_no_stores, explored = layout is not None and not layout.stores, 0
        while explored < self.states and (has_no_stores or self.states < _MOST_EXPLORED):
            self.successors(np.arange(explored, explored := self.states))
        if explored == self.states and _OVERFLOWED not in self._number_of:
            self._minimize()
        self.effort = effort

    def _state_for(self, hidden: State) -> int:
        has_overflowed, _, is_stuck, *_ = hidden.read_outs
        key = _OVERFLOWED if has_overflowed else _STUCK if is_stuck else hidden
        if key not in self._number_of:
            self._number_of[key] = self._add_state()
            self._hidden.append(hidden)
            self._dead += [self.states - 1] * (key is _STUCK)
        return self._number_of[key]

    def _successor(self, state: int, token: int) -> int:
        if state == self._number_of.get(_OVERFLOWED):
            return state
        hidden = self._hidden[state]
        columns = self._graph.layer.columns
        self.effort.spend(25 + 0.6 * sum(len(columns[neuron]) for neuron in hidden.hidden))
        return self._state_for(
            self._graph.step(hidden, self._network.columns[self.alphabet[token]])
        )

    def is_dead(self, states: Ints) -> NDArray[np.bool_]:
        return np.isin(states, self._dead)

    def _verdict(self, state: int) -> bool | None:
        return self._network.readouts.verdict(self._hidden[state].read_outs[1])

    def _answers(self, states: Sequence[int]) -> Sequence[Answer]:
        answer = self._viable if self._predicts else self._verdict
        return [None if x == self._number_of.get(_OVERFLOWED) else answer(x) for x in states]

    def _viable(self, state: int) -> Word | None:
        """As the spec's `predict` has it. Without one, any token after which it is not dead."""
        _, _, is_stuck, *logits = self._hidden[state].read_outs
        if (ruled_out := self._network.readouts.ruled_out) is not None:
            pairs = zip(self._network.columns, logits, strict=True)
            viable = [token for token, logit in pairs if logit != ruled_out and not is_stuck]
        else:
            is_dead = self.is_dead(self.successors(np.array([state]))[0])
            viable = [token for token, dead in zip(self.alphabet, is_dead, strict=True) if not dead]
            viable += [BOUNDARY] * bool(self._verdict(state))
        return tuple(viable) or None

    def _minimize(self) -> None:
        everything = np.arange(self.states)
        table = self.successors(everything).tolist()
        edges = ((state, target) for state, row in enumerate(table) for target in row)
        live = leading_to(filter(self._verdict, range(self.states)), edges)
        self._dead = sorted(set(range(self.states)) - live)
        answers = self.answer_numbers(everything)
        labels = [(answer, state in live) for state, answer in enumerate(answers.tolist())]
        classes = np.array(equivalence_classes(labels, [dict(enumerate(row)) for row in table]))
        _, first = np.unique(classes, return_index=True)
        self._successors, self._answer_of = classes[self._successors[first]], answers[first]
        self._dead = classes[self._dead].tolist()
        self.states, self.is_finite = len(first), True
