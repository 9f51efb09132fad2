"""`prove`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import tm2rnn
from tm2rnn.cli import options
from tm2rnn.cli.exits import exit_on_failure
from tm2rnn.cli.loading import Loader, saved_network, takes_specs
from tm2rnn.cli.options import FloatName, Level, option
from tm2rnn.cli.output import report
from tm2rnn.cli.progress import progress_bar
from tm2rnn.core.names import printable, spell
from tm2rnn.verify.proof import DEFAULT_SECONDS

if TYPE_CHECKING:
    from tm2rnn.verify.proof.api import ProofResult


@takes_specs
def prove(
    spec: str = options.SPEC,
    saved: str | None = option("--network FILE", "Prove this saved or exported network."),
    level: Level = options.LEVEL,
    stream: bool = options.STREAM,
    cells: int | None = options.CELLS,
    robust: bool = options.ROBUST,
    dtype: FloatName | None = options.BOUNDED_DTYPE,
    time_limit: float = option("--time-limit SECONDS", "Give up after this long.", DEFAULT_SECONDS),
    as_json: bool = options.JSON,
    *,
    load: Loader,
) -> None:
    """Prove that the network follows its spec on every input."""
    source = load.spec(spec)
    with saved_network(saved) as network, progress_bar("proving", None, unit="cases") as progress:
        result = tm2rnn.prove(
            source,
            network=network,
            optimize=level == "1",
            stream=stream,
            cells=cells,
            dtype=dtype,
            robust=robust,
            time_limit=time_limit,
            progress=progress,
        )
    is_bounded = bool(network.bounds if network else cells or robust or dtype)
    report(result, _lines(result, source.name, is_bounded), as_json)
    exit_on_failure(result.verdict)


def _lines(result: "ProofResult", name: str, is_bounded: bool) -> Iterator[str]:
    from tm2rnn.core.inputs import describe_input

    wrong = result.counterexample
    if result.verdict == "proved":
        extent = "for all time"
        if is_bounded:
            extent = "until it raises 'overflow', and no neuron or probe rounds"
        yield f"proved: the network follows {spell(name)} on every input, {extent}"
        if result.tolerance:
            yield f"its weights and biases may each move by {result.tolerance:g}"
        elif result.tolerance is not None:
            yield "in this float type, no tolerance for noise is proved"
    elif result.verdict == "undecided" or wrong is None:
        yield f"undecided: {result.reason}"
    else:
        yield f"refuted: {printable(wrong.what)} is wrong"
    if wrong is None:
        return
    yield f"  in        {printable(wrong.configuration)}"
    if wrong.input is None:
        yield f"  what      {printable(wrong.what)}"
    if wrong.neuron is not None:
        yield f"  neuron    {printable(wrong.neuron)}"
    yield f"  expected  {wrong.expected}"
    yield f"  found     {wrong.found}"
    if wrong.input is None:
        yield "an input that reaches it would settle this, with 'tm2rnn check --network --input'"
    else:
        where = describe_input(wrong.input, wrong.head or 0)
        yield f"the run on {where} reaches this at step {wrong.step:,}"
