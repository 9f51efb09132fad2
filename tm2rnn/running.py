"""Runs a network and reads the result off its neurons."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, TypeAlias

from tm2rnn.affine import Vector
from tm2rnn.backends.base import Run, Tokens
from tm2rnn.backends.choice import prepare
from tm2rnn.configuration import TapeContents, without_trailing
from tm2rnn.errors import InputError, Interrupted, NetworkError
from tm2rnn.exact import to_fraction
from tm2rnn.inputs import InputLike, read_symbols
from tm2rnn.layout.decoding import Decoder
from tm2rnn.names import cite
from tm2rnn.network.model import Network, starting_on

Progress: TypeAlias = Callable[[int], object]

_MOST_STEPS = 2**62


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """What the neurons say at one step. A network without a layout has only probes."""

    state: str | None = None
    rule: str | None = None
    """The left side of the rule about to fire."""
    steps: int
    tapes: dict[str, list[str]] = field(default_factory=dict)
    """Left to right, with the blanks trimmed from both ends."""
    heads: dict[str, int] = field(default_factory=dict)
    """Where each head is in its trimmed tape, which it may lie outside."""
    stacks: dict[str, list[str]] = field(default_factory=dict)
    """Top first."""
    queues: dict[str, list[str]] = field(default_factory=dict)
    counters: dict[str, int] = field(default_factory=dict)
    # Python refuses to print very long integers, which a probe may well hold.
    probes: dict[str, Fraction] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class RunResult(Snapshot):
    outcome: Literal["halted", "out_of_steps"]
    accepted: bool | None
    """None if the run is out of steps, or the spec accepts nothing."""
    notes: list[str]


def machine_tokens(network: Network) -> Tokens:
    """`$`, and then the first token for ever."""
    return Tokens([len(network.alphabet)])


def input_tokens(network: Network, symbols: Sequence[str]) -> Tokens:
    column = {token: number for number, token in enumerate(network.alphabet)}
    return Tokens([len(network.alphabet), *(column[symbol] for symbol in symbols)])


def step_limit(max_steps: int) -> int:
    if not isinstance(max_steps, int) or max_steps < 0:
        raise InputError(f"the step limit must be a whole number, 0 or more, not {max_steps!r}")
    return min(max_steps, _MOST_STEPS)


@contextmanager
def reporting_interruption(steps_so_far: Callable[[], int]) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise Interrupted(steps_so_far()) from None


class Observer:
    """Reads one network's hidden states."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.decoder = Decoder(network._layout) if network._layout else None

    def snapshot(self, hidden: Vector[int], steps: int) -> Snapshot:
        probes = self.network._probes.items()
        levels = {name: to_fraction(form.evaluate(hidden)) for name, form in probes}
        if not (self.decoder and self.network._layout):
            return Snapshot(steps=steps, probes=levels)
        decoded = self.decoder.decode(hidden)
        if fault := decoded.first_fault():
            raise NetworkError(
                f"after {steps:,} steps, network {cite(self.network.name)} holds no configuration: "
                f"for {cite(fault[0])} it has {fault[1].description}",
                hint="'tm2rnn check SPEC --network FILE' finds the step where it goes wrong",
            )
        now = decoded.configuration()
        snapshot = Snapshot(state=now.state, rule=now.rule, steps=steps, probes=levels)
        for store in self.network._layout.stores:
            contents = now.stores[store.name]
            if isinstance(contents, TapeContents):
                cells, head = _trimmed(contents, str(store.blank))
                snapshot.tapes[store.name], snapshot.heads[store.name] = cells, head
            elif isinstance(contents, int):
                snapshot.counters[store.name] = contents
            else:
                snapshot.stacks[store.name] = list(contents)
        return snapshot

    def result(self, hidden: Vector[int], steps: int, *, input_ended: bool = False) -> RunResult:
        last = self.snapshot(hidden, steps)
        finished = input_ended or bool(last.probes.get("halt"))
        layout, notes = self.network._layout, []
        if finished and layout and last.state in layout.undefined_in:
            notes.append(
                "it stopped at an undefined transition (---), which published figures count as "
                f"one more step that writes 1: {steps + 1:,} steps"
            )
        return RunResult(
            **vars(last),
            outcome="halted" if finished else "out_of_steps",
            accepted=last.probes["accept"] == 1 if finished and "accept" in last.probes else None,
            notes=notes,
        )


def _trimmed(tape: TapeContents, blank: str) -> tuple[list[str], int]:
    cells = without_trailing(blank, tape.left[::-1] + tape.right)
    kept = without_trailing(blank, cells[::-1])[::-1]
    return list(kept), len(tape.left) - (len(cells) - len(kept))


@dataclass(frozen=True)
class Course:
    """What a run reads and when it must stop, if `halt` has not stopped it before."""

    tokens: Tokens
    last_step: int
    is_input: bool

    @classmethod
    def for_tokens(
        cls, network: Network, symbols: Sequence[str] | None, max_steps: int
    ) -> "Course":
        """A network that can halt and is given no input runs as a machine does."""
        if symbols is None and "halt" in network._probes:
            return cls(machine_tokens(network), step_limit(max_steps), is_input=False)
        tokens = input_tokens(network, symbols or ())
        return cls(tokens, len(tokens.first), is_input=True)

    def conclude(self, observer: Observer, run: Run) -> RunResult:
        hidden, halt = run.hidden(), observer.network._probes.get("halt")
        input_ended = self.is_input and not (halt and halt.evaluate(hidden))
        # At the input's end the count is of its tokens, and `$` is not one of them.
        return observer.result(hidden, run.steps - input_ended, input_ended=input_ended)


def run_network(
    network: Network,
    given: InputLike | None,
    head: int | None,
    max_steps: int,
    backend: str,
    trace: Callable[[Snapshot], object] | None,
    progress: Progress | None,
) -> RunResult:
    symbols = None
    if network._layout or head is not None:
        network = starting_on(network, given, head)
    elif given is not None:
        symbols = read_symbols(given, network.alphabet, f"network {cite(network.name)}")
    course = Course.for_tokens(network, symbols, max_steps)
    observer = Observer(network)
    halt = [network._probes["halt"]] if "halt" in network._probes else []
    run = prepare(backend, network._weights, halt).start(network._initial, course.tokens)

    with reporting_interruption(lambda: run.steps):
        if trace:
            trace(observer.snapshot(run.hidden(), 0))
        while run.steps < course.last_step:
            if run.advance(run.steps + 1 if trace else course.last_step, watch=bool(halt)):
                break
            if trace:
                trace(observer.snapshot(run.hidden(), run.steps))
            if progress:
                progress(run.steps)
        return course.conclude(observer, run)
