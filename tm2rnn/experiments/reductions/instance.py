"""A question about a network, with its answer where that is known."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from tm2rnn.compiler.programs import Form
from tm2rnn.core.display import Tabulated
from tm2rnn.core.names import cite
from tm2rnn.experiments.verifiers.files import fault_in
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec

HaltingQuestion: TypeAlias = Literal["consistency", "best-string", "equivalence", "minimization"]
Question: TypeAlias = Literal[HaltingQuestion, "acceptance"]


@dataclass(frozen=True, kw_only=True)
class Instance(Tabulated):
    """All but the last four fields are the keys of instance.json."""

    question: Question
    threshold: str | None = None
    log_threshold: float | None = None
    length: int | None = None
    """The length of the strings that stand for a program's assignments, or of the inputs."""
    max_length: int | None = None
    """If there is a witness, then some witness is no longer than this."""
    steps: int | None = None
    symbols: list[str] | None = None
    variables: list[str] | None = field(default=None, repr=False)
    form: Form | None = None
    answer: bool | None
    witness: str | None = None
    point: list[int] | None = None
    """The witness as an input of the verifiers' graph."""
    evidence: str
    network: Network
    other: Network | None = None
    source: Spec = field(repr=False)
    graph: bytes | None = field(default=None, repr=False)
    """For verifiers, as an ONNX file."""

    def for_verifiers(self, graph: bytes, point: Sequence[int] | None) -> "Instance":
        if not point:
            return replace(self, graph=graph)
        if fault := fault_in(point, graph):
            raise AssertionError(f"the witness for {cite(self.network.name)} is wrong: {fault}")
        evidence = f"{self.evidence} Its point meets the property in onnxruntime."
        return replace(self, graph=graph, point=list(point), evidence=evidence)
