"""Describes a network's layout to the compiled loops, which know only the encodings listed here."""

from collections.abc import Iterator, Mapping, Sequence

from tm2rnn.core.affine import Affine, total
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.core.jit import words
from tm2rnn.core.stores import StoreKind
from tm2rnn.ir.layout.encodings.positional import POSITIONAL, Positional
from tm2rnn.ir.layout.encodings.tracked import Tracked
from tm2rnn.ir.layout.encodings.unary import Unary
from tm2rnn.ir.layout.model import StoreLayout
from tm2rnn.ir.network.model import Network
from tm2rnn.runtime.backends.kernel.values import WORD_BITS
from tm2rnn.specs.automaton import Automaton
from tm2rnn.specs.interpreters.rule_tables import LARGEST_COUNT, Assembly, columns
from tm2rnn.specs.interpreters.table_step import NONE
from tm2rnn.verify.check.comparison import UnknownEncoding
from tm2rnn.verify.check.fast import stores
from tm2rnn.verify.check.fast.loops import Plan
from tm2rnn.verify.check.fast.stores import COUNT, DIGITS, EXTENT, FILLED, Numbers

_WHOLE_STORES = {
    StoreKind.COUNTER: stores.COUNTER,
    StoreKind.STACK: stores.STACK,
    StoreKind.QUEUE: stores.QUEUE,
}
_HALVES = {"left": stores.LEFT_HALF, "right": stores.RIGHT_HALF}


def assembly_for(machine: Automaton, network: Network) -> Assembly:
    """Raises UnknownEncoding unless the loops know each encoding, and it suits the spec."""
    layout = network.layout
    assert layout

    def is_known(store: StoreLayout[int]) -> bool:
        code, kind = store.encoding, machine.store_named[store.name].kind
        if type(code) is not Tracked:
            return type(code) is POSITIONAL.get(kind, Unary) and not layout.bounds
        return code.kind is kind and all(x.bit_rows <= WORD_BITS for x in code.shapes.values())

    if not all(map(is_known, layout.stores)):
        raise UnknownEncoding
    return Assembly(machine)


class ReadOuts:
    """Lists the forms that the loops see, in the order that `Plan` describes.

    Without an assembly the interpreter is a language's, which has no states, rules or stores.
    """

    def __init__(
        self,
        network: Network,
        assembly: Assembly | None,
        leading: Sequence[Affine[int] | None],
        answers: Sequence[Affine[int]] = (),
    ) -> None:
        """`leading` are the first indicators. One that is None is 0."""
        self._first_row, layout = network.neurons, network.layout
        self.forms = [form or Affine({}) for form in leading]
        compared = layout if assembly else None
        states = self._append(compared.states if compared else {})
        rule_names = assembly.rule_names if assembly else ()
        self.rule_rows = self._append(compared.rules if compared else {})
        if compared and compared.omits_rules:
            # Some rule has fired whenever there is a state, so that one form stands for them all.
            (row,) = self._append({"": total(compared.states.values())}).values()
            self.rule_rows = dict.fromkeys([BOUNDARY, *filter(None, rule_names)], row)
        numbers = self._numbers(assembly, compared.stores if compared else ())
        limits = []
        for store in layout.stores if layout and layout.bounds else ():
            assert layout
            self.forms += store.lengths
            limits += [min(layout.limit_of(store), LARGEST_COUNT)] * len(store.lengths)
        self.forms += answers
        self.plan = Plan(
            state_rows=words(
                [states[each] for each in assembly.machine.states] if assembly else []
            ),
            rule_rows=words([self.rule_rows.get(name or "", NONE) for name in rule_names]),
            numbers=numbers,
            lengths=len(limits),
            limits=words(limits),
        )

    def _append(self, forms: Mapping[str, Affine[int]]) -> dict[str, int]:
        rows = {name: row for row, name in enumerate(forms, self._first_row + len(self.forms))}
        self.forms += forms.values()
        return rows

    def _numbers(self, assembly: Assembly | None, layouts: Sequence[StoreLayout[int]]) -> Numbers:
        described, digits = [], [0]
        for layout in layouts:
            assert assembly
            store, code = assembly.store_numbers[layout.name], layout.encoding
            bits = code.digit_bits if isinstance(code, Positional) else 0
            for form, (part, reading, *track) in zip(
                layout.numbers.values(), _meanings(layout), strict=True
            ):
                described.append((form, (store, part, reading, bits, len(digits), *track)))
            digit_of = code.digit_of if isinstance(code, Positional | Tracked) else {}
            digits += [digit_of.get(symbol, 0) for symbol in assembly.symbols[store]]
        described.sort(key=lambda each: each[1][2] != DIGITS)
        first_row = self._first_row + len(self.forms)
        self.forms += [form for form, _ in described]
        table = columns([row for _, row in described], 9)
        spelt = int((table[2] == DIGITS).sum())
        return Numbers(len(described), spelt, first_row, words(digits), *table)


def _meanings(store: StoreLayout[int]) -> Iterator[tuple[int, ...]]:
    """For each number: its part and its reading, and then what `Numbers` says of a track."""
    code, whole = store.encoding, _WHOLE_STORES.get(store.kind, NONE)
    for name in store.numbers:
        if isinstance(code, Tracked):
            track = code.tracks[name]
            reading = track.plane if isinstance(track.plane, int) else FILLED
            shape = track.first, track.stride, track.rows, min(code.capacity, LARGEST_COUNT)
            yield _HALVES.get(track.part, whole), reading, *shape
        else:
            reading = COUNT if isinstance(code, Unary) else EXTENT if name == "extent" else DIGITS
            yield _HALVES.get(name, whole), reading, 0, 0, 0, 0
