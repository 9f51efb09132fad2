"""`check`: a spec's network against the spec's own interpreter, for one spec or a campaign."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypedDict, Unpack, overload

from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.files import PathLike
from tm2rnn.core.inputs import InputLike, refuse_lone_string
from tm2rnn.frontends.options import AcceptBy, Bound, Format, ReadOptions
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec, require_spec
from tm2rnn.runtime.backends.config import BackendName, Dtype, choose_backend
from tm2rnn.runtime.progress import Progress
from tm2rnn.verify.check.checkers.base import Settings
from tm2rnn.verify.check.driver import CheckResult, check_spec

if TYPE_CHECKING:
    from tm2rnn.verify.campaigns.records import CampaignResult


class Options(TypedDict, total=False):
    """The options that one check and a campaign have in common."""

    inputs: Iterable[InputLike] | None
    head: int | None
    all_inputs: int | None
    random: int
    seed: int
    stages: bool
    max_steps: int
    backend: BackendName | None
    device: str | None
    dtype: Dtype
    guard: bool
    optimize: bool
    stream: bool
    cells: int | None
    robust: bool


@overload
def check(
    spec: Spec,
    *,
    network: Network | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> CheckResult: ...


@overload
def check(
    spec: Iterable[Spec | PathLike] = (),
    *,
    random_machines: int | None = None,
    states: int | None = None,
    symbols: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    output: PathLike | None = None,
    force: bool = False,
    format: Format | None = None,
    start: str | None = None,
    one_way_tape: bool = False,
    accept: str | Sequence[str] | None = None,
    accept_by: AcceptBy | None = None,
    objective_bound: Bound | None = None,
    constants: Mapping[str, int] | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> "CampaignResult": ...


def check(
    spec: Spec | Iterable[Spec | PathLike] = (),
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
    stream: bool = False,
    cells: int | None = None,
    robust: bool = False,
    random_machines: int | None = None,
    states: int | None = None,
    symbols: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    output: PathLike | None = None,
    force: bool = False,
    format: Format | None = None,
    start: str | None = None,
    one_way_tape: bool = False,
    accept: str | Sequence[str] | None = None,
    accept_by: AcceptBy | None = None,
    objective_bound: Bound | None = None,
    constants: Mapping[str, int] | None = None,
    progress: Progress | None = None,
) -> "CheckResult | CampaignResult":
    """Run the network beside the spec's own interpreter, and compare them at every step.

    The inputs are those given, all up to the length `all_inputs`, and `random` more; with none of
    these, the spec's examples. `network` is a saved one to check in place of a fresh compilation.

    A list of specs, files and folders, or a number of `random_machines`, makes a campaign. It runs
    in `jobs` processes or on the Dask cluster at `scheduler`, and resumes from the file `output`,
    which `force` starts afresh if another campaign wrote it. A campaign also takes the options of
    `load`, and applies each one to the files that have a use for it.
    """
    refuse_lone_string(inputs, "inputs")
    if random_machines is None and (states, symbols) != (None, None):
        raise InputError("states and symbols describe random machines, and none were asked for")
    listed = None if inputs is None else tuple(inputs)
    settings = Settings(
        listed,
        head,
        all_inputs,
        random,
        seed,
        stages,
        max_steps,
        optimize,
        stream,
        cells=cells,
        robust=robust,
    )
    reading = ReadOptions(
        format, start, one_way_tape, accept_by, objective_bound, accept, constants
    )
    configure = partial(choose_backend, backend, device, dtype, guard)

    if isinstance(spec, str | bytes | os.PathLike) or not isinstance(spec, Iterable):
        if (random_machines, jobs, scheduler, output) != (None, None, None, None):
            raise InputError("a campaign takes a list of specs and paths", hint="put this in one")
        reading.require_none("this spec has been read already")
        settings = replace(settings, backend=configure())
        return check_spec(require_spec(spec), settings, network, progress)

    from tm2rnn.core.workers.pool import open_pool
    from tm2rnn.verify.campaigns.campaign import run_campaign
    from tm2rnn.verify.campaigns.random_machines import RandomMachines

    if network is not None:
        raise InputError("a saved network is checked against one spec, not in a campaign")
    machines = RandomMachines.asked_for(random_machines, states, symbols, seed)
    with open_pool(jobs, scheduler) as pool:
        # A cluster may have a device that this computer lacks.
        config = configure() if scheduler is None else pool.call(configure)
        settings = replace(settings, backend=config)
        return run_campaign(spec, machines, settings, reading, pool, output, force, progress)
