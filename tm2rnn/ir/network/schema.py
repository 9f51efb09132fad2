"""The shape of a network file. docs/network-file.md says what it means."""

from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

from tm2rnn.core import limits
from tm2rnn.core.floats import FloatName
from tm2rnn.core.stores import StoreKind
from tm2rnn.ir.layout.encodings.base import Part, Plane

FORMAT = "tm2rnn-network"
VERSION = 2
"""Version 2 added bounded networks. Any other network is still written as version 1."""

Natural: TypeAlias = Annotated[int, Meta(ge=0)]
Size: TypeAlias = Annotated[int, Meta(ge=0, le=limits.NEURONS)]
Positive: TypeAlias = Annotated[int, Meta(ge=1, le=limits.UNBOUNDED)]
Symbol: TypeAlias = Annotated[str, Meta(min_length=1)]
Character: TypeAlias = Annotated[str, Meta(min_length=1, max_length=1)]
Exact: TypeAlias = str | int
"""Written as a string. A bare integer, as a hand edit may leave, is exact too."""
SparseVector: TypeAlias = list[tuple[Natural, Exact]]
SparseMatrix: TypeAlias = list[tuple[Natural, Natural, Exact]]


class Header(Struct):
    format: str
    version: int


class FormData(Struct):
    weights: SparseVector
    bias: Exact


class ShapeData(Struct):
    window: Size
    bit_tracks: Size
    bit_rows: Annotated[int, Meta(ge=1, le=64)]
    filled_tracks: Annotated[int, Meta(ge=1, le=limits.NEURONS)]
    filled_rows: Positive


class StoreData(Struct, omit_defaults=True):
    name: str
    kind: StoreKind
    symbols: list[Symbol]
    digits: list[Natural]
    base: Annotated[int, Meta(ge=1, le=2**16)]
    numbers: dict[Part, FormData]
    shapes: dict[Part, ShapeData] | None = None


class TrackData(Struct):
    part: Part
    plane: Plane
    first: Natural
    stride: Positive
    rows: Positive


class TestData(Struct):
    part: Part
    skip: Natural
    width: Annotated[int, Meta(ge=1, le=limits.ACTIONS_OF_A_RULE)]
    ranges: list[tuple[Natural, Natural | None]]


class InputData(Struct):
    store: str | None
    symbols: list[str]
    head: Natural
    count: Exact
    seeds: list[tuple[Natural, Part | TrackData | list[TestData]]]


class BoundsData(Struct):
    cells: Positive
    count: Positive
    dtype: FloatName
    robust: bool


class LayoutData(Struct, omit_defaults=True):
    stores: list[StoreData]
    states: dict[str, FormData]
    rules: dict[str, FormData]
    input: InputData
    undefined_in: list[str]
    realtime: bool
    stream: bool = False
    bounds: BoundsData | None = None
    output: str | None = None
    digest: str | None = None


class NotationData(Struct):
    space: Character | None = None
    head_mark: Character | None = None
    head_fixed: bool = False


class NetworkData(Header):
    alphabet: list[Symbol]
    neurons: Annotated[list[str], Meta(max_length=limits.NEURONS)]
    h0: SparseVector
    b: SparseVector
    e: SparseVector
    W: SparseMatrix
    U: SparseMatrix
    E: SparseMatrix
    probes: dict[str, FormData]
    layout: LayoutData | None = None
    name: str | None = None
    units: Natural | None = None
    weighted: bool | None = None
    ruled_out: Exact | None = None
    notation: NotationData | None = None
