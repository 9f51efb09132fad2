"""`reduce`, `generate` and `grade`."""

from typing import Literal

import tm2rnn
from tm2rnn.cli import options
from tm2rnn.cli.loading import Loader, takes_specs
from tm2rnn.cli.options import REQUIRED, argument, one_input, option
from tm2rnn.cli.output import note, report
from tm2rnn.cli.progress import progress_bar
from tm2rnn.core import limits
from tm2rnn.core.names import counted, printable

_GAP = option("--gap G", "A missed row costs at least this factor.", unset=2)
_PADDED = option("--padded", "The paper's weights, with one more bit that is ignored.", False)
_GUIDED = option("--guided", "A prefix loses its weight as soon as it misses a row.", False)
_VNNLIB = option("--vnnlib", "Add ONNX and VNN-LIB files for verifiers.", False)


@takes_specs
def reduce(
    kind: Literal[
        "ilp", "consistency", "best-string", "equivalence", "minimization", "acceptance", "primes"
    ] = argument(
        "KIND", "ilp, consistency, best-string, equivalence, minimization, acceptance or primes."
    ),
    source: str = argument("SPEC", "A 0-1 program, a machine, or how many primes."),
    output: str = option("-o --output DIR", "The instance's folder.", REQUIRED),
    gap: str | None = _GAP,
    padded: bool = _PADDED,
    guided: bool = _GUIDED,
    time_limit: float = option(
        "--time-limit SECONDS",
        "For finding the answer to ilp or acceptance.",
        limits.DEFAULT_SOLVING_SECONDS,
    ),
    given: str | None = options.INPUT,
    input_file: str | None = options.INPUT_FILE,
    head: int | None = options.HEAD,
    max_steps: int = option(
        "--max-steps N", "Watch a machine for this many steps.", limits.DEFAULT_MAX_STEPS
    ),
    length: int | None = option("--length N", "For acceptance: the length of the inputs."),
    steps: int | None = option("--steps T", "For acceptance: the steps within which to accept."),
    alphabet: str | None = option(
        "--alphabet SYMBOLS", "For acceptance: the inputs' symbols.", unset="as in compare"
    ),
    vnnlib: bool = _VNNLIB,
    force: bool = options.FORCE,
    as_json: bool = options.JSON,
    *,
    load: Loader,
) -> None:
    """Make a question about a network, with its answer."""
    from tm2rnn.experiments.reductions.folder import describe, json_file

    if kind == "primes" and not (source.isascii() and source.isdigit()):
        raise tm2rnn.InputError("'reduce primes' takes how many primes", hint="such as 4")
    if kind == "primes" and any(load.options.values()):
        raise tm2rnn.InputError("'reduce primes' reads no spec", hint="leave out its options")
    word = one_input(given, input_file)
    with progress_bar(
        "running", max_steps, shown=kind not in ("ilp", "primes", "acceptance")
    ) as progress:
        instance = tm2rnn.reduce(
            kind,
            int(source) if kind == "primes" else load.spec(source),
            output=output,
            force=force,
            gap=gap,
            padded=padded,
            guided=guided,
            time_limit=time_limit,
            input=word,
            head=head,
            max_steps=max_steps,
            length=length,
            steps=steps,
            alphabet=alphabet,
            vnnlib=vnnlib,
            progress=progress,
        )
    description = describe(instance)
    report(description, [json_file(description).removesuffix("\n")], as_json)
    if instance.answer is None:
        limit = "--time-limit" if kind in ("ilp", "acceptance") else "--max-steps"
        note(f"the answer is not known; 'evidence' says why, and a higher {limit} may settle it")


def generate(
    family: Literal["planted", "infeasible", "suite", "halting", "accepting", "primes"] = argument(
        "FAMILY", "planted or infeasible programs, a suite of both, halting, accepting or primes."
    ),
    n: int | None = option("-n N", "How many instances.", unset="for a suite, 10 a level"),
    output: str = option("-o --output DIR", "The set's folder; it resumes.", REQUIRED),
    seed: int | None = option(
        "--seed S", "Whoever knows it can make the answers.", unset="a secret one, kept with them"
    ),
    variables: int | None = option("--variables N", "Of a program.", unset=20),
    rows: int | None = option("--rows N", "Of a program.", unset="4 a variable"),
    core: int | None = option(
        "--core N", "Parity equations among a program's rows.", unset="half its variables"
    ),
    gap: str | None = _GAP,
    padded: bool = _PADDED,
    guided: bool = _GUIDED,
    states: int | None = option("--states N", "Of a machine.", unset=6),
    steps: int | None = option(
        "--steps N", "A machine that halts takes N/2 to N steps.", unset=100
    ),
    question: Literal["best-string", "consistency", "equivalence", "minimization"] | None = option(
        "--question", "About a machine's network.", unset="best-string"
    ),
    primes: int | None = option("--primes N", "Primes in an instance.", unset=3),
    largest: int | None = option("--largest N", "No prime is above this.", unset=30),
    levels: str | None = option(
        "--levels N,N", "A suite's numbers of variables.", unset="8 to 256"
    ),
    length: int | None = option("--length N", "Of the inputs, for accepting.", unset=8),
    passes: int | None = option("--passes N", "Of the scramble, for accepting.", unset=2),
    vnnlib: bool = _VNNLIB,
    export: Literal["safetensors", "onnx"] | None = option(
        "--export", "Add each network as floats."
    ),
    dtype: Literal["float32", "float64"] | None = option(
        "--dtype", "Of the exports.", unset="float32"
    ),
    jobs: int | None = option("--jobs -j N", "Make N instances at a time.", unset=1),
    scheduler: str | None = option("--scheduler ADDRESS", "Run on this Dask cluster."),
    force: bool = options.FORCE,
    as_json: bool = options.JSON,
) -> None:
    """Make a seeded set of instances with known answers."""
    from tm2rnn.experiments.benchmark_sets.formats import ANSWERS

    with progress_bar("generating", n, unit="instances") as progress:
        result = tm2rnn.generate(
            family,
            n=n,
            output=output,
            force=force,
            seed=seed,
            variables=variables,
            rows=rows,
            core=core,
            gap=gap,
            padded=padded,
            guided=guided,
            states=states,
            steps=steps,
            question=question,
            primes=primes,
            largest=largest,
            levels=None if levels is None else _numbers(levels),
            length=length,
            passes=passes,
            vnnlib=vnnlib,
            export=export,
            dtype=dtype,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    n = result.instances
    earlier = f" ({result.resumed:,} from before)" if result.resumed else ""
    made = f"{counted(n, 'instance')} in {printable(output)}{earlier}"
    report(result, [f"{made}; only {ANSWERS} holds the answers"], as_json)
    if not as_json and (kept := result.kept_by_floats) is not None:
        print(f"the floats are shown to keep the answer for {kept:,} of {n:,}")
        if kept < n:
            note("for the others, 'export' in instance.json says why not")


def _numbers(text: str) -> list[int]:
    parts = text.replace(",", " ").split()
    if not all(each.isascii() and each.isdigit() and len(each) < 20 for each in parts):
        raise tm2rnn.InputError("--levels takes numbers of variables", hint="such as 8,12,16")
    return list(map(int, parts))


def grade(
    folder: str = argument("DIR", "A set from 'generate', or a folder from 'reduce'."),
    answers: str = argument(
        "ANSWERS", "JSON Lines of instance, answer and string; or a verifier's results."
    ),
    as_json: bool = options.JSON,
) -> None:
    """Score a decoder's answers against a set."""
    from tm2rnn.cli.reports.grade import WRONG_ANSWERS_SHOWN, grade_lines

    with progress_bar("grading", None, unit="instances") as progress:
        result = tm2rnn.grade(folder, answers, progress=progress)
    report(result, grade_lines(result), as_json)
    if not as_json and (rest := result.wrong - WRONG_ANSWERS_SHOWN) > 0:
        note(f"--json also lists {counted(rest, 'more wrong answer')}")
