"""Decodes a run's configuration and result from its hidden states."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

from tm2rnn.core.affine import Vector
from tm2rnn.core.configuration import TapeContents, without_trailing
from tm2rnn.core.display import Tabulated
from tm2rnn.core.errors import NetworkError
from tm2rnn.core.exact import ONE, Rational, abbreviate, to_fraction
from tm2rnn.core.names import cite
from tm2rnn.core.stores import StoreKind
from tm2rnn.ir.layout.decoding import Decoder
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.prepare import overflow_of


@dataclass(frozen=True, kw_only=True)
class Snapshot(Tabulated):
    """The configuration that the neurons hold at one step.

    Without a layout, or after an overflow, it has only the probes.
    """

    state: str | None = None
    rule: str | None = None
    """The left side of the rule that fires next, or that has just read a token in real time.

    It is None for a finite automaton whose rules share neurons."""
    steps: int
    tapes: dict[str, list[str]] = field(default_factory=dict)
    """Left to right, with the blanks trimmed from both ends."""
    heads: dict[str, int] = field(default_factory=dict)
    """Each head's position, from the start of its trimmed tape. A head may lie outside that."""
    stacks: dict[str, list[str]] = field(default_factory=dict)
    """Top first."""
    queues: dict[str, list[str]] = field(default_factory=dict)
    """Front first."""
    counters: dict[str, int] = field(default_factory=dict)
    # Python refuses to print very long integers, which a probe may well hold.
    probes: dict[str, Fraction] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class RunResult(Snapshot):
    outcome: Literal["halted", "out_of_steps", "precision_exhausted", "overflow"]
    accepted: bool | None
    """None unless the run has halted with its `accept` probe at 0 or 1."""
    depth: int | None = None
    """When precision is exhausted: the cells in the deepest stack or half of a tape, or else the
    greatest count."""
    emitted: list[str | None] | None = None
    """For a spec with `emit` clauses: the output after each token, or None where it has none."""
    notes: list[str]

    @property
    def is_answer(self) -> bool:
        return self.outcome == "halted" and (
            self.accepted is not None or "accept" not in self.probes
        )


class Observer:
    """Decodes the hidden states of one network.

    In real time the stores lag by a step, so `stores_from` gives the later state that holds them.
    """

    def __init__(self, network: Network) -> None:
        self.network = network
        self.decoder = Decoder(network.layout) if network.layout else None

    def has_halted(self, hidden: Vector[int]) -> bool:
        halt = self.network.readouts.halt
        return halt is not None and halt.evaluate(hidden) != 0

    def has_overflowed(self, hidden: Vector[int]) -> bool:
        return overflow_of(self.network).evaluate(hidden) != 0

    def snapshot(
        self, hidden: Vector[int], steps: int, stores_from: Vector[int] | None = None
    ) -> Snapshot:
        probes = self.network.readouts.probes.items()
        levels = {name: to_fraction(form.evaluate(hidden)) for name, form in probes}
        if not (self.decoder and self.network.layout) or self.has_overflowed(hidden):
            return Snapshot(steps=steps, probes=levels)
        decoded = self.decoder.decode(hidden, stores_from)
        if fault := decoded.first_fault():
            raise NetworkError(
                f"after {steps:,} steps, network {cite(self.network.name)} holds no configuration: "
                f"for {cite(fault[0])} it has {fault[1].description}",
                hint="'tm2rnn check SPEC --network FILE' finds the step where it goes wrong",
            )
        now = decoded.configuration()
        stores: dict[StoreKind, dict[str, Any]] = {kind: {} for kind in StoreKind}
        heads = {}
        for store in self.network.layout.stores:
            held = now.stores[store.name]
            if isinstance(held, TapeContents):
                held, heads[store.name] = _trimmed(held, str(store.blank))
            stores[store.kind][store.name] = held if isinstance(held, int) else list(held)
        return Snapshot(
            state=now.state,
            rule=now.rule,
            steps=steps,
            tapes=stores[StoreKind.TAPE],
            heads=heads,
            stacks=stores[StoreKind.STACK],
            queues=stores[StoreKind.QUEUE],
            counters=stores[StoreKind.COUNTER],
            probes=levels,
        )

    def result(
        self,
        hidden: Vector[int],
        steps: int,
        *,
        stores_from: Vector[int] | None = None,
        input_ended: bool = False,
    ) -> RunResult:
        last = self.snapshot(hidden, steps, stores_from)
        layout, readouts = self.network.layout, self.network.readouts
        if self.has_overflowed(hidden):
            note = overflow_note(self.network, hidden)
            return RunResult(**vars(last), outcome="overflow", accepted=None, notes=[note])
        if not (input_ended or self.has_halted(hidden)):
            return RunResult(**vars(last), outcome="out_of_steps", accepted=None, notes=[])
        accepted, notes = None, []
        if layout and last.state in layout.undefined_in:
            notes.append(
                "it stopped at an undefined transition (---), which published figures count as "
                f"one more step that writes 1: {steps + 1:,} steps"
            )
        if input_ended and readouts.halt:
            notes.append("the input ended before the 'halt' probe fired")
        elif readouts.accept:
            level = readouts.accept.evaluate(hidden)
            if (accepted := readouts.verdict(level)) is None:
                notes.append(f"the probe 'accept' is {abbreviate(level)}, which is neither 0 nor 1")
        return RunResult(**vars(last), outcome="halted", accepted=accepted, notes=notes)

    def exhausted(
        self, hidden: Vector[int], steps: int, stores_from: Vector[int] | None = None
    ) -> RunResult:
        """The result of a run that ran out of precision, given its last exact state."""
        last = vars(self.snapshot(hidden, steps, stores_from))
        depth = self.depth(hidden if stores_from is None else stores_from)
        return RunResult(
            **last, outcome="precision_exhausted", accepted=None, depth=depth, notes=[]
        )

    def depth(self, hidden: Vector[int]) -> int | None:
        """See `RunResult.depth`."""
        stores = self.decoder.decode(hidden).stores.values() if self.decoder else ()
        halves = (each if isinstance(each, TapeContents) else [each] for each in stores)
        cells = [len(half) for each in halves for half in each if isinstance(half, tuple)]
        return max(cells or [each for each in stores if isinstance(each, int)], default=None)


def overflow_note(network: Network, hidden: Vector[int]) -> str:
    """Why a bounded network has stopped, given a layer from about then."""
    if not network.layout:
        return (
            "the network raised its probe 'overflow'; if a constant sizes it, raise that with --set"
        )
    if not (store := network.layout.overfull_store(hidden)):
        assert network.bounds
        return (
            "a store passed its bound, and needs more --cells; or else the weights or the "
            f"arithmetic are coarser than {network.bounds.dtype}"
        )
    bound = network.layout.limit_of(store)
    return (
        f"{store.kind} {cite(store.name)} passed its bound of {bound:,}; compile with more --cells"
    )


def output_of(symbols: Sequence[str], levels: Sequence[Rational]) -> str | None:
    """The symbol that is emitted, given the value of each symbol's `emit` probe."""
    return symbols[levels.index(ONE)] if ONE in levels else None


def held_in(snapshot: Snapshot, store: str) -> list[str] | int:
    """The symbols or the count in the named store."""
    return (snapshot.tapes | snapshot.stacks | snapshot.queues | snapshot.counters)[store]


def at_depth(depth: int | None) -> str:
    return "" if depth is None else f", at depth {depth:,}"


def _trimmed(tape: TapeContents, blank: str) -> tuple[tuple[str, ...], int]:
    cells = without_trailing(blank, tape.left[::-1] + tape.right)
    kept = without_trailing(blank, cells[::-1])[::-1]
    return kept, len(tape.left) - (len(cells) - len(kept))
