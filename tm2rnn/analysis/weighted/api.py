"""`score`, `sample`, `mass` and `best`: a spec or a network as a distribution over strings."""

from collections.abc import Iterable

from tm2rnn.analysis.string_files import checked_labels, read_inputs
from tm2rnn.analysis.weighted.best_string import BestResult, Method, SearchOptions, find_best
from tm2rnn.analysis.weighted.sampling import SampleResult, draw_samples
from tm2rnn.analysis.weighted.scores import (
    ScoreResult,
    require_verdicts,
    score_machine,
    score_tokens,
    with_mismatches,
)
from tm2rnn.analysis.weighted.total_mass import MassResult, bound_mass
from tm2rnn.compiler.api import compile, compile_to_run
from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import InputLike, refuse_lone_string, require_natural, require_one_of
from tm2rnn.core.names import cite
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec
from tm2rnn.runtime.backends.config import BackendName, Dtype, choose_backend
from tm2rnn.runtime.progress import Progress
from tm2rnn.specs.parts import Weight, exact_option


def score(
    target: Spec | Network,
    strings: Iterable[InputLike],
    *,
    labels: Iterable[bool | int] | None = None,
    per_token: bool = False,
    max_steps: int = limits.DEFAULT_MAX_STEPS,
    backend: BackendName | None = None,
    device: str | None = None,
    dtype: Dtype = "exact",
    cells: int | None = None,
    robust: bool = False,
    progress: Progress | None = None,
) -> ScoreResult:
    """Each string's weight and verdict. A machine is run on each string, and gives no weights.

    `labels` says for each string whether it is a member. `per_token` adds each one's `positions`.
    """
    refuse_lone_string(strings, "strings")
    config, strings = choose_backend(backend, device, dtype), list(strings)
    network = compile_to_run(target, strings, cells, config.dtype, robust)
    expected = None if labels is None else checked_labels(labels, len(strings))
    if expected is not None:
        require_verdicts(network)
    if not network.signature.is_machine:
        words = [each.symbols for each in read_inputs(network, strings)]
        result = score_tokens(network, words, per_token, config, progress)
    elif per_token:
        raise InputError(
            f"{cite(network.name)} is a machine, which says nothing until it stops",
            hint="only a 'realtime', a 'language' or a 'network' can be scored token by token",
        )
    else:
        result = score_machine(network, strings, max_steps, config, progress)
    return result if expected is None else with_mismatches(result, expected)


def sample(
    target: Spec | Network,
    *,
    n: int = 10,
    seed: int = 0,
    max_length: int = limits.DEFAULT_SAMPLE_LENGTH,
    progress: Progress | None = None,
) -> SampleResult:
    """Draw n strings. A string that has not ended by `max_length` is counted, and left out."""
    require_natural(n, "the number of samples", most=limits.SAMPLES)
    require_natural(max_length, "the greatest length")
    return draw_samples(compile(target), n, seed, max_length, progress)


def mass(
    target: Spec | Network,
    *,
    max_length: int = limits.DEFAULT_SAMPLE_LENGTH,
    max_prefixes: int = limits.DEFAULT_PREFIXES,
    progress: Progress | None = None,
) -> MassResult:
    """Bounds on the total weight of all finite strings, which is 1 for a consistent network."""
    require_natural(max_length, "the greatest length")
    require_natural(max_prefixes, "the number of prefixes")
    return bound_mass(compile(target), max_length, max_prefixes, progress)


def best(
    target: Spec | Network,
    *,
    method: Method = "exact",
    above: Weight | None = None,
    length: int | None = None,
    max_length: int | None = None,
    max_prefixes: int = limits.DEFAULT_PREFIXES,
    width: int = 8,
    n: int | None = None,
    seed: int = 0,
    backend: BackendName | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> BestResult:
    """The heaviest string, or with `above`, whether any string weighs more than that.

    `length` admits only strings of that length. `width` is the beam's, and `n` counts the samples.
    """
    require_one_of(Method, method, "method")
    require_natural(length or 0, "the length")
    require_natural(max_length or 0, "the greatest length")
    require_natural(max_prefixes, "the number of prefixes")
    require_natural(width, "the beam's width", least=1)
    require_natural(1 if n is None else n, "the number of samples", least=1, most=limits.SAMPLES)
    if length is not None and max_length is not None and length > max_length:
        raise InputError(f"the length {length} is past the greatest length, {max_length}")
    config = choose_backend(backend, device)
    if config.is_batched and method != "exact":
        raise InputError(
            f"the {config.name} back end serves exact search only", hint="leave it out"
        )
    threshold = None if above is None else exact_option(above, "the threshold")
    if threshold is not None and threshold < 0:
        raise InputError("the threshold is a weight, so it cannot be negative")
    longest = limits.DEFAULT_SEARCH_LENGTH if max_length is None else max_length
    chosen = config if backend or config.is_batched else None
    options = SearchOptions(
        method, threshold, length, longest, max_prefixes, width, n, seed, chosen
    )
    return find_best(target, options, progress)
