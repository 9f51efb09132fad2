"""The semantics of a block language, as a counter automaton that is built for proofs alone.

A *run* is a stretch of neighbouring blocks of one symbol. Its length is

    least + sum(coefficient * earlier variable) + stride * new variable

where every variable is counted from its lower bound, and at most one is new. The automaton has a
counter for each variable, and one for the tokens that the current run is still *owed*. A run first
reads the tokens that it is owed. It then counts its new variable, one stride at a time.
The automaton is deterministic because `Language` refuses every pattern that needs a guess.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple, cast

from tm2rnn.core.affine import Affine, combine
from tm2rnn.core.exact import Rational
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.ir.network.model import Network
from tm2rnn.specs.interpreters.rules import weight_value
from tm2rnn.specs.language import Language
from tm2rnn.verify.proof.invariants.memory import SymbolicMemory, constant
from tm2rnn.verify.proof.invariants.semantics import ACCEPT, Claims, Control, RecognizerSemantics
from tm2rnn.verify.proof.invariants.tracks import CounterTrack, Track

_KINDS = frozenset({*ACCEPT, "logit"})


class Position(NamedTuple):
    run: int
    """-1 before the first run."""
    phase: int = 0
    """How many tokens of the current stride have been read."""

    def __str__(self) -> str:
        return f"run {self.run + 1}" + (f", phase {self.phase}" if self.phase else "")


class _Run(NamedTuple):
    symbol: str
    least: int
    earlier: Mapping[Track, int]
    new: Track | None
    stride: int


class _Move(NamedTuple):
    token: str
    to: Position
    owed: Affine[int]
    incremented: Track | None = None


class LanguageSemantics(RecognizerSemantics):
    def __init__(self, language: Language, network: Network) -> None:
        alphabet = list(dict.fromkeys(block.symbol for block in language.blocks))
        super().__init__(alphabet, Position(-1), network)
        self._language = language
        self._owed = CounterTrack(0, "owed")
        self.tracks: list[Track] = [self._owed]
        self._runs: list[_Run] = []
        self._last_use: dict[Track, int] = {}
        present = (block for block in language.blocks if block.constant or block.coefficients)
        for symbol, blocks in groupby(present, lambda block: block.symbol):
            least, coefficients = 0, Counter[str]()
            for block in blocks:
                least += block.constant
                coefficients.update(block.coefficients)
            self._add_run(symbol, least, coefficients)

    def _add_run(self, symbol: str, least: int, coefficients: Counter[str]) -> None:
        least += sum(k * self._language.lower_bounds.get(x, 0) for x, k in coefficients.items())
        earlier = {x: coefficients.pop(x.store) for x in self.tracks[1:] if x.store in coefficients}
        self._last_use |= dict.fromkeys(earlier, len(self._runs))
        new, stride = None, 1
        if coefficients:
            ((name, stride),) = coefficients.items()
            new = CounterTrack(len(self.tracks), name)
            self.tracks.append(new)
        self._runs.append(_Run(symbol, least, earlier, new, stride))

    def _moves(self, at: Position, memory: SymbolicMemory) -> Iterator[_Move]:
        """A move for each token that can still lead to a member, in the pattern's order."""
        owed, nothing = memory.value(self._owed.number), constant(0)
        if at.phase:
            run = self._runs[at.run]
            yield _Move(run.symbol, Position(at.run, (at.phase + 1) % run.stride), nothing)
            return
        for number in range(max(at.run, 0), len(self._runs)):
            run = self._runs[number]
            if number > at.run:
                counts = ((k, memory.value(track.number)) for track, k in run.earlier.items())
                owed = combine(counts, run.least)
            if memory.is_at_least(owed, 1):
                yield _Move(run.symbol, Position(number), combine([(1, owed)], -1))
                return
            if run.new:
                yield _Move(run.symbol, Position(number, 1 % run.stride), nothing, run.new)
        yield _Move(BOUNDARY, at, nothing)

    def step(self, control: Control, memory: SymbolicMemory) -> Hashable | None:
        if control.token in (None, BOUNDARY):
            return control.state
        moves = self._moves(cast(Position, control.state), memory)
        move = next((each for each in moves if each.token == control.token), None)
        if move and move.incremented:
            at = move.incremented.number
            memory.changed[at] = combine([(1, memory.value(at))], 1)
        # Forgetting the counts that no later run needs keeps the cases few.
        for track in self.tracks:
            if move is None or self._last_use.get(track, -1) <= move.to.run:
                memory.changed[track.number] = constant(0)
        if move is None:
            return None
        memory.changed[self._owed.number] = move.owed
        return move.to

    def claims(self, control: Control, memory: SymbolicMemory) -> Claims:
        if control == self.start:
            return Claims((), {})
        at = self.step(control, memory)
        if at is None:
            return Claims(_KINDS, {})
        moves = list(self._moves(cast(Position, at), memory))
        accept = constant(moves[-1].token == BOUNDARY)
        return Claims(_KINDS, {ACCEPT: accept, **self._logits(self._weights(moves))})

    def _weights(self, moves: list[_Move]) -> dict[str, Rational]:
        """Each move takes a share of what is left: an equal one, unless a chance is given."""
        language = self._language
        weights = dict.fromkeys((*self._alphabet, BOUNDARY), weight_value(language.epsilon))
        unspent = Rational(len(moves))
        for taken, move in enumerate(moves):
            stopping = move.incremented and language.stopping_chances.get(move.incremented.store)
            share = 1 - weight_value(stopping) if stopping else Rational(1, len(moves) - taken)
            weights[move.token] = unspent * share
            unspent -= weights[move.token]
        return weights
