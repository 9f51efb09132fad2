"""`run`: a spec or a network on one input."""

from collections.abc import Sequence

from tm2rnn.compiler.api import compile_for_tapes, compile_to_run
from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import InputLike, refuse_lone_string
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec
from tm2rnn.runtime.backends.config import BackendName, Dtype, choose_backend
from tm2rnn.runtime.progress import Progress
from tm2rnn.runtime.results import RunResult
from tm2rnn.runtime.runner import Trace, run_network


def run(
    target: Spec | Network,
    input: InputLike | None = None,
    *,
    inputs: Sequence[InputLike] | None = None,
    head: int | None = None,
    max_steps: int = limits.DEFAULT_MAX_STEPS,
    backend: BackendName | None = None,
    device: str | None = None,
    dtype: Dtype = "exact",
    cells: int | None = None,
    robust: bool = False,
    trace: Trace | None = None,
    progress: Progress | None = None,
) -> RunResult:
    """Run a network, compiling it first if need be. All that is reported comes from its neurons.

    `inputs`, in place of `input`, gives one for each tape of a machine.
    `cells` and `robust` bound the stores, for `dtype` if that is a float type and else for float32.
    `trace` is called with every configuration, and `progress` now and then with the steps so far.
    """
    config = choose_backend(backend, device, dtype)
    refuse_lone_string(inputs, "inputs")
    if inputs and input is not None:
        raise InputError("input and inputs both give the input", hint="keep one")
    input = inputs[0] if inputs else input
    if inputs and len(inputs) > 1:
        network = compile_for_tapes(target, inputs, cells, config.dtype, robust)
    else:
        network = compile_to_run(target, [input], cells, config.dtype, robust)
    return run_network(network, input, head, max_steps, config, trace, progress)
