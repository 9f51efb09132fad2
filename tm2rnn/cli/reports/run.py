"""The report of `run`: its trace, how it ended, and what its stores hold."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import TextIO

from tm2rnn.cli.output import note, report
from tm2rnn.core.errors import Call
from tm2rnn.core.exact import Rational, abbreviate
from tm2rnn.core.names import counted, printable, spell
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.results import RunResult, Snapshot, at_depth

FLOATS_STOPPED = "floats might round from there on; --dtype exact has no such limit"

_CELLS_IF_UNFINISHED, _BLANKS_SPELT_OUT, _MOST_SYMBOLS_COUNTED = 60, 60, 6


class RunFormatter:
    """Formats the snapshots and the result of a run."""

    def __init__(
        self,
        blanks: Mapping[str, str] | None,
        most_cells: int | None = None,
        *,
        omits_rules: bool = False,
        calls: Mapping[str, Call] | None = None,
    ) -> None:
        """`blanks` gives each tape's blank, which snapshots omit. It is None without a layout."""
        self._has_layout = blanks is not None
        self._blanks = blanks or {}
        self._most_cells, self._omits_rules = most_cells, omits_rules
        self._calls = calls or {}

    @classmethod
    def of_network(cls, network: Network) -> "RunFormatter":
        if network.layout is None:
            return cls(None)
        stores = network.layout.stores
        blanks = {store.name: store.blank for store in stores if store.blank is not None}
        calls = getattr(network.origin and network.origin.spec, "calls", None)
        return cls(blanks, omits_rules=network.layout.omits_rules, calls=calls)

    def tracer(self, stream: TextIO) -> Callable[[Snapshot], None]:
        def trace(now: Snapshot) -> None:
            parts = [f"{name}: {contents}" for _, name, contents in self._contents(now, None)]
            if self._has_layout and now.probes.get("overflow"):
                parts = ["overflow"]
            elif self._has_layout:
                rule = [] if self._omits_rules else [f"rule: {printable(now.rule or 'none')}"]
                parts = [
                    spell(now.state) if now.state else "stuck",
                    *parts,
                    *rule,
                    *self._place(now),
                ]
            print(f"{now.steps:>6}  {'  |  '.join(parts)}", file=stream)

        return trace

    def summary(self, result: RunResult) -> Iterator[str]:
        yield _ending(result)
        yield from (f"that state is {place}" for place in self._place(result))
        # An unfinished run's stores are cut short: they are no result, and may hold megabytes.
        default = _CELLS_IF_UNFINISHED if result.outcome == "out_of_steps" else None
        for kind, name, contents in self._contents(result, self._most_cells or default):
            yield f"{kind} {name}: {contents}"
        if result.emitted is not None:
            outputs = ("-" if each is None else spell(each) for each in result.emitted)
            yield f"emitted: {' '.join(outputs) or '(nothing)'}"
        for name, cells in result.tapes.items():
            if cells:
                yield f"tape {spell(name)} holds {self._symbol_counts(name, cells)}"

    def _place(self, now: Snapshot) -> list[str]:
        call = self._calls.get(now.state or "")
        return [printable(str(call))] if call else []

    def _contents(self, now: Snapshot, most: int | None) -> Iterator[tuple[str, str, str]]:
        """The kind, name and contents of each store; or without a layout, of each probe."""
        for name, cells in now.tapes.items():
            yield "tape", spell(name), _tape(cells, now.heads[name], self._blanks[name], most)
        for kind, stores in (("stack", now.stacks), ("queue", now.queues)):
            for name, cells in stores.items():
                yield kind, spell(name), _window(list(map(spell, cells)), 0, most) or "(empty)"
        for name, count in now.counters.items():
            yield "counter", spell(name), str(count)
        if not self._has_layout:
            for name, level in now.probes.items():
                yield "probe", spell(name), abbreviate(Rational(level))

    def _symbol_counts(self, tape: str, cells: Sequence[str]) -> str:
        counts = Counter(cell for cell in cells if cell != self._blanks[tape])
        if counts.keys() == {"1"}:
            marks = counted(counts["1"], "one")
        elif len(counts) <= _MOST_SYMBOLS_COUNTED:
            marks = ", ".join(
                f"{count:,} × {spell(each)}" for each, count in sorted(counts.items())
            )
        else:
            marks = counted(counts.total(), "non-blank symbol")
        return f"{marks} in {counted(len(cells), 'cell')}"


def _ending(result: RunResult) -> str:
    def in_state(lead: str) -> str:
        return f"{lead} in state {spell(result.state)}" if result.state else ""

    steps = counted(result.steps, "step")
    if result.outcome == "precision_exhausted":
        return f"precision exhausted after {steps}{at_depth(result.depth)}{in_state(',')}"
    if result.outcome == "overflow":
        return f"overflow after {steps}"
    if result.outcome == "out_of_steps":
        return f"still running after {steps}{in_state(',')}"
    undecided = "" if result.is_answer else ": no verdict"
    verdict = {None: undecided, True: ": accepted", False: ": rejected"}[result.accepted]
    if result.probes.get("halt"):
        return f"halted{in_state('')} after {steps}{verdict}"
    return f"read {counted(result.steps, 'token')}{in_state(', ending')}{verdict}"


def _tape(cells: Sequence[str], head: int, blank: str, most: int | None) -> str:
    padded = [*[blank] * -head, *cells, *[blank] * (head + 1 - len(cells))]
    head = max(head, 0)
    left, right = (
        list(_with_gaps_counted(side, blank)) for side in (padded[:head], padded[head + 1 :])
    )
    return _window([*left, f"[{spell(padded[head])}]", *right], len(left), most)


def _with_gaps_counted(cells: Sequence[str], blank: str) -> Iterator[str]:
    for symbol, run in groupby(cells):
        size = len(list(run))
        is_gap = symbol == blank and size > _BLANKS_SPELT_OUT
        yield from [f"({size:,} × {spell(blank)})"] if is_gap else [spell(symbol)] * size


def _window(cells: list[str], centre: int, most: int | None) -> str:
    """At most `most` cells around the centre, with an ellipsis where others are left out."""
    most = most or len(cells)
    first = max(0, min(centre - most // 2, len(cells) - most))
    before, after = ["…"] * (first > 0), ["…"] * (first + most < len(cells))
    return " ".join(before + cells[first : first + most] + after)


def report_run(result: RunResult, formatter: RunFormatter, as_json: bool) -> None:
    outcome_first = {"outcome": None, "accepted": None, **vars(result)}
    report(outcome_first, formatter.summary(result), as_json, result.notes)
    if result.outcome == "out_of_steps":
        note("the step limit came before an answer; raise it with --max-steps")
    if result.outcome == "precision_exhausted":
        note(FLOATS_STOPPED)
