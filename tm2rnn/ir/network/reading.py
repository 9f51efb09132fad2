"""A network from its file, refusing by name whatever is damaged."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path

import msgspec

from tm2rnn.core.affine import Affine
from tm2rnn.core.errors import InputError, NetworkError
from tm2rnn.core.exact import ZERO, Rational, parse_number
from tm2rnn.core.inputs import BOUNDARY, Input, Notation, read_input, read_tokens
from tm2rnn.core.names import cite
from tm2rnn.core.ranges import Range
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.layout.bounds import Bounds
from tm2rnn.ir.layout.encodings.base import Encoding, InputTest, Part, Seed, Track
from tm2rnn.ir.layout.encodings.positional import POSITIONAL
from tm2rnn.ir.layout.encodings.tracked import Shape, Tracked
from tm2rnn.ir.layout.encodings.unary import Unary
from tm2rnn.ir.layout.model import Layout, StoreLayout
from tm2rnn.ir.network import schema
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.network.readouts import Readouts
from tm2rnn.ir.network.weights import Weights


class _InvalidField(Exception):
    """Says what is wrong, but not in which file."""


def read_network(text: str, filename: str) -> Network:
    try:
        header = msgspec.json.decode(text, type=schema.Header)
        if header.format != schema.FORMAT:
            raise _InvalidField(f"its format is {cite(header.format)}, not '{schema.FORMAT}'")
        if header.version > schema.VERSION:
            raise NetworkError(
                f"{filename} is a network of version {header.version}, "
                f"newer than the version {schema.VERSION} that this tm2rnn reads",
                hint="upgrade tm2rnn, or compile the spec again",
            )
        _require(header.version >= 1, f"there is no version {header.version}")
        return _Reader(msgspec.json.decode(text, type=schema.NetworkData)).network(filename)
    except (msgspec.DecodeError, RecursionError, _InvalidField) as error:
        reason = "it nests too deeply" if isinstance(error, RecursionError) else str(error)
        inexact = "`int | str`, got `float`" in reason
        raise NetworkError(
            f"{filename} is damaged, or is not a tm2rnn network: {reason.replace('`$.', '`')}",
            hint='write each weight as an exact string, such as "1/4"'
            if inexact
            else "compile the spec again to get a good one",
        ) from None


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise _InvalidField(complaint)


def _require_distinct(items: Collection[object], where: str) -> None:
    _require(len(set(items)) == len(items), f"`{where}` lists something twice")


def _encoding(store: schema.StoreData, where: str) -> Encoding:
    _require_distinct(store.symbols, f"{where}.symbols")
    _require_distinct(store.digits, f"{where}.digits")
    _require(
        len(store.digits) == len(store.symbols) and max(store.digits, default=0) < store.base,
        f"`{where}` needs one digit below its base for each symbol",
    )
    if store.shapes is not None:
        return _tracked(store, store.shapes, where)
    if not store.kind.has_symbols:
        return Unary()
    _require(store.base.bit_count() == 1 < store.base, f"`{where}.base` is no power of two")
    has_blank = 0 in store.digits
    _require(has_blank == store.kind.has_head, f"`{where}`: the digit 0 is for a tape's blank")
    return POSITIONAL[store.kind](dict(zip(store.symbols, store.digits, strict=True)), store.base)


def _tracked(store: schema.StoreData, data: Mapping[Part, schema.ShapeData], where: str) -> Tracked:
    halves = ("left", "right") if store.kind.has_head else ("value",)
    _require(set(data) == set(halves), f"`{where}.shapes` needs {' and '.join(halves)}")
    shapes = {half: Shape(*msgspec.structs.astuple(data[half])) for half in halves}
    encoding = Tracked(store.kind, dict(zip(store.symbols, store.digits, strict=True)), shapes)
    _require(
        bool(store.symbols) == store.kind.has_symbols
        and max(store.digits, default=-1) == len(store.digits) - 1
        and store.base == 2**encoding.bit_planes,
        f"`{where}` needs digits from 0 up, and as its base the least power of two above them",
    )
    planes = encoding.bit_planes
    needed = (
        x.window * (planes + 1) + x.bit_tracks * planes + x.filled_tracks for x in shapes.values()
    )
    _require(sum(needed) == len(store.numbers), f"`{where}` needs one number for each track")
    return encoding


def _input_mode(data: schema.LayoutData) -> InputMode:
    if data.realtime:
        return InputMode.REALTIME
    return InputMode.STREAMED if data.stream else InputMode.INITIAL_STATE


def _has_room(layout: Layout[int], store: StoreLayout[int]) -> bool:
    assert isinstance(store.encoding, Tracked)
    return store.encoding.capacity >= layout.limit_of(store)


def _suits(seed: Part | schema.TrackData | list[schema.TestData], store: StoreLayout[int]) -> bool:
    if isinstance(seed, str):
        return seed in store.numbers
    if not isinstance(store.encoding, Tracked):
        return isinstance(seed, list) and all(test.part in store.numbers for test in seed)
    if isinstance(seed, list):
        return all(test.part in store.encoding.shapes and test.width == 1 for test in seed)
    is_count = seed.plane in ("filled", "unfilled")
    is_plane = isinstance(seed.plane, str) or 0 <= seed.plane < store.encoding.bit_planes
    return seed.part in store.encoding.shapes and is_plane and (is_count or seed.rows <= 64)


class _Reader:
    def __init__(self, data: schema.NetworkData) -> None:
        self._data = data
        self._neurons = len(data.neurons)
        self._tokens = len(data.alphabet) + 1
        self._parse = cache(parse_number)

    def network(self, filename: str) -> Network:
        data, neurons, tokens = self._data, self._neurons, self._tokens
        _require(BOUNDARY not in data.alphabet, f"`alphabet` holds '{BOUNDARY}', which is reserved")
        _require_distinct(data.alphabet, "alphabet")
        is_machine = data.layout is not None and not data.layout.realtime
        notation, ruled_out = data.notation or schema.NotationData(), data.ruled_out
        transposed = [(token, to, weight) for to, token, weight in data.U]
        return Network(
            Path(filename).stem if data.name is None else data.name,
            alphabet=tuple(data.alphabet),
            neuron_names=tuple(data.neurons),
            units=neurons if data.units is None else data.units,
            weights=Weights(
                self._forms(self._rows(data.W, neurons, "W"), data.b, "b"),
                self._rows(transposed, tokens, "U"),
            ),
            initial=self._vector(data.h0, neurons, "h0"),
            readouts=Readouts(
                logits=self._forms(self._rows(data.E, tokens, "E"), data.e, "e"),
                probes=self._named_forms(data.probes, "probes"),
                predicts=not is_machine if data.weighted is None else data.weighted,
                ruled_out=None if ruled_out is None else self._number(ruled_out, "ruled_out"),
            ),
            layout=self._layout(data.layout) if data.layout else None,
            notation=Notation(notation.space, notation.head_mark, notation.head_fixed),
        )

    def _number(self, written: schema.Exact, where: str) -> Rational:
        try:
            return self._parse(written) if isinstance(written, str) else Rational(written)
        except ValueError as error:
            raise _InvalidField(f"{cite(str(written))} in `{where}` {error}") from None

    def _vector(
        self, entries: schema.SparseVector, size: int, where: str, row: str = ""
    ) -> dict[int, Rational]:
        vector: dict[int, Rational] = {}
        for index, written in entries:
            if index >= size or index in vector:
                fault = "twice" if index in vector else f"where there are only {size}"
                raise _InvalidField(f"`{where}` has the index {index} {fault}{row}")
            vector[index] = self._number(written, where)
        return {index: value for index, value in vector.items() if value}

    def _rows(
        self, entries: schema.SparseMatrix, size: int, where: str
    ) -> list[dict[int, Rational]]:
        line = "column" if where == "U" else "row"
        rows: list[schema.SparseVector] = [[] for _ in range(size)]
        for row, column, written in entries:
            if row >= size:
                raise _InvalidField(f"`{where}` has the index {row} where there are only {size}")
            rows[row].append((column, written))
        return [
            self._vector(row, self._neurons, where, f" (in {line} {at})")
            for at, row in enumerate(rows)
        ]

    def _forms(
        self, rows: Sequence[dict[int, Rational]], biases: schema.SparseVector, where: str
    ) -> list[Affine[int]]:
        bias = self._vector(biases, len(rows), where)
        return [Affine(row, bias.get(index, ZERO)) for index, row in enumerate(rows)]

    def _form(self, form: schema.FormData, where: str) -> Affine[int]:
        return Affine(
            self._vector(form.weights, self._neurons, where), self._number(form.bias, where)
        )

    def _named_forms(
        self, forms: Mapping[str, schema.FormData], where: str
    ) -> dict[str, Affine[int]]:
        return {name: self._form(form, f"{where}.{name}") for name, form in forms.items()}

    def _layout(self, layout: schema.LayoutData) -> Layout[int]:
        has_halt = "halt" in self._data.probes
        _require(layout.realtime or has_halt, "it is a machine with no `halt` probe")
        _require(
            not (layout.realtime and has_halt), "it reads in real time, yet has a probe 'halt'"
        )
        _require(self._data.alphabet, "it has a layout but no token")
        stores = [self._store(store) for store in layout.stores]
        _require_distinct([store.name for store in stores], "layout.stores")
        store = next((each for each in stores if each.name == layout.input.store), None)
        _require(store or layout.input.store is None, "`layout.input.store` names no store")
        _require(
            layout.output in (None, *(x.name for x in stores)), "`layout.output` names no store"
        )
        _require(not (layout.realtime and store), "it reads tokens, so no store takes its input")
        _require(not (layout.stream and layout.input.seeds), "it streams its input, yet has seeds")
        _require_distinct([neuron for neuron, _ in layout.input.seeds], "layout.input.seeds")
        read = Layout(
            stores,
            self._named_forms(layout.states, "layout.states"),
            self._named_forms(layout.rules, "layout.rules"),
            layout.input.store,
            {neuron: self._seed(neuron, seed, store) for neuron, seed in layout.input.seeds},
            self._recorded_input(layout, store),
            tuple(layout.undefined_in),
            _input_mode(layout),
            Bounds(**msgspec.structs.asdict(layout.bounds)) if layout.bounds else None,
            layout.output,
            layout.digest,
        )
        _require(
            all(isinstance(each.encoding, Tracked) == bool(read.bounds) for each in stores)
            and (not read.bounds or "overflow" in self._data.probes),
            "`layout.bounds`, each store's `shapes` and the probe `overflow` must come together",
        )
        _require(
            not read.bounds or all(_has_room(read, each) for each in stores),
            "`layout.bounds` is more than a store's tracks hold",
        )
        _require(read.fits(read.input), "`layout.input` is past `layout.bounds`")
        _require(
            not layout.stream
            or (set(read.stream_alphabet) == set(self._data.alphabet) and not layout.realtime),
            "it streams its input, so it must be a machine whose tokens are the input's symbols",
        )
        return read

    def _store(self, store: schema.StoreData) -> StoreLayout[int]:
        where = f"layout.stores.{store.name}"
        encoding = _encoding(store, where)
        parts = encoding.parts
        wanted = " and ".join(parts) if len(parts) <= 2 else "that its `shapes` name"
        _require(set(store.numbers) == set(parts), f"`{where}` needs the numbers {wanted}")
        numbers = {part: self._form(store.numbers[part], where) for part in parts}
        return StoreLayout(store.name, store.kind, tuple(store.symbols), encoding, numbers)

    def _seed(
        self,
        neuron: int,
        seed: Part | schema.TrackData | list[schema.TestData],
        store: StoreLayout[int] | None,
    ) -> Seed:
        _require(
            neuron < self._neurons and store and _suits(seed, store),
            f"`layout.input.seeds` has an entry for neuron {neuron} that fits no neuron or store",
        )
        if isinstance(seed, str):
            return seed
        if isinstance(seed, schema.TrackData):
            return Track(**msgspec.structs.asdict(seed))
        return tuple(
            InputTest(test.part, test.skip, test.width, tuple(Range(*each) for each in test.ranges))
            for test in seed
        )

    def _recorded_input(self, layout: schema.LayoutData, store: StoreLayout[int] | None) -> Input:
        data = layout.input
        try:
            if layout.realtime:
                return read_tokens(data.symbols, data.head, self._data.alphabet, "alphabet")
            is_count = store and not store.kind.has_symbols
            return read_input(data.count if is_count else data.symbols, data.head, store)
        except InputError as error:
            raise _InvalidField(f"in `layout.input`, {error.message}") from None
