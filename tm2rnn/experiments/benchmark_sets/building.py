"""A worker's task: builds one instance of a set, as the bytes of its files."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from hashlib import sha256
from io import BytesIO
from math import prod
from typing import NamedTuple, TypeAlias, assert_never

from tm2rnn.compiler.lowering.program_to_circuit import DEFAULT_GAP
from tm2rnn.compiler.programs import program_network
from tm2rnn.core.exact import parse_number
from tm2rnn.core.floats import FloatType, float_type
from tm2rnn.experiments.benchmark_sets import float_verdicts, formats
from tm2rnn.experiments.benchmark_sets.draws import Draws
from tm2rnn.experiments.benchmark_sets.float_verdicts import FloatVerdict
from tm2rnn.experiments.benchmark_sets.formats import AnswerLine, Export, ManifestLine, Settings
from tm2rnn.experiments.benchmark_sets.machines import MachineFamily
from tm2rnn.experiments.benchmark_sets.primes import PrimeFamily
from tm2rnn.experiments.benchmark_sets.programs import ProgramFamily
from tm2rnn.experiments.benchmark_sets.scramblers import ScramblerFamily
from tm2rnn.experiments.reductions import folder
from tm2rnn.experiments.reductions.from_machines import (
    length_bound,
    machine_instance,
    primes_instance,
)
from tm2rnn.experiments.reductions.from_programs import program_instance
from tm2rnn.experiments.reductions.instance import Instance
from tm2rnn.ir.network.model import Network
from tm2rnn.targets.cells.layers import stock_layer
from tm2rnn.targets.formats.metadata import metadata
from tm2rnn.targets.memory import room_for
from tm2rnn.targets.precision.depth import ExportResult
from tm2rnn.targets.registry import target_for

# The weights are in memory as arrays, in the writer, as bytes, and in the message to the caller.
_COPIES_OF_AN_EXPORT = 5
_SCRAMBLED = "The target is the scramble of the witness."
_SCRAMBLED_OTHERWISE = "The scramble is a bijection, and reaches the target from other stacks."

_Analysis: TypeAlias = Callable[[ExportResult, FloatType], FloatVerdict]
"""Tells whether an instance's export keeps its answer."""


class BuiltInstance(NamedTuple):
    position: int
    files: dict[str, bytes]
    manifest_line: ManifestLine
    answer: AnswerLine


def build(settings: Settings, index: int) -> BuiltInstance:
    instance, analyse, nearest = _draw(settings, index)
    evidence = f"The answer is kept in the set's {formats.ANSWERS}."
    public = replace(instance, answer=None, witness=None, point=None, evidence=evidence)
    files, network = folder.instance_files(public), instance.network
    export = keeps_answer = None
    if settings.export and settings.dtype:
        dtype, file = float_type(settings.dtype), f"network.{settings.export}"
        files[file], state = _exported(network, settings.export, dtype)
        if instance.other:
            files[f"other.{settings.export}"], _ = _exported(instance.other, settings.export, dtype)
        keeps_answer, reason = analyse(state, dtype)
        export = {"file": file, "dtype": dtype.name, "keeps_answer": keeps_answer, "reason": reason}
    description = folder.describe(public) | {"export": export}
    files[folder.DESCRIPTION] = folder.json_file(description).encode()

    name, size = formats.instance_name(index), (network.neurons, network.nonzeros)
    digests = {file: sha256(data).hexdigest() for file, data in files.items()}
    known = digests.pop(folder.NETWORK), instance.answer, instance.witness, instance.evidence
    level = index % len(settings.levels) + 1 if settings.levels else None
    variables = len(instance.variables or ()) or None
    manifest_line = ManifestLine(
        ManifestLine.latest, name, instance.question, *size, keeps_answer, level, variables
    )
    answer = AnswerLine(AnswerLine.latest, name, *known, settings, digests, instance.point, nearest)
    return BuiltInstance(index, files, manifest_line, answer)


class _Drawn(NamedTuple):
    instance: Instance
    analyse: _Analysis
    nearest: str | None = None


def _draw(settings: Settings, index: int) -> _Drawn:
    name, draws = formats.instance_name(index), Draws(settings.family, settings.seed, index)
    match settings.family:
        case "planted" | "infeasible":
            programs = ProgramFamily.from_options(settings.variables, settings.rows, settings.core)
            return _program(settings, programs, name, draws, settings.family == "planted")
        case "suite":
            assert settings.levels
            variables = settings.levels[index % len(settings.levels)]
            # Balancing the answers would let the others give one away.
            is_feasible = bool(draws.below(2))
            programs = ProgramFamily.from_options(variables, None, None)
            return _program(settings, programs, name, draws, is_feasible)
        case "halting":
            assert settings.question
            machines = MachineFamily.from_options(settings.states, settings.steps)
            machine, steps = machines.draw(name, draws), machines.steps
            given = machine.read_input()
            instance = machine_instance(settings.question, machine, given, steps, lambda _: None)
            if instance.answer is None:
                raise AssertionError(f"{machine.name} has neither stopped nor begun to spin")
            return _Drawn(
                replace(instance, max_length=length_bound(settings.question, steps)),
                lambda _, dtype: float_verdicts.for_counters(instance, steps, dtype),
                "" if settings.question == "best-string" and not instance.answer else None,
            )
        case "accepting":
            scramblers = ScramblerFamily.from_options(settings.length, settings.passes)
            asked, word = scramblers.draw(name, draws)
            evidence = _SCRAMBLED if word else _SCRAMBLED_OTHERWISE
            cells = scramblers.length + 1 if settings.vnnlib else None
            instance = asked.instance(bool(word), word, evidence, graph_cells=cells)
            return _Drawn(instance, lambda *_: FloatVerdict(None, "the network is not bounded"))
        case "primes":
            family = PrimeFamily.from_options(settings.primes, settings.largest, index + 1)
            primes = family.choice(index, Draws(settings.family, settings.seed))
            bound = length_bound("best-string", family.latest_pulse)
            return _Drawn(
                replace(primes_instance(primes), max_length=bound),
                lambda _, dtype: float_verdicts.for_pulse(prod(primes) + 1, dtype),
            )
        case _:
            assert_never(settings.family)


def _program(
    settings: Settings, family: ProgramFamily, name: str, draws: Draws, is_feasible: bool
) -> _Drawn:
    assert settings.form
    decoys = max(family.variables // 8, 1) if settings.family == "suite" else 0
    program, solution, hidden = family.draw(name, draws, is_feasible=is_feasible, decoys=decoys)
    gap = DEFAULT_GAP if settings.gap is None else parse_number(settings.gap)
    network = program_network(program, settings.form, gap)
    instance = program_instance(program, settings.form, network, solution, vnnlib=settings.vnnlib)
    nearest = "".join(map(str, hidden)) + "0" * (settings.form == "padded")
    return _Drawn(
        instance, partial(float_verdicts.for_clauses, instance), None if is_feasible else nearest
    )


def _exported(network: Network, export: Export, dtype: FloatType) -> tuple[bytes, ExportResult]:
    target = target_for(f".{export}")
    with room_for(network, dtype, copies=_COPIES_OF_AN_EXPORT):
        file, layer = BytesIO(), stock_layer(network, dtype)
        target.write(file, layer.tensors(), metadata(layer))
        return file.getvalue(), layer.result
