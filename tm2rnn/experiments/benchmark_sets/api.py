"""`generate`: a seeded set of instances, with their answers in a file of their own."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Literal, NoReturn

from msgspec.structs import replace

from tm2rnn.core import limits
from tm2rnn.core.display import Tabulated
from tm2rnn.core.errors import InputError
from tm2rnn.core.extras import require_extra
from tm2rnn.core.files import PathLike
from tm2rnn.core.floats import float_type
from tm2rnn.core.inputs import require_natural, require_one_of, require_seed
from tm2rnn.core.workers.pool import open_pool
from tm2rnn.experiments.benchmark_sets.building import build
from tm2rnn.experiments.benchmark_sets.folder import open_set
from tm2rnn.experiments.benchmark_sets.formats import Export, Family, Settings, instance_name
from tm2rnn.experiments.benchmark_sets.machines import MachineFamily
from tm2rnn.experiments.benchmark_sets.primes import PrimeFamily
from tm2rnn.experiments.benchmark_sets.programs import SUITE_LEVELS, ProgramFamily
from tm2rnn.experiments.benchmark_sets.scramblers import ScramblerFamily
from tm2rnn.experiments.reductions.api import choose_form, require_unknowns
from tm2rnn.experiments.reductions.instance import HaltingQuestion
from tm2rnn.runtime.progress import Progress, counting
from tm2rnn.specs.parts import Weight

# Some readers of JSON, such as pandas, refuse a longer integer.
_SEED_BITS = 64
_FOR_PROGRAMS = ("variables", "rows", "core", "gap", "padded", "guided", "export")
_INSTANCES_PER_LEVEL = 10
_OPTIONS = {
    "planted": _FOR_PROGRAMS,
    "infeasible": _FOR_PROGRAMS,
    "suite": ("levels", "gap", "padded", "guided", "export"),
    "halting": ("states", "steps", "question", "export"),
    "accepting": ("length", "passes"),
    "primes": ("primes", "largest", "export"),
}


@dataclass(frozen=True)
class GenerateResult(Tabulated):
    instances: int
    resumed: int
    """How many of the instances were there already."""
    kept_by_floats: int | None
    """How many exports are shown to keep the answer. None without exports."""


def generate(
    family: Family,
    *,
    n: int | None = None,
    output: PathLike,
    seed: int | None = None,
    variables: int | None = None,
    rows: int | None = None,
    core: int | None = None,
    gap: Weight | None = None,
    padded: bool = False,
    guided: bool = False,
    states: int | None = None,
    steps: int | None = None,
    question: HaltingQuestion | None = None,
    primes: int | None = None,
    largest: int | None = None,
    levels: Sequence[int] | None = None,
    length: int | None = None,
    passes: int | None = None,
    vnnlib: bool = False,
    export: Export | None = None,
    dtype: Literal["float32", "float64"] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> GenerateResult:
    """Write `n` instances to the folder `output`, or those that the folder lacks.

    A `suite` has ten instances for each of its `levels` by default. `vnnlib` adds files for
    verifiers. An instance depends only on its number, the seed and the family's options.
    Without `seed`, a new set draws a secret one, which only answers.jsonl holds, and a resumed set
    keeps its own.

    `progress` is called with the number of complete instances. `force` replaces edited files, and
    a set that cannot be resumed.
    """
    require_one_of(Family, family, "family")
    given = {
        **{"variables": variables, "rows": rows, "core": core},
        **{"gap": gap, "padded": padded or None, "guided": guided or None},
        **{"states": states, "steps": steps, "question": question},
        **{"primes": primes, "largest": largest},
        **{"levels": levels, "length": length, "passes": passes, "export": export},
    }
    for option, value in given.items():
        if value is not None and option not in _OPTIONS[family]:
            raise InputError(
                f"the option '{option}' does not apply to the family '{family}'",
                hint=f"its options are {', '.join(_OPTIONS[family])}",
            )
    if family == "suite":
        levels = _checked_levels(SUITE_LEVELS if levels is None else levels)
        n = _INSTANCES_PER_LEVEL * len(levels) if n is None else n
    if n is None:
        raise InputError("say how many instances to make", hint="as in -n 10")
    if vnnlib:
        others = "planted, infeasible, suite or accepting"
        require_unknowns(family not in ("halting", "primes"), family, others)
    require_natural(n, "the number of instances", least=1, most=limits.SET_INSTANCES)
    keeps_seed = seed is None
    seed = secrets.randbits(_SEED_BITS) if seed is None else seed
    require_seed(seed)

    settings = Settings(
        family, int(seed), export=export, dtype=_dtype_of(export, dtype), vnnlib=bool(vnnlib)
    )
    if family == "halting":
        question = "best-string" if question is None else question
        require_one_of(HaltingQuestion, question, "question")
        sizes = asdict(MachineFamily.from_options(states, steps))
        settings = replace(settings, question=question, **sizes)
    elif family == "primes":
        settings = replace(settings, **asdict(PrimeFamily.from_options(primes, largest, n)))
    elif family == "accepting":
        settings = replace(settings, **asdict(ScramblerFamily.from_options(length, passes)))
    else:
        form, factor = choose_form(gap, padded, guided)
        sizes = (
            {"levels": levels}
            if levels
            else asdict(ProgramFamily.from_options(variables, rows, core))
        )
        settings = replace(settings, form=form, gap=str(factor) if form == "gap" else None, **sizes)

    with (
        counting(progress, "instances") as report,
        open_pool(jobs, scheduler) as pool,
        open_set(output, settings, n, force, keeps_seed=keeps_seed) as folder,
    ):
        report(folder.complete)
        for built in pool.map(partial(build, folder.settings), folder.missing(), if_lost=_give_up):
            folder.add(built)
            report(folder.complete)
    return GenerateResult(n, folder.resumed, folder.kept_by_floats() if export else None)


def _checked_levels(levels: Sequence[int]) -> tuple[int, ...]:
    if isinstance(levels, str) or not (isinstance(levels, Sequence) and levels):
        raise InputError(f"levels takes a list of numbers of variables, not {levels!r}")
    return tuple(int(ProgramFamily.from_options(each, None, None).variables) for each in levels)


def _dtype_of(export: Export | None, dtype: str | None) -> str | None:
    if export is None:
        if dtype is not None:
            raise InputError("a float type is for an export", hint="ask for safetensors or onnx")
        return None
    require_one_of(Export, export, "export")
    if export == "onnx":
        require_extra("onnx", "an ONNX export")
    return float_type("float32" if dtype is None else str(dtype)).name


def _give_up(index: int, how: str) -> NoReturn:
    raise InputError(
        f"cannot make {instance_name(index)}: {how}",
        hint="it may need more memory; the same command resumes the set",
    )
