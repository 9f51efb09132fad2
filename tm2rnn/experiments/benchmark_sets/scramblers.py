"""The family `accepting`: a machine scrambles its input, and accepts if that gives a target.

The input is a stack of bits, and two more stacks hold one bit each, at first 0. A pass moves the
input to a fourth stack, or back. Each step replaces the moving bit and those two by a random
permutation of their eight values, so the scramble is a bijection. The target is the scramble of a
hidden input: if the two bits began as 0, that input alone is accepted, and otherwise none is.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from tm2rnn.core import limits
from tm2rnn.core.inputs import Word, require_natural
from tm2rnn.experiments.benchmark_sets.draws import Draws
from tm2rnn.experiments.reductions.acceptance import Acceptance
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Action, Guard, Rule, Stack

_BITS, _WORDS, _HELD = ("0", "1"), ("word", "back"), ("a", "b")
_TRIPLES: Sequence[Word] = list(product(_BITS, repeat=3))
_START = "0", "0"
# The first steps see few of the eight values, so after one pass a target may be plainly wrong.
_DEFAULT_LENGTH, _LEAST_PASSES = 8, 2


@dataclass(frozen=True)
class ScramblerFamily:
    length: int
    passes: int
    """How often each bit goes through the scramble."""

    @classmethod
    def from_options(cls, length: int | None, passes: int | None) -> "ScramblerFamily":
        length = _DEFAULT_LENGTH if length is None else length
        passes = _LEAST_PASSES if passes is None else passes
        require_natural(length, "the length", least=1, most=limits.SET_SCRAMBLES // 2)
        require_natural(
            passes, "the number of passes", least=_LEAST_PASSES, most=limits.SET_SCRAMBLES // length
        )
        return cls(length, passes)

    def draw(self, name: str, draws: Draws) -> tuple[Acceptance, Word | None]:
        """The question, and the one input that is accepted if there is one."""
        is_true, hidden = draws.below(2), tuple(draws.choice(_BITS) for _ in range(self.length))
        held: Word = _START if is_true else draws.choice(_TRIPLES[1:4])[1:]
        word, tables = list(hidden), list[Mapping[Word, Word]]()
        for _ in range(self.passes):
            moved = []
            for bit in word:
                tables.append(dict(zip(_TRIPLES, draws.shuffled(_TRIPLES), strict=True)))
                after = tables[-1][(bit, *held)]
                moved.append(after[0])
                held = after[1:]
            word = moved[::-1]
        tables += _comparisons(word, held)
        rules = [
            Rule("begin", (), "q0", tuple(Action("push", each, "0") for each in _HELD)),
            *(x for at, table in enumerate(tables) for x in _rules(at, at // self.length, table)),
            Rule(f"q{len(tables)}", (Guard("a", "=", "0"),), "yes"),
        ]
        stores = tuple(Stack(each, _BITS) for each in (*_WORDS, *_HELD))
        machine = Machine(name, stores=stores, start="begin", rules=rules, accept=("yes",))
        asked = Acceptance(machine, _BITS, self.length, len(tables) + 2, busy_steps=len(tables) + 1)
        return asked, hidden if is_true else None


def _comparisons(target: Sequence[str], held: Word) -> Iterator[Mapping[Word, Word]]:
    """The same kind of step, which leaves `a` at 0 only while all has been as expected."""
    for bit in target:
        yield {each: ("0", _BITS[each != (bit, *held)], "0") for each in _TRIPLES}
        held = _START


def _rules(step: int, passes: int, table: Mapping[Word, Word]) -> Iterator[Rule]:
    sources, targets = ((_WORDS[each % 2], *_HELD) for each in (passes, passes + 1))
    pops = [Action("pop", store) for store in sources]
    for before, after in table.items():
        guards = tuple(Guard(x, "=", bit) for x, bit in zip(sources, before, strict=True))
        pushes = (Action("push", x, bit) for x, bit in zip(targets, after, strict=True))
        yield Rule(f"q{step}", guards, f"q{step + 1}", (*pops, *pushes))
