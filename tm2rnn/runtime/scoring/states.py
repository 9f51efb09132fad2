"""A network as a weighted automaton: its state graph, with a softmax at each state."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from tm2rnn.core.affine import Vector
from tm2rnn.core.budget import Budget, BudgetExceeded
from tm2rnn.core.errors import InputError, NetworkError
from tm2rnn.core.exact import as_key, size_in_bits
from tm2rnn.core.inputs import join_symbols
from tm2rnn.core.names import cite
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.prepare import overflow_of
from tm2rnn.runtime.progress import Progress
from tm2rnn.runtime.results import overflow_note
from tm2rnn.runtime.scoring.prefixes import Prefix
from tm2rnn.runtime.scoring.softmax import Softmax
from tm2rnn.runtime.state_graph import State, StateGraph

WHAT_GIVES_WEIGHTS = "use a 'language', a 'realtime' with 'predict', or a 'network' with 'logit'"
UNIFORM = "predicts nothing, so every token and the end are equally likely"

# Work is counted in multiplications and machine words kept, so that it bounds time and memory both.
_WORK_PER_PREFIX = 250
_WORDS_PER_NUMBER = 12


def notes_on(network: Network) -> list[str]:
    return [] if network.signature.has_weights else [f"{cite(network.name)} {UNIFORM}"]


class PrefixBudget(Budget):
    """A number of prefixes to visit, and an amount of work in proportion to that number."""

    def __init__(self, prefixes: int, report: Progress | None = None) -> None:
        super().__init__(prefixes * _WORK_PER_PREFIX)
        self.max_prefixes, self.visited = prefixes, 0
        self._report = report
        self.overflow: str | None = None
        """Which network overflowed and why, if that is what ended the search."""

    def visit(self, prefixes: int = 1, work: int = 0) -> None:
        self.visited += prefixes
        if self.visited > self.max_prefixes:
            raise BudgetExceeded(self)
        self.spend(work)
        if prefixes and self._report:
            self._report(self.visited)


@dataclass(eq=False, slots=True)
class WeightedState(State):
    sums: Vector[int]
    """W h + b, kept because a search extends a state by one token at a time."""
    softmax: Softmax
    edge_work: int


class Overflowed(BudgetExceeded):
    """Ends a search as a spent budget does, since the weights past an overflow mean nothing."""

    def __init__(self, graph: "WeightedGraph", before: WeightedState) -> None:
        note = overflow_note(graph.network, before.hidden)
        graph.budget.overflow = f"{cite(graph.network.name)} overflowed: {note}"
        super().__init__(graph.budget, graph.budget.overflow)
        self.before = before


class WeightedGraph(StateGraph[WeightedState]):
    """The read-outs are the logits. Each new edge is charged to the budget.

    The charge counts every row with a bias as well as the rows that the step touches.
    """

    def __init__(self, network: Network, budget: PrefixBudget) -> None:
        if network.signature.is_machine:
            raise InputError(
                f"{cite(network.name)} is a machine, which gives strings no weights",
                hint=WHAT_GIVES_WEIGHTS,
            )
        self.budget, self._overflow = budget, overflow_of(network)
        super().__init__(network, network.readouts.logits)
        if self._overflow.evaluate(self.start.hidden):
            raise NetworkError(f"network {cite(network.name)} overflows before it reads a token")

    def reset(self) -> None:
        self._softmaxes: dict[Hashable, Softmax] = {}
        super().reset()

    def step(self, state: WeightedState, token: int) -> WeightedState:
        self._new_work = 0  # `_new_state` sets this, if the successor is new.
        successor = self._state_after(state.sums, token)
        if self._overflow.evaluate(successor.hidden):
            raise Overflowed(self, state)
        self.budget.spend(self._new_work + state.edge_work)
        return successor

    def weigh(self, tokens: Iterable[int]) -> Prefix:
        """The string of these tokens, with `$` added to end it."""
        prefix, state = Prefix(), self.start
        for token in tokens:
            prefix, state = prefix.then(token, state.softmax), self.after(state, token)
        return prefix.then(self.end, state.softmax)

    def text(self, tokens: Iterable[int]) -> str:
        alphabet = self.network.alphabet
        return join_symbols([alphabet[token] for token in tokens], alphabet)

    def _new_state(self, hidden: Vector[int], sums: Vector[int]) -> WeightedState:
        logits = self.layer.read_outs(sums)
        rows = {**self.layer.biases, **sums}
        numbers = (*hidden.values(), *rows.values())
        self._new_work = (
            3 * len(logits)
            + sum(len(self.layer.columns[neuron]) for neuron in hidden)
            + sum(_WORDS_PER_NUMBER + size_in_bits(each) // 32 for each in numbers)
        )
        if (key := as_key(logits)) not in self._softmaxes:
            self._softmaxes[key] = Softmax(logits)
            self._new_work += 3 * _WORDS_PER_NUMBER * len(logits)
        return WeightedState(hidden, logits, sums, self._softmaxes[key], len(rows))
