"""`check`: a spec's network against the spec's own interpreter."""

from collections.abc import Iterable

from tm2rnn import limits
from tm2rnn.backends.choice import BackendName, Dtype, choose
from tm2rnn.errors import InputError
from tm2rnn.inputs import InputLike
from tm2rnn.loading import Spec
from tm2rnn.network.model import Network
from tm2rnn.pipeline import require_spec
from tm2rnn.running import Progress
from tm2rnn.verify.checking import CheckResult, Settings, check_spec


def check(
    spec: Spec,
    *,
    inputs: Iterable[InputLike] | None = None,
    head: int | None = None,
    all_inputs: int | None = None,
    random: int = 0,
    seed: int = 0,
    network: Network | None = None,
    stages: bool = False,
    max_steps: int = limits.DEFAULT_MAX_STEPS,
    backend: BackendName | None = None,
    device: str | None = None,
    dtype: Dtype = "exact",
    guard: bool = True,
    optimize: bool = True,
    progress: Progress | None = None,
) -> CheckResult:
    """Run the network beside the spec's own interpreter, and compare them at every step.

    The inputs are those given, all up to the length `all_inputs`, and `random` more; with none of
    these, the spec's examples. `network` is a saved one to check in place of a fresh compilation.
    """
    if isinstance(inputs, str):
        raise InputError("inputs is a list of inputs, not one string", hint=f"write [{inputs!r}]")
    settings = Settings(
        inputs=None if inputs is None else tuple(inputs),
        head=head,
        all_inputs=all_inputs,
        random=random,
        seed=seed,
        stages=stages,
        max_steps=max_steps,
        backend=choose(backend, device, dtype, guard),
        optimize=optimize,
    )
    return check_spec(require_spec(spec), settings, network, progress)
