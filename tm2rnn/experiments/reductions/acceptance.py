"""The question whether some input of one length makes a machine accept within so many steps."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from tm2rnn.analysis.members.finders import Undecided
from tm2rnn.analysis.members.symbolic_search import SymbolicSearch
from tm2rnn.compiler.api import compile
from tm2rnn.core.inputs import Word, join_symbols
from tm2rnn.core.names import cite, listing
from tm2rnn.experiments.reductions.instance import Instance
from tm2rnn.experiments.reductions.solving import deadline_after
from tm2rnn.experiments.verifiers.machines import corner_of, machine_graph
from tm2rnn.runtime.api import run
from tm2rnn.specs.machine import Machine

_GROWING = ("push", "+=", "left", "right")


class Acceptance(NamedTuple):
    machine: Machine
    symbols: Sequence[str]
    length: int
    steps: int
    busy_steps: int = 0
    """No run is shorter. Knowing that makes the verifiers' graph much smaller."""

    def search(self, time_limit: float) -> tuple[bool | None, Word | None, str]:
        """The answer, a witness and the evidence, from running the machine on unknown symbols."""
        deadline = deadline_after(time_limit)
        finder = SymbolicSearch(self.machine, self.symbols, self.steps, members=True)
        with suppress(Undecided):  # A run that is cut off has not accepted in time.
            for word in finder.search(self.length, None):
                if word is not None:
                    return True, word, "A search over the machine's runs found the witness."
                if time.monotonic() > deadline:
                    return None, None, f"The time limit of {time_limit:g} s came before an answer."
        return False, None, f"A search ruled out every input over {listing(self.symbols)}."

    def most_cells(self) -> int:
        """No action adds more than one cell, apart from adding to a counter."""
        growths = (
            sum(
                x.value if isinstance(x.value, int) else 1
                for x in rule.actions
                if x.verb in _GROWING
            )
            for rule in self.machine.rules
        )
        return self.length + 1 + self.steps * max(growths, default=0)

    def instance(
        self, answer: bool | None, word: Word | None, evidence: str, *, graph_cells: int | None
    ) -> Instance:
        """With `graph_cells`, which no store may pass, it is for verifiers too."""
        network = compile(self.machine)
        if word is not None and not run(network, list(word), max_steps=self.steps).accepted:
            raise AssertionError(f"the witness for {cite(network.name)} is wrong")
        instance = Instance(
            question="acceptance",
            length=self.length,
            max_length=self.length,
            steps=self.steps,
            symbols=list(map(str, self.symbols)),
            answer=answer,
            witness=None if word is None else join_symbols(word, network.signature.symbols),
            evidence=evidence,
            network=network,
            source=self.machine,
        )
        if graph_cells is None:
            return instance
        graph = machine_graph(*self, graph_cells)
        return instance.for_verifiers(graph, corner_of(word or (), self.symbols))
