"""The affine forms through which a network's hidden state gives answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tm2rnn.core.affine import Affine, Key
from tm2rnn.core.exact import Rational

EMIT = "emit."
"""The prefix of the probes that give a realtime machine's outputs, as in `emit.x`."""
MARGIN = "accept.margin"
"""In place of `accept`, a classifier's probe: it accepts where this is above 0."""


@dataclass(frozen=True)
class Readouts:
    probes: Mapping[str, Affine[int]]
    """All of them by name. The properties below give those whose names have a fixed meaning."""
    logits: Sequence[Affine[int]]
    """One for each token, and last for `$`."""
    predicts: bool
    """Whether the spec said anything of the next token. If not, the logits are all 0."""
    ruled_out: Rational | None = None
    """The logit of a token that cannot come next, if the spec rules tokens out."""

    @property
    def halt(self) -> Affine[int] | None:
        """Not 0 at the step at which a run ends."""
        return self.probes.get("halt")

    @property
    def accept(self) -> Affine[int] | None:
        """The form whose value `verdict` reads."""
        return self.probes.get("accept") or self.probes.get(MARGIN)

    def verdict(self, level: Rational) -> bool | None:
        """For the probe `accept`, only 1 accepts, and only 0 rejects."""
        if "accept" not in self.probes:
            return level > 0
        return level == 1 if level in (0, 1) else None

    @property
    def output(self) -> Affine[int] | None:
        """The number of a machine's output store."""
        return self.probes.get("output")

    @property
    def overflow(self) -> Affine[int] | None:
        """1 once the answers have ended, as when a bounded store is full or a sum has rounded."""
        return self.probes.get("overflow")

    @property
    def emits(self) -> dict[str, Affine[int]]:
        return emit_probes(self.probes)

    @property
    def may_shift_logits(self) -> bool:
        """Adding a constant to every logit changes no probability, but would hide `ruled_out`."""
        return self.ruled_out is None


def emit_probes(probes: Mapping[str, Affine[Key]]) -> dict[str, Affine[Key]]:
    """For each output symbol, the probe that is 1 when it is emitted."""
    return {name.removeprefix(EMIT): form for name, form in probes.items() if name.startswith(EMIT)}
