"""Gets a verdict or an output from a network of any kind, for many strings at once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from tm2rnn.analysis.answering.alphabets import BLANK, non_digit_blank
from tm2rnn.analysis.answering.answers import (
    SYMBOL_COST,
    Answer,
    Aspect,
    NoAnswer,
    Outcome,
    Question,
)
from tm2rnn.analysis.answering.machine_runner import MachineRunner
from tm2rnn.analysis.answering.traits import has_output, traits_of
from tm2rnn.analysis.weighted.scores import require_verdicts
from tm2rnn.compiler.api import compile
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import Input, Word
from tm2rnn.core.names import cite
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec, extend_alphabets
from tm2rnn.runtime.backends.config import BackendConfig
from tm2rnn.runtime.scoring.positions import PositionReader


class StringEvaluator:
    """Caches its answers. A string with an unknown symbol is rejected, and has no output."""

    def __init__(self, target: Spec | Network, alphabet: Sequence[str], question: Question) -> None:
        self.target = extend_alphabets(target, [alphabet])
        self.network, self.question = compile(self.target), question
        require_aspect(self.network, question.on)
        if not self.network.signature.has_verdict:
            self.question = replace(question, members_only=False)
        self._spelling = {symbol: symbol for symbol in self.network.signature.symbols}
        if blank := non_digit_blank(self.network.input_store):
            self._spelling.setdefault(BLANK, blank)
        self._known: dict[Word, Outcome] = {}

    @cached_property
    def runner(self) -> MachineRunner:
        machine = traits_of(self.target).machine
        return MachineRunner(self.network, self.question, machine.helper_stores if machine else ())

    @cached_property
    def _reader(self) -> PositionReader:
        return PositionReader(self.network, BackendConfig())

    def answers(self, words: Sequence[Word]) -> list[Answer]:
        signature, spelling = self.network.signature, self._spelling
        new = [word for word in dict.fromkeys(words) if word not in self._known]
        unreadable = Outcome(False if self.question.on == "accept" else NoAnswer.UNKNOWN_SYMBOL, 0)
        self._known |= dict.fromkeys(new, unreadable)
        new = [word for word in new if signature.takes_count or spelling.keys() >= set(word)]
        if signature.takes_count:
            found = self.runner.outcomes([Input(count=len(word)) for word in new])
        elif signature.is_machine:
            found = self.runner.outcomes([Input(tuple(map(spelling.__getitem__, w))) for w in new])
        else:
            found = list(self._read_tokens(new)) if new else []
        self._known |= zip(new, found, strict=True)
        return [self._known[word].answer for word in words]

    def cost(self, words: Sequence[Word]) -> int:
        """The total for strings that have been answered."""
        return sum(self._known[word].cost for word in words)

    def unknown_symbol_notes(self, word: Word, who: str = "it") -> list[str]:
        """A note on the first symbol that the network cannot read, if there is one."""
        if self.network.signature.takes_count:
            return []
        return [f"{who} has no symbol {cite(x)}" for x in word if x not in self._spelling][:1]

    def _read_tokens(self, words: Sequence[Word]) -> Iterator[Outcome]:
        positions = self._reader.read(words)
        for at, last in enumerate(positions.last()):
            answer: Answer = NoAnswer.NO_VERDICT if last else NoAnswer.OVERFLOW
            if last and last.accepted is not None:
                answer = last.accepted
            is_wanted = answer is True or not self.question.members_only
            if last and is_wanted and self.question.on == "output":
                answer = tuple(x.output for x in positions[at][1:] if x and x.output is not None)
            yield Outcome(answer, SYMBOL_COST * len(words[at]))


def require_aspect(network: Network, on: Aspect) -> None:
    name = cite(network.name)
    if network.signature.mode is InputMode.RAW and network.readouts.halt is not None:
        raise InputError(f"{name} halts, but has no stack, tape or counter to take a string")
    if on == "accept":
        require_verdicts(network)
    elif not has_output(network):
        raise InputError(f"{name} has no output")
