"""A deterministic machine with any number of stacks, tapes and counters."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tm2rnn.errors import SpecError
from tm2rnn.inputs import Input, InputLike, read_input
from tm2rnn.specs.automaton import Automaton
from tm2rnn.specs.parts import Example, Rule, Store
from tm2rnn.specs.text import format_machine
from tm2rnn.specs.validation import PartChecker, check_examples, check_parts, validate


@dataclass(frozen=True, kw_only=True)
class Machine(Automaton):
    """Runs from `start` until no rule applies. Building one checks it, or raises SpecError."""

    accept: Sequence[str] = ()
    input: str | None = None
    output: str | None = None
    # States with a `---` in a bbchallenge string, where published counts are one step higher.
    _undefined_in: Sequence[str] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        if isinstance(self.accept, str):
            raise SpecError("accept is a list of states, not one string")
        check_parts(self.rules, Rule, "rules")
        for rule in self.rules:
            if rule.reads is not None:
                raise SpecError(
                    "a 'machine' reads no tokens",
                    rule.span,
                    "its input starts on a stack or tape, so test that, as in 's = a'; "
                    "or begin the spec with 'realtime NAME'",
                )
        validate(self)
        for name in (self.input, self.output):
            if name is not None:
                PartChecker(self.store_named).store(name)
        check_examples(self.examples, self.read_input)

    def __str__(self) -> str:
        return format_machine(self)

    @property
    def accepting_states(self) -> Iterable[str]:
        return self.accept

    @property
    def input_store(self) -> Store | None:
        if self.input is not None:
            return self.store_named[self.input]
        return self.stores[0] if self.stores else None

    def read_input(self, given: InputLike | None = None, head: int | None = None) -> Input:
        """The given input, or else the first example, or else nothing."""
        if given is None:
            default = self.examples[0] if self.examples else Example("")
            given, head = default.input, default.head if head is None else head
        return read_input(given, head, self.input_store)
