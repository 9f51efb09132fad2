"""How far an export's hidden state is exact: by its stores if it has a layout, else in steps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from tm2rnn.core.configuration import TapeContents
from tm2rnn.core.display import Tabulated
from tm2rnn.core.exact import Rational, abbreviate
from tm2rnn.core.floats import FloatType
from tm2rnn.core.names import cite, counted
from tm2rnn.ir.layout.decoding import Decoder
from tm2rnn.ir.network.model import Network
from tm2rnn.targets.precision.flags import has_only_flags
from tm2rnn.targets.precision.step_depth import exact_steps
from tm2rnn.targets.precision.store_depth import Capacity, exact_capacity, find_roles
from tm2rnn.targets.precision.units import find_units
from tm2rnn.targets.tensors import first_rounded, initial_entries, neuron_names, recurrent_entries


@dataclass(frozen=True)
class ExportResult(Tabulated):
    """How far the hidden state is exact in floats, in whatever order sums are taken."""

    exact_depth: int | None
    """None means that there is no limit."""
    measure: Literal["cells", "count", "steps"] | None
    """What `exact_depth` limits: each stack and half of a tape, each counter, or the run."""
    exact_count: int | None
    """The limit on each counter, which applies together with any limit on cells."""
    notes: list[str]
    neurons: int = 0
    tolerance: float | None = None
    """For a robust network: by how much every number of the layer may move, and never matter."""
    proof: Literal["proved", "proved as relu", "out of time"] | None = None
    """The verdict on the exact network. None if no proof was tried."""


def describe_extent(result: ExportResult, has_queue: bool = False) -> str:
    if result.exact_depth is None:
        return "at every step"
    if result.measure == "steps":
        return f"for {counted(result.exact_depth, 'step')}"
    bounds = []
    if result.measure == "cells":
        stores = "stack, queue" if has_queue else "stack"
        bounds.append(f"{counted(result.exact_depth, 'cell')} in each {stores} or half of a tape")
    if result.exact_count is not None:
        bounds.append(f"a count of {result.exact_count:,} in each counter")
    return f"up to {' and '.join(bounds)}"


def exactness(network: Network, dtype: FloatType) -> ExportResult:
    found = _as_compiled(network) if network.keeps_its_bounds else _derived(network, dtype)
    return replace(found, neurons=len(neuron_names(network)))


def _as_compiled(network: Network) -> ExportResult:
    assert network.layout
    assert network.bounds
    kinds = {store.kind.has_symbols for store in network.layout.stores}
    count = network.bounds.count if False in kinds else None
    if True in kinds:
        return ExportResult(network.bounds.cells, "cells", count, [])
    return ExportResult(count, None if count is None else "count", count, [])


def _derived(network: Network, dtype: FloatType) -> ExportResult:
    if note := first_rounded(network, dtype, recurrent_entries(network)):
        return _in_steps(0, [f"{note}, so no step is sure to be exact"])
    units = find_units(network)
    roles = find_roles(network, units)
    rounded_start = first_rounded(network, dtype, initial_entries(network))
    notes = [f"{rounded_start}, so h0 is rounded"] if rounded_start else []
    capacity = roles and exact_capacity(roles, dtype)
    is_taken_on_trust = capacity == Capacity(None, None) and not network.intact_origin
    if roles and is_taken_on_trust and not has_only_flags(network, roles):
        roles = capacity = None
    if capacity:
        notes = [*_overfull_stores(network, capacity, dtype), *notes]
        if capacity.cells is not None:
            return ExportResult(capacity.cells, "cells", capacity.count, notes)
        measure: Literal["count"] | None = None if capacity.count is None else "count"
        return ExportResult(capacity.count, measure, capacity.count, notes)
    if network.layout:
        reason = (
            f"{dtype.name} may round even while every store is empty"
            if roles
            else "the layout does not account for every neuron"
        )
        notes.append(f"{reason}, so the depth is in steps from this h0")
    return _in_steps(0 if rounded_start else exact_steps(units, dtype), notes)


def _in_steps(steps: int | None, notes: list[str]) -> ExportResult:
    return ExportResult(steps, None if steps is None else "steps", None, notes)


def _overfull_stores(network: Network, capacity: Capacity, dtype: FloatType) -> Iterator[str]:
    assert network.layout
    for name, held in Decoder(network.layout).decode(network.initial).stores.items():
        if isinstance(held, int):
            size, limit = held, capacity.count
            amount = f"a count of {abbreviate(Rational(held))}"
        elif isinstance(held, TapeContents):
            size, limit = max(len(held.left), len(held.right)), capacity.cells
            amount = f"{counted(size, 'cell')} on one side"
        else:
            assert isinstance(held, tuple), "an invalid h0 has no roles"
            size, limit = len(held), capacity.cells
            amount = counted(size, "cell")
        if limit is not None and size > limit:
            yield (
                f"the input is already too deep: {cite(name)} starts with {amount}, "
                f"and {dtype.name} is sure to be exact only up to {limit:,}"
            )
