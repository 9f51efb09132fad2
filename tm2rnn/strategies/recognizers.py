"""A spec or a network as a search for members sees it. No verdict of a test comes from here."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from tm2rnn.compiler.api import compile
from tm2rnn.core.configuration import Contents, TapeContents
from tm2rnn.core.inputs import Input, Word
from tm2rnn.ir.layout.encodings.base import Invalid
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec
from tm2rnn.runtime.backends.sparse import SparseLayer
from tm2rnn.runtime.initial_state import encode_input
from tm2rnn.runtime.prepare import overflow_of
from tm2rnn.runtime.state_graph import State, StateGraph
from tm2rnn.specs.interpreters.recognizer import Recognizer, interpreter_for
from tm2rnn.specs.language import Language
from tm2rnn.specs.realtime import Realtime

Judge: TypeAlias = Callable[[Word, int], tuple[bool, int]]
"""Given a word and a step limit: whether it is accepted within the limit, and the steps taken."""


def reader_for(target: Spec | Network) -> Recognizer | None:
    """None unless the target reads tokens."""
    if isinstance(target, Realtime | Language):
        return interpreter_for(target)
    if target.signature.is_machine or not target.signature.has_verdict:
        return None
    return _NetworkRecognizer(compile(target))


def judge_for(target: Spec | Network) -> Judge | None:
    """None unless the target is a machine with verdicts, or the network of one."""
    if not (target.signature.is_machine and target.signature.has_verdict):
        return None
    network = compile(target)
    halt, accept = network.readouts.halt, network.readouts.accept
    assert halt
    assert accept
    return partial(_run_network, network, SparseLayer(network.weights, [halt, accept]))


def _run_network(network: Network, layer: SparseLayer, word: Word, limit: int) -> tuple[bool, int]:
    hidden, tokens = encode_input(network, Input(word))
    for steps in range(limit):
        sums = layer.sums(hidden)
        halt, accept = layer.read_outs(sums)
        if halt:
            return accept == 1, steps
        hidden = layer.activate(sums, tokens.at(steps))
    return False, limit


class _NetworkRecognizer:
    """The configurations are hidden states. No edges are kept, so memory stays bounded."""

    has_verdicts = True

    def __init__(self, network: Network) -> None:
        accept = network.readouts.accept
        assert accept
        self.alphabet, self._columns = network.alphabet, network.columns
        self._layout = layout = network.layout
        stuck = [layout.stuck] if layout else []
        self._graph = StateGraph[State](network, [accept, overflow_of(network), *stuck], weak=True)

    def start(self) -> State:
        return self._graph.start

    def after(self, state: State, token: str) -> State:
        return self._graph.step(state, self._columns[token])

    def accepts(self, state: State) -> bool:
        return state.read_outs[0] == 1 and not state.read_outs[1]

    def distance_estimate(self, state: State) -> int | None:
        """How much the stores hold, if there is a layout to say so."""
        if not self._layout:
            return 0
        if state.read_outs[2] == 1:
            return None
        # The stores' numbers follow a step later, whatever token that step reads.
        layer = self._graph.layer
        later = layer.activate(layer.sums(state.hidden), self._graph.end)
        return sum(_amount_in(store.decode(later)) for store in self._layout.stores)

    def cells(self, state: State) -> int:
        return len(state.hidden)


def _amount_in(contents: Contents | Invalid) -> int:
    if isinstance(contents, TapeContents):
        return len(contents.right)
    if isinstance(contents, tuple):
        return len(contents)
    return 0 if isinstance(contents, Invalid) else contents
