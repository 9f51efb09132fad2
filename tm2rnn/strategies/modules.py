"""A PyTorch module as a function of an input, for `assert_equivalent`."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from tm2rnn.analysis.answering.alphabets import default_alphabet
from tm2rnn.analysis.evaluation.api import evaluate
from tm2rnn.analysis.evaluation.results import Failure
from tm2rnn.core.errors import InputError, NetworkError, Overflow
from tm2rnn.core.floats import float_type
from tm2rnn.core.inputs import InputLike
from tm2rnn.core.names import cite
from tm2rnn.core.torch_modules import evaluating, is_from_to_torch
from tm2rnn.ir.layout.model import StoreLayout
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.api import run
from tm2rnn.runtime.results import held_in
from tm2rnn.strategies.answers import output_store
from tm2rnn.strategies.exact_side import ExactSide
from tm2rnn.strategies.input_domain import SHORT_INPUTS, InputDomain
from tm2rnn.targets.hidden_states import decode, encode


class Observed(NamedTuple):
    """What a module gave on one input. Any part may be missing."""

    answer: object = None
    hidden: Any = None
    network: Network | None = None
    """The one whose hidden states those should be, if that is known."""
    failure: Failure | None = None


def observer_of(
    module: Any, exact: ExactSide, store: StoreLayout[int] | None
) -> Callable[[InputLike], Observed | None]:
    """A function that returns None for an input past the module's own bounds."""
    import torch

    if is_from_to_torch(module):
        return partial(_observe_export, module, exact, store, exact.is_source_of(module.network))
    if isinstance(module, torch.nn.RNNBase):
        return partial(_observe_layer, module, exact, _network_in(module, exact))
    return _judge_of(module, exact)


def _observe_export(
    module: Any,
    exact: ExactSide,
    store: StoreLayout[int] | None,
    is_of_target: bool,
    given: InputLike,
) -> Observed | None:
    import torch

    network, floats = module.network, float_type(module.h0.dtype).name
    exact_run, is_machine = exact.run(network, given), network.signature.is_machine
    if exact_run.is_past_bounds:
        return None
    if network.layout and not network.bounds:
        guarded = run(network, given, max_steps=exact.max_steps, dtype=floats)
        if guarded.outcome == "precision_exhausted":
            return None
    tokens = torch.tensor(exact_run.tokens(), device=module.h0.device)
    cell = module.rnn.mode.lower().removeprefix("rnn_")
    h0 = encode(network, given, dtype=floats, cell=cell) if is_machine else None
    try:
        with evaluating(module):
            hidden, _, probes = module(tokens, h0)
    except Overflow as error:  # The exact network has not overflowed, so this is a difference.
        hidden, _, probes = error.outputs
    verdict = None
    if "accept" in probes:
        verdict = bool(((probes["accept"] if is_machine else probes["accept"][-1:]) > 0.5).any())
    # A robust network promises its answers, and not each neuron's value.
    has_exact_states = is_of_target and module.exactness.tolerance is None
    if store is None and (has_exact_states or verdict is not None):
        return Observed(verdict, hidden if has_exact_states else None, network)
    name = (store or output_store(exact.network, None)).name
    try:
        return Observed(held_in(decode(network, hidden[-1]), name))
    except NetworkError as error:
        return Observed(failure=Failure(str(given), 0, "a configuration", error.message))


def _network_in(layer: Any, exact: ExactSide) -> Network:
    """The network whose export a bare layer should hold."""
    if layer.mode != "RNN_RELU":
        raise InputError("a bare layer must be a ReLU nn.RNN", hint="give the whole module")
    network, *_ = exact.networks_with(layer.hidden_size, layer.weight_hh_l0)
    if layer.input_size != len(network.columns):
        raise InputError(
            f"this layer is not an nn.RNN with the {network.neurons:,} neurons and the "
            f"{len(network.columns):,} tokens of {cite(network.name)}",
            hint="give the network whose export it holds, or wrap it in a function",
        )
    return network


def _observe_layer(
    layer: Any, exact: ExactSide, network: Network, given: InputLike
) -> Observed | None:
    import torch

    exact_run, like = exact.run(network, given), layer.weight_hh_l0
    if exact_run.is_past_bounds:
        return None
    rows = torch.eye(len(network.columns)).to(like)[exact_run.tokens()]
    start = encode(network, given if network.signature.is_machine else None, dtype=like.dtype)
    with evaluating(layer):
        return Observed(hidden=layer(rows, torch.as_tensor(start).to(like)[None])[0])


def _judge_of(module: Any, exact: ExactSide) -> Callable[[InputLike], Observed]:
    """Any other module is called and judged as by `evaluate`."""
    target, network = exact.target, exact.network
    domain = InputDomain.of(target, default_alphabet(target, network)[0])
    short = map(domain.as_argument, islice(domain.shortest_first(), SHORT_INPUTS))
    within = [given for given in short if not exact.run(network, given).is_past_bounds]
    judge = partial(evaluate, network, module, max_steps=exact.max_steps)
    # Whether its numbers are logits or probabilities shows only over several strings.
    threshold = judge(within).threshold
    return lambda given: Observed(failure=judge([given], threshold=threshold).shortest_failure)
