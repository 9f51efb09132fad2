"""`reduce`: a 0-1 program, a machine or some primes, as a question about a network."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, cast

from tm2rnn.analysis.answering.alphabets import default_alphabet
from tm2rnn.compiler.api import compile
from tm2rnn.compiler.lowering.program_to_circuit import DEFAULT_GAP
from tm2rnn.compiler.programs import Form, program_network
from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.exact import Rational
from tm2rnn.core.files import PathLike
from tm2rnn.core.inputs import InputLike, read_symbols, require_natural, require_one_of
from tm2rnn.core.names import cite
from tm2rnn.experiments.reductions.acceptance import Acceptance
from tm2rnn.experiments.reductions.folder import instance_files, instance_output
from tm2rnn.experiments.reductions.from_machines import machine_instance, primes_instance
from tm2rnn.experiments.reductions.from_programs import program_instance
from tm2rnn.experiments.reductions.instance import Instance
from tm2rnn.experiments.reductions.pulses import first_primes
from tm2rnn.experiments.reductions.solving import solve
from tm2rnn.experiments.verifiers.files import LISTING, listing_text, require_libraries
from tm2rnn.ir.spec import Spec, extend_alphabets, require_spec
from tm2rnn.runtime.progress import Progress, counting
from tm2rnn.runtime.runner import step_limit
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Weight, exact_option
from tm2rnn.specs.program import Program

Kind: TypeAlias = Literal[
    "ilp", "consistency", "best-string", "equivalence", "minimization", "acceptance", "primes"
]


def reduce(
    kind: Kind,
    source: Spec | int,
    *,
    output: PathLike | None = None,
    force: bool = False,
    gap: Weight | None = None,
    padded: bool = False,
    guided: bool = False,
    time_limit: float = limits.DEFAULT_SOLVING_SECONDS,
    input: InputLike | None = None,
    head: int | None = None,
    max_steps: int = limits.DEFAULT_MAX_STEPS,
    length: int | None = None,
    steps: int | None = None,
    alphabet: InputLike | None = None,
    vnnlib: bool = False,
    progress: Progress | None = None,
) -> Instance:
    """Make an instance, and write it to the folder `output` if one is given.

    `source` is a program for "ilp", the number of primes for "primes", and otherwise a machine.
    "acceptance" asks about inputs of `length` and runs of `steps`. `vnnlib` adds the files
    that verifiers read.
    Only the files of an earlier instance are replaced, unless `force` is set.
    """
    require_one_of(Kind, kind, "reduction")
    if kind != "ilp" and (gap is not None or padded or guided):
        raise InputError("only a 0-1 program has a gap, padded or guided form")
    if kind in ("ilp", "primes", "acceptance") and (input is not None or head is not None):
        raise InputError(
            "only a machine takes an input, if the question is whether it halts",
            hint="leave it out",
        )
    if [length is None, steps is None] != [kind != "acceptance"] * 2:
        raise InputError(
            "'reduce acceptance' takes both --length and --steps, and no other kind does"
        )
    if alphabet is not None and kind != "acceptance":
        raise InputError("only 'reduce acceptance' takes an alphabet", hint="leave it out")
    if vnnlib:
        require_unknowns(kind in ("ilp", "acceptance"), kind, "'ilp' or 'acceptance'")
    folder = None if output is None else instance_output(output, force)

    if kind == "primes":
        how_many = cast(int, source)
        require_natural(how_many, "the number of primes", least=1, most=limits.PRIMES)
        instance = primes_instance(first_primes(how_many))
    elif kind == "ilp":
        program, (form, factor) = require_spec(source), choose_form(gap, padded, guided)
        if not isinstance(program, Program):
            raise InputError(
                f"{cite(program.name)} is not a 0-1 program",
                hint="give an 'ilp' spec, or an MPS, LP, OPB or CNF file",
            )
        network = program_network(program, form, factor)
        solution = solve(program, time_limit=time_limit)
        instance = program_instance(program, form, network, solution, vnnlib=vnnlib)
    else:
        machine = extend_alphabets(require_spec(source), [input])
        if not isinstance(machine, Machine):
            raise InputError(
                f"{cite(machine.name)} is not a machine that runs until it halts",
                hint="give a 'machine' spec; a 0-1 program takes 'reduce ilp'",
            )
        if kind == "acceptance":
            asked = _acceptance(machine, length, steps, alphabet)
            cells = asked.most_cells() if vnnlib else None
            instance = asked.instance(*asked.search(time_limit), graph_cells=cells)
        else:
            given = machine.read_input(input, head)
            with counting(progress, "steps") as report:
                instance = machine_instance(kind, machine, given, step_limit(max_steps), report)
    if folder:
        listing = {LISTING: listing_text([""]).encode()} if vnnlib else {}
        folder.write(listing | instance_files(instance))
    return instance


def require_unknowns(has_unknowns: bool, kind: str, others: str) -> None:
    """For --vnnlib."""
    if not has_unknowns:
        message = f"'{kind}' has no unknown input, so it leaves a verifier nothing to search"
        raise InputError(message, hint=f"--vnnlib goes with {others}")
    require_libraries()


def _acceptance(
    machine: Machine, length: Any, steps: Any, alphabet: InputLike | None
) -> Acceptance:
    require_natural(length, "the length", least=1, most=limits.DATASET_LENGTH)
    require_natural(steps, "the number of steps", most=limits.SET_STEPS)
    symbols: Sequence[str] = machine.signature.symbols
    if alphabet is None:
        symbols = symbols and default_alphabet(machine, compile(machine))[0]
    else:
        symbols = read_symbols(
            alphabet, machine.signature.symbols, f"the input of {cite(machine.name)}"
        )
    if not (machine.accept and symbols):
        raise InputError(
            f"{cite(machine.name)} must have an accepting state, and take a string as its input",
            hint="--accept STATE gives a machine a verdict",
        )
    return Acceptance(machine, tuple(dict.fromkeys(symbols)), length, steps)


def choose_form(gap: Weight | None, padded: bool, guided: bool) -> tuple[Form, Rational]:
    if (gap is not None) + bool(padded) + bool(guided) > 1:
        raise InputError("a gap, padded and guided are three forms", hint="choose one")
    factor = DEFAULT_GAP if gap is None else exact_option(gap, "the gap")
    if factor < DEFAULT_GAP:
        raise InputError(f"the gap must be at least {DEFAULT_GAP}")
    return "padded" if padded else "guided" if guided else "gap", factor
