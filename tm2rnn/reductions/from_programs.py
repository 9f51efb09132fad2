"""From a 0-1 program: does some string beat the threshold?"""

from collections.abc import Sequence

from tm2rnn.errors import InputError
from tm2rnn.exact import Rational
from tm2rnn.lowering.program_to_circuit import DEFAULT_GAP, lower_padded, lower_with_gap
from tm2rnn.lowering.program_to_guided import lower_guided
from tm2rnn.lowering.to_network import lower_to_network
from tm2rnn.names import cite
from tm2rnn.network.model import Network
from tm2rnn.reductions.instance import Form, Instance
from tm2rnn.reductions.solving import Solution
from tm2rnn.specs.program import Program
from tm2rnn.weighted.thresholds import beats, log_of


def program_network(program: Program, form: Form, gap: Rational = DEFAULT_GAP) -> Network:
    if form == "gap":
        return lower_to_network(lower_with_gap(program, gap))
    if form == "guided":
        return lower_to_network(lower_guided(program))
    if not program.variables:
        raise InputError(f"the padded form needs a variable, and {cite(program.name)} has none")
    return lower_to_network(lower_padded(program))


def threshold_for(program: Program, form: Form) -> Rational:
    """Every solution is above it, and every other string below."""
    n, k = len(program.variables), len(program.rows) + len(program.fixed)
    return Rational(2 * k + 1 if form == "padded" else k + 2, (k + 2) << (n + 2))


def string_for(bits: Sequence[int], form: Form) -> str:
    return "".join(map(str, bits)) + "0" * (form == "padded")


def program_instance(
    program: Program, form: Form, network: Network, solution: Solution
) -> Instance:
    """A witness is confirmed here, wherever it came from."""
    threshold, witness, evidence = threshold_for(program, form), None, solution.evidence
    if solution.bits is not None:
        witness = string_for(solution.bits, form)
        if not (program.is_solved_by(solution.bits) and beats(network, witness, threshold)):
            raise AssertionError(f"the witness for {cite(program.name)} is wrong")
        evidence += " It beats the threshold in the network."
    return Instance(
        question="best-string",
        threshold=str(threshold),
        log_threshold=log_of(threshold),
        length=len(program.variables) + (form == "padded"),
        variables=list(map(str, program.variables)),
        form=form,
        answer=solution.answer,
        witness=witness,
        evidence=evidence,
        network=network,
        source=program,
    )
