"""Confirms the layout's word for a network that may have been edited, and has no store in use.

Such a network would be called exact for ever, and its states are few enough to visit them all.
"""

from tm2rnn.core.affine import Vector
from tm2rnn.core.exact import ZERO
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.state_graph import State, StateGraph
from tm2rnn.targets.precision.store_depth import UnitRoles


def has_only_flags(network: Network, roles: UnitRoles) -> bool:
    """Whether in every run each unit is 0 or 1, with at most one on in each group."""
    assert network.layout
    graph = StateGraph[State](network, ())
    tokens = range(graph.end + network.signature.is_machine)
    # A hidden state of a right network follows from the machine's state and the token.
    most = (len(network.layout.states) + len(network.layout.rules) + 4) * len(network.columns)
    seen, pending = {graph.start}, [graph.start]
    while pending:
        state = pending.pop()
        if len(seen) > most or not _is_flags(state.hidden, roles):
            return False
        found = {graph.step(state, token) for token in tokens} - seen
        seen |= found
        pending += found
    return True


def _is_flags(hidden: Vector[int], roles: UnitRoles) -> bool:
    levels = {
        at: level - (hidden.get(at + 1, ZERO) if roles.units[at].is_pair else ZERO)
        for at, level in hidden.items()
        if at in roles.units
    }
    on = {at for at, level in levels.items() if level}
    groups = [roles.groups[at] for at in on if at in roles.groups]
    are_flags = all(levels[at] == 1 and at not in roles.idle for at in on)
    return are_flags and len(groups) == len(set(groups))
