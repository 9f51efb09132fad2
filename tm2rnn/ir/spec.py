"""The union of all kinds of spec. It is here because a circuit is both a spec and an IR."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias, TypeVar, cast

from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import InputLike
from tm2rnn.core.names import cite
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.stack_machine.model import StackMachine
from tm2rnn.specs.automaton import Automaton
from tm2rnn.specs.language import Language
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.program import Program
from tm2rnn.specs.realtime import Realtime

Spec: TypeAlias = Machine | Realtime | Language | Circuit | Program

_Target = TypeVar("_Target", bound=Spec | Network)


class Stage(NamedTuple):
    """One form that a spec takes on its way to a network, under the name that users see."""

    name: str
    ir: Realtime | StackMachine | Circuit


def require_spec(spec: object) -> Spec:
    if isinstance(spec, Network):
        raise InputError(
            f"{cite(spec.name)} is a compiled network, and this needs its spec",
            hint="give the spec; 'check' and 'prove' also take the network, with --network",
        )
    if not isinstance(spec, Spec):
        raise InputError(
            f"expected a spec, not {type(spec).__name__}",
            hint="read one with tm2rnn.load(path) or tm2rnn.parse(text)",
        )
    return spec


def extend_alphabets(target: _Target, inputs: Iterable[InputLike | None]) -> _Target:
    """The target, with the symbols of these inputs added to any open alphabet that it has.

    Call this before compiling a spec for given inputs. A network's alphabet is closed.
    """
    if isinstance(target, Automaton):
        return cast(_Target, target.with_symbols_of(inputs))
    return target
