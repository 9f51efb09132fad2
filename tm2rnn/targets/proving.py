"""Proves a network before it is exported."""

from dataclasses import replace

from tm2rnn.core.errors import NetworkError
from tm2rnn.core.names import cite, printable
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import require_spec
from tm2rnn.targets.cells.layers import StockLayer
from tm2rnn.verify.proof.api import prove


def with_proof(network: Network, layer: StockLayer, seconds: float) -> StockLayer:
    """The layer, with the verdict in its result. A proof that fails is an error."""
    result = layer.result
    if not (seconds and network.intact_origin):
        return layer
    proof = prove(require_spec(network.intact_origin.spec), network=network, time_limit=seconds)
    if proof.is_out_of_time:
        notes = [*result.notes, f"not proved: {proof.reason}"]
        return replace(layer, result=replace(result, notes=notes, proof="out of time"))
    if proof.verdict != "proved":
        wrong = proof.counterexample
        fault = proof.reason or f"{printable(wrong.what if wrong else '')} is wrong"
        raise NetworkError(
            f"the proof of {cite(network.name)} failed, so nothing was written: {fault}",
            hint="'tm2rnn prove' says more; to export it all the same, give --proof-time-limit 0",
        )
    if layer.cell != "relu":
        return replace(layer, result=replace(result, proof="proved as relu"))
    if result.tolerance and network.bounds and layer.floats == network.bounds.floats:
        result = replace(result, tolerance=min(result.tolerance, proof.tolerance or 0))
    return replace(layer, result=replace(result, proof="proved"))
