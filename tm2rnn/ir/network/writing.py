"""A network to its file: one key a line, and one line for each entry of a matrix."""

from collections.abc import Iterable, Sequence
from hashlib import sha256

import msgspec

from tm2rnn.core.affine import Affine, Vector
from tm2rnn.core.errors import InputError
from tm2rnn.core.files import BINARY_ENDINGS, DECOMPRESSORS, PathLike
from tm2rnn.core.inputs import PLAIN, Notation
from tm2rnn.core.outputs import OutputFile, OutputKind, is_json_of, refuse_endings
from tm2rnn.core.signature import InputMode
from tm2rnn.ir.layout.encodings.base import Part, Seed, Track
from tm2rnn.ir.layout.encodings.positional import Positional
from tm2rnn.ir.layout.encodings.tracked import Tracked
from tm2rnn.ir.layout.model import StoreLayout
from tm2rnn.ir.network import schema
from tm2rnn.ir.network.model import Network

NETWORK_FILE = OutputKind("a network file", is_json_of(schema.FORMAT))


def save(network: Network, path: PathLike, *, force: bool = False) -> None:
    """Write the network as JSON, whole or not at all.

    It replaces only an earlier network file, unless `force` is set.
    """
    if not isinstance(network, Network):
        raise InputError(
            f"can only save a Network, not {type(network).__name__}", hint="compile it"
        )
    hint = "end the name in .json; 'export' writes safetensors, ONNX and npz"
    refuse_endings(path, {*BINARY_ENDINGS, *DECOMPRESSORS}, "a network is saved as JSON", hint)
    OutputFile(path, NETWORK_FILE, force).write(format_network(network).encode())


def network_sha256(network: Network) -> str:
    return sha256(format_network(network).encode()).hexdigest()


def format_network(network: Network) -> str:
    drives, logits = network.weights.drives, network.readouts.logits
    by_token = enumerate(network.weights.tokens)
    fields = {
        "format": _json(schema.FORMAT),
        "version": _json(schema.VERSION if network.bounds else 1),
        "name": _json(network.name),
        "alphabet": _json(network.alphabet),
        "neurons": _json(network.neuron_names),
        "units": _json(network.units),
        "weighted": _json(network.readouts.predicts),
        "h0": _json(_vector(network.initial)),
        "b": _json(_constants(drives)),
        "e": _json(_constants(logits)),
        "W": _matrix(_entries(drives)),
        "U": _matrix(sorted((to, at, x) for at, column in by_token for to, x in _vector(column))),
        "E": _matrix(_entries(logits)),
        "probes": _json({name: form_data(form) for name, form in network.readouts.probes.items()}),
        "layout": _json(layout_data(network)),
    }
    if network.readouts.ruled_out is not None:
        fields["ruled_out"] = _json(str(network.readouts.ruled_out))
    if network.notation != PLAIN:
        fields["notation"] = _json(notation_data(network.notation))
    return "{\n" + ",\n".join(f' "{key}": {text}' for key, text in fields.items()) + "\n}\n"


def _json(data: object) -> str:
    return msgspec.json.format(msgspec.json.encode(data), indent=0).decode()


def _matrix(entries: Iterable[tuple[int, int, schema.Exact]]) -> str:
    lines = ",\n".join(f'  [{row}, {column}, "{weight}"]' for row, column, weight in entries)
    return f"[\n{lines}\n ]" if lines else "[]"


def _entries(rows: Sequence[Affine[int]]) -> Iterable[tuple[int, int, schema.Exact]]:
    return ((at, column, x) for at, row in enumerate(rows) for column, x in _vector(row.terms))


def _constants(rows: Sequence[Affine[int]]) -> schema.SparseVector:
    return [(at, str(row.constant)) for at, row in enumerate(rows) if row.constant]


def _vector(vector: Vector[int]) -> schema.SparseVector:
    return [(index, str(vector[index])) for index in sorted(vector)]


def form_data(form: Affine[int]) -> schema.FormData:
    return schema.FormData(_vector(form.terms), str(form.constant))


def notation_data(notation: Notation) -> schema.NotationData:
    space, mark = (each and str(each) for each in (notation.space, notation.head_mark))
    return schema.NotationData(space, mark, notation.is_head_fixed)


def _store_data(store: StoreLayout[int]) -> schema.StoreData:
    digits, base, shapes = [], 1, None
    match store.encoding:
        case Positional(digit_of, base):
            digits = list(digit_of.values())
        case Tracked(_, digit_of, by_half) as tracked:
            digits, base = list(digit_of.values()), 2**tracked.bit_planes
            shapes = {half: schema.ShapeData(*shape) for half, shape in by_half.items()}
    numbers = {part: form_data(form) for part, form in store.numbers.items()}
    symbols = list(store.symbols)
    return schema.StoreData(store.name, store.kind, symbols, digits, base, numbers, shapes)


def layout_data(network: Network) -> schema.LayoutData | None:
    if (layout := network.layout) is None:
        return None

    def seed_data(seed: Seed) -> Part | schema.TrackData | list[schema.TestData]:
        if isinstance(seed, str):
            return seed
        if isinstance(seed, Track):
            return schema.TrackData(**vars(seed))
        return [
            schema.TestData(each.part, each.skip, each.width, list(each.ranges)) for each in seed
        ]

    return schema.LayoutData(
        stores=list(map(_store_data, layout.stores)),
        states={name: form_data(form) for name, form in layout.states.items()},
        rules={name: form_data(form) for name, form in layout.rules.items()},
        input=schema.InputData(
            layout.input_name,
            list(map(str, layout.input.symbols)),
            layout.input.head,
            str(layout.input.count),
            [(neuron, seed_data(layout.seeds[neuron])) for neuron in sorted(layout.seeds)],
        ),
        undefined_in=list(layout.undefined_in),
        realtime=layout.mode is InputMode.REALTIME,
        stream=layout.mode is InputMode.STREAMED,
        bounds=schema.BoundsData(**vars(layout.bounds)) if layout.bounds else None,
        output=layout.output_name and str(layout.output_name),
        digest=layout.digest,
    )
