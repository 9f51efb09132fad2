"""A deterministic machine with any number of stacks, tapes and counters."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from tm2rnn.core.display import paragraphs
from tm2rnn.core.errors import Diagnostic, SpecError, span_of
from tm2rnn.core.inputs import Input, InputLike, read_input
from tm2rnn.core.names import spell
from tm2rnn.core.signature import InputMode, Signature
from tm2rnn.specs import text
from tm2rnn.specs.automaton import Automaton
from tm2rnn.specs.open_alphabets import unknown_symbols, with_symbols
from tm2rnn.specs.part_checks import PartChecker, check_parts
from tm2rnn.specs.parts import Example, Rule, Store, Tape
from tm2rnn.specs.validation import check_examples, check_notation, validate
from tm2rnn.specs.warnings import find_warnings


@dataclass(frozen=True, kw_only=True)
class Machine(Automaton):
    """Runs from `start` until no rule applies. Building one checks it, or raises SpecError."""

    accept: Sequence[str] = ()
    input: str | None = None
    output: str | None = None
    # The states with a `---` in a bbchallenge string. Published counts take that as one more step.
    undefined_in: Sequence[str] = field(default=(), repr=False, compare=False)
    # What a reader added to model another format. These make no part of the result.
    helper_stores: Sequence[str] = field(default=(), repr=False, compare=False)
    helper_states: Collection[str] = field(default=(), repr=False, compare=False)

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
        self._add_symbols_of_examples()
        validate(self)
        for name in (self.input, self.output):
            if name is not None:
                PartChecker(self.store_named).store(name)
        store, mark = self.input_store, self.notation.head_mark
        if mark is not None and not isinstance(store, Tape):
            raise SpecError("'head' needs a tape as the input", span_of(mark), "remove this line")
        check_notation(self.notation, store.symbols if store else (), bool(store and store.other))
        check_examples(self.examples, self.read_input)

    def __str__(self) -> str:
        takes_first = self.input is None or self.input == self.stores[0].name
        store = self.input_store
        heading = [
            f"machine {spell(self.name)}",
            *map(text.format_store, self.stores),
            *text.format_statement("input", [] if takes_first else [self.input]),
            *text.format_statement("output", [self.output]),
            *text.format_notation(self.notation),
            f"start {spell(self.start)}",
            *text.format_statement("halt", self.halt),
            *text.format_statement("accept", self.accept),
            *text.format_examples(self.examples, store.symbols if store else ()),
        ]
        return paragraphs([heading, *text.format_rules(self, self.rules)])

    @property
    def warnings(self) -> list[Diagnostic]:
        """What is legal but probably not meant, such as a state that cannot be reached."""
        return find_warnings(self)

    @property
    def signature(self) -> Signature:
        store = self.input_store
        return Signature(
            InputMode.INITIAL_STATE,
            tuple(store.symbols) if store else (),
            takes_count=store is not None and not store.kind.has_symbols,
            has_verdict=bool(self.accept),
            has_output=self.output is not None,
        )

    @property
    def accepting_states(self) -> Iterable[str]:
        return self.accept

    @property
    def input_store(self) -> Store | None:
        return next((store for store in self.stores if self.input in (None, store.name)), None)

    def _extended_alphabets(self, inputs: Iterable[InputLike | None]) -> dict[str, Any]:
        store = self.input_store
        if store and store.other and (new := unknown_symbols(inputs, store.symbols, self.notation)):
            return {"stores": tuple(with_symbols(each, new) for each in self.stores)}
        return {}

    def read_input(self, given: InputLike | None = None, head: int | None = None) -> Input:
        """The given input, or else the first example, or else nothing."""
        if given is None:
            default = self.examples[0] if self.examples else Example("")
            given, head = default.input, default.head if head is None else head
        return read_input(given, head, self.input_store, self.notation)
