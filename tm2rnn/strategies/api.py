"""The public strategies and `assert_equivalent`: each checks its options, and then delegates."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from tm2rnn.analysis.answering.alphabets import default_alphabet
from tm2rnn.core import limits
from tm2rnn.core.errors import InputError, SpecError
from tm2rnn.core.floats import float_type
from tm2rnn.core.inputs import InputLike, require_natural
from tm2rnn.core.stores import StoreKind
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec, require_spec
from tm2rnn.runtime.api import run
from tm2rnn.runtime.backends.config import BackendName, Dtype
from tm2rnn.specs.language import Language
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.program import Program
from tm2rnn.specs.realtime import Realtime, check_alphabet
from tm2rnn.strategies.cases import RNNCase
from tm2rnn.strategies.equivalence import FunctionComparison, find_example
from tm2rnn.strategies.exact_side import ExactSide
from tm2rnn.strategies.input_domain import InputDomain, draw_inputs
from tm2rnn.strategies.plans.cases import draw_cases
from tm2rnn.strategies.plans.circuits import draw_circuits
from tm2rnn.strategies.plans.languages import draw_languages
from tm2rnn.strategies.plans.machines import draw_machines
from tm2rnn.strategies.plans.programs import draw_programs
from tm2rnn.strategies.plans.realtime import draw_realtime_machines
from tm2rnn.strategies.plans.stores import Sizes

__all__ = [
    "RNNCase",
    "assert_equivalent",
    "circuits",
    "inputs",
    "languages",
    "machines",
    "programs",
    "realtime_machines",
    "rnn_cases",
    "specs",
]

_ALL_KINDS = ("stack", "tape", "counter", "queue")
_INPUT_SIZE = 40

# A larger spec would need more draws than Hypothesis allows an example, or be too large to compile.
_GREATEST = {
    "max_states": 16,
    "max_stores": 8,
    "max_symbols": 6,
    "max_blocks": 16,
    "max_variables": 8,
    "max_rows": 50,
    "max_units": 100,
    "max_neurons": 64,
    "max_size": 100_000,
}
_MOST_TOKENS = 12
_MOST_BINARY_VARIABLES = 64


def machines(
    *,
    max_states: int = 4,
    max_stores: int = 3,
    max_symbols: int = 4,
    kinds: Collection[str] = _ALL_KINDS,
    lively: bool = True,
) -> SearchStrategy[Machine]:
    """Machines whose stores are of these `kinds`. Some never halt, so give runs a `max_steps`.

    A `lively` machine works through its input, uses every store, and gives a verdict.
    """
    return draw_machines(_sizes(max_states, max_stores, max_symbols, kinds, lively))


def realtime_machines(
    *,
    max_states: int = 3,
    max_stores: int = 2,
    max_symbols: int = 3,
    kinds: Collection[str] = _ALL_KINDS,
    lively: bool = True,
    alphabet: Sequence[str] | None = None,
) -> SearchStrategy[Realtime]:
    """Realtime machines that read the `alphabet`, or by default one to three tokens."""
    sizes = _sizes(max_states, max_stores, max_symbols, kinds, lively)
    return draw_realtime_machines(sizes, _tokens(alphabet))


def languages(
    *, max_blocks: int = 4, max_variables: int = 3, alphabet: Sequence[str] | None = None
) -> SearchStrategy[Language]:
    """Block languages over some of the `alphabet`, which by default is a, b and c."""
    _check_sizes(1, max_blocks=max_blocks)
    _check_sizes(0, max_variables=max_variables)
    return draw_languages(max_blocks, max_variables, _tokens(alphabet) or "abc")


def circuits(
    *, max_units: int = 8, alphabet: Sequence[str] | None = None, dyadic: bool = False
) -> SearchStrategy[Circuit]:
    """`network` specs. With `dyadic`, every number's denominator is a power of two."""
    _check_sizes(1, max_units=max_units)
    _check_flag(dyadic, "dyadic")
    return draw_circuits(max_units, _tokens(alphabet), dyadic)


def programs(
    *, max_variables: int = 6, max_rows: int = 5, huge: bool = True
) -> SearchStrategy[Program]:
    """0-1 programs, with ranges and fixed variables. `huge` allows coefficients up to 2**300."""
    require_natural(max_variables, "max_variables", least=1, most=_MOST_BINARY_VARIABLES)
    _check_sizes(0, max_rows=max_rows)
    _check_flag(huge, "huge")
    return draw_programs(max_variables, max_rows, huge)


def specs(*, dyadic: bool = False, lively: bool = True) -> SearchStrategy[Spec]:
    """Specs of every kind, at the default sizes. The options go to those that take them."""
    return st.one_of(
        machines(lively=lively),
        realtime_machines(lively=lively),
        languages(),
        circuits(dyadic=dyadic),
        programs(),
    )


def rnn_cases(
    *,
    dtype: object = "float64",
    max_neurons: int = 6,
    max_symbols: int = 3,
    min_size: int = 1,
    max_size: int = 100,
) -> SearchStrategy[RNNCase]:
    """Weights, tokens and the exact hidden states, which a right cell equals bit for bit.

    The sizes count the tokens, with the opening `$`.
    """
    _check_sizes(1, max_neurons=max_neurons, max_symbols=max_symbols, max_size=max_size)
    require_natural(min_size, "min_size")
    require_natural(max_size, "max_size", least=min_size)
    return draw_cases(float_type(dtype), max_neurons, max_symbols, max(min_size, 1), max_size)


def inputs(
    target: Spec | Network,
    *,
    min_size: int = 0,
    max_size: int | None = None,
    symbols: Sequence[str] | None = None,
) -> SearchStrategy[Any]:
    """Inputs that `tm2rnn.run` takes for this spec or network, made of `symbols` if given.

    Each is a str, or a list if some symbol is longer than one character, or for a counter an int.
    The sizes bound its length or count, and so do a network's own bounds. For a target that gives
    verdicts, many are members, and many are one edit away from a member.
    """
    sizes = _input_sizes(min_size, max_size)
    domain = InputDomain.of(_require_target(target), symbols)
    return draw_inputs(target, domain, sizes).map(domain.as_argument)


def assert_equivalent(
    target: Spec | Network,
    function: Callable[[Any], object],
    *,
    store: str | None = None,
    symbols: Sequence[str] | None = None,
    inputs: SearchStrategy[InputLike] | None = None,
    min_size: int = 0,
    max_size: int | None = None,
    max_examples: int = 200,
    seed: int = 0,
    max_steps: int = limits.DEFAULT_MAX_STEPS,
    backend: BackendName | None = None,
    device: str | None = None,
    dtype: Dtype = "exact",
) -> None:
    """Raise AssertionError, with a shrunk input, unless the network answers as the function does.

    A bool from the function is compared with the verdict. Anything else is compared with what
    `store` holds at the end: by default a machine's output, or its input store if it has none.
    A run that does not halt has given no answer, and fails. An array with a row for each step is
    compared with the exact hidden states. The function may also be a PyTorch module.

    The shortest inputs over `symbols` are tried, and then `max_examples` drawn ones. A strategy
    in `inputs` replaces both kinds. By default `symbols` leaves out a tape's blank, and the markers
    that the machine writes.
    """
    __tracebackhide__ = True  # pytest then points at the caller.
    exact = ExactSide(_require_target(target), max_steps)
    network = exact.network
    if not callable(function):
        raise InputError(f"expected a function to compare with, not {function!r}")
    require_natural(max_examples, "max_examples", least=1)
    require_natural(seed, "the seed")
    runner = partial(run, max_steps=max_steps, backend=backend, device=device, dtype=dtype)
    comparison = FunctionComparison(exact, function, runner, store)
    if inputs is None:
        usual = None if network.signature.takes_count else default_alphabet(target, network)[0]
        domain = InputDomain.of(target, usual if symbols is None else symbols)
        sizes = _input_sizes(min_size, max_size)
        drawn = draw_inputs(target, domain, sizes)
        found = comparison.search(domain, drawn, sizes, max_examples, seed)
    elif not isinstance(inputs, SearchStrategy):
        hint = "for a list, write hypothesis.strategies.sampled_from([...])"
        raise InputError(f"inputs must be a strategy, not {type(inputs).__name__}", hint=hint)
    elif symbols is not None or min_size or max_size is not None:
        raise InputError(
            "symbols and sizes have no say over a strategy in inputs", hint="give one of the two"
        )
    else:
        found = find_example(comparison.differs, inputs, max_examples, seed)
    if found is not None:
        flaky = f"the function's answer for {found!r} changes from call to call"
        given = {"store": store, "backend": backend, "device": device}
        given |= {"dtype": None if dtype == "exact" else dtype}
        options = "".join(f", {name}={value!r}" for name, value in given.items() if value)
        options += f", max_steps={max_steps}" * (max_steps != limits.DEFAULT_MAX_STEPS)
        other = comparison.function_name or "function"
        raise AssertionError(
            f"{comparison.mismatch(found) or flaky}\nTo reproduce it:\n"
            "    from hypothesis.strategies import just\n"
            f"    assert_equivalent(target, {other}, inputs=just({found!r}){options})"
        )
    if not comparison.has_compared:
        raise InputError("every input was past the network's bounds, so nothing was compared")


def _input_sizes(least: int, most: int | None) -> range:
    require_natural(least, "min_size", most=_GREATEST["max_size"])
    most = least + _INPUT_SIZE if most is None else most
    require_natural(most, "max_size", least=least, most=_GREATEST["max_size"])
    return range(least, most + 1)


def _require_target(target: object) -> Spec | Network:
    return target if isinstance(target, Network) else require_spec(target)


def _check_sizes(least: int, **sizes: int) -> None:
    for option, size in sizes.items():
        require_natural(size, option, least=least, most=_GREATEST[option])


def _check_flag(flag: object, option: str) -> None:
    if not isinstance(flag, bool):
        raise InputError(f"{option} must be True or False, not {flag!r}")


def _sizes(states: int, stores: int, symbols: int, kinds: Collection[str], lively: bool) -> Sizes:
    _check_flag(lively, "lively")
    _check_sizes(1, max_states=states, max_symbols=symbols)
    _check_sizes(0, max_stores=stores)
    if not (isinstance(kinds, Collection) and kinds and all(k in _ALL_KINDS for k in kinds)):
        known = ", ".join(map(repr, _ALL_KINDS))
        raise InputError(f"kinds must list some of {known}, not {kinds!r}")
    return Sizes(
        states, stores, symbols, tuple(StoreKind(k) for k in _ALL_KINDS if k in kinds), lively
    )


def _tokens(alphabet: Sequence[str] | None) -> tuple[str, ...] | None:
    if alphabet is None:
        return None
    if not (isinstance(alphabet, Sequence) and 0 < len(alphabet) <= _MOST_TOKENS):
        raise InputError(f"alphabet must list from 1 to {_MOST_TOKENS} tokens, not {alphabet!r}")
    try:
        check_alphabet(alphabet)
    except SpecError as error:
        raise InputError(f"in this alphabet, {error.message}", hint=error.hint) from None
    return tuple(alphabet)
