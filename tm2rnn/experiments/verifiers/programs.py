"""A 0-1 program as a graph on the box [0, 1]^n. docs/verifiers.md gives the argument.

Its output is 1, less the excess of each row, and less the charge for inputs that are no bits.
"""

from tm2rnn.compiler.lowering.program_parts import scored_rows, upper_sides
from tm2rnn.core.affine import combine
from tm2rnn.core.errors import InputError
from tm2rnn.core.floats import FLOAT32
from tm2rnn.core.names import cite
from tm2rnn.experiments.verifiers.graph import Graph
from tm2rnn.specs.program import Program


def program_graph(program: Program) -> bytes:
    if not program.variables:
        raise InputError(f"a verifier needs an input, and {cite(program.name)} has no variable")
    graph = Graph(program.name, len(program.variables))
    bits, charge = graph.read_bits()
    costs = [charge]
    for row in scored_rows(program):
        for coefficients, limit in upper_sides(row):
            if sum(map(abs, coefficients.values())) + abs(limit) > 2**FLOAT32.precision:
                raise InputError(
                    f"row {cite(row.name)} is so large that float32 could change the answer",
                    hint="scale it down, or leave out --vnnlib",
                )
            costs.append(
                graph.add(combine(((x, bits[at]) for at, x in coefficients.items()), -limit))
            )
    return graph.as_onnx(combine(((-1, each) for each in costs), 1))
