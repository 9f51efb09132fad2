"""Reduces a 0-1 program to the question whether some string beats a threshold."""

from tm2rnn.analysis.weighted.thresholds import beats, log_of
from tm2rnn.compiler.programs import Form, threshold_for
from tm2rnn.core.names import cite
from tm2rnn.experiments.reductions.instance import Instance
from tm2rnn.experiments.reductions.solving import Solution
from tm2rnn.experiments.verifiers.programs import program_graph
from tm2rnn.ir.network.model import Network
from tm2rnn.specs.program import Program


def program_instance(
    program: Program, form: Form, network: Network, solution: Solution, *, vnnlib: bool
) -> Instance:
    """Confirms any witness in the network, in time proportional to variables times weights."""
    threshold, witness, evidence = threshold_for(program, form), None, solution.evidence
    if solution.bits is not None:
        witness = "".join(map(str, solution.bits)) + "0" * (form == "padded")
        if not (program.is_solved_by(solution.bits) and beats(network, witness, threshold)):
            raise AssertionError(f"the witness for {cite(program.name)} is wrong")
        evidence += " It beats the threshold in the network."
    length = len(program.variables) + (form == "padded")
    instance = Instance(
        question="best-string",
        threshold=str(threshold),
        log_threshold=log_of(threshold),
        length=length,
        max_length=length,
        variables=list(map(str, program.variables)),
        form=form,
        answer=solution.answer,
        witness=witness,
        evidence=evidence,
        network=network,
        source=program,
    )
    return instance.for_verifiers(program_graph(program), solution.bits) if vnnlib else instance
