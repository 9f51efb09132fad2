"""An instance's folder: which files it has, and how to tell them from a user's own."""

import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec

from tm2rnn.core import limits
from tm2rnn.core.files import PathLike
from tm2rnn.core.outputs import OutputFolder, OutputKind, is_json_of
from tm2rnn.core.versioned_files import stored_json
from tm2rnn.experiments.reductions.instance import Instance
from tm2rnn.experiments.verifiers.files import (
    IS_OURS,
    LISTING,
    MODEL,
    PROPERTY,
    property_text,
)
from tm2rnn.experiments.verifiers.machines import bits_per_symbol
from tm2rnn.frontends.api import parse
from tm2rnn.ir.circuit.model import Circuit
from tm2rnn.ir.network.writing import NETWORK_FILE, format_network
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.program import Program

FORMAT, VERSION = "tm2rnn-instance", 1
DESCRIPTION, NETWORK, OTHER = "instance.json", "network.json", "other.json"
PROGRAM = "source.ilp"
_SOURCES: Mapping[type, str] = {Program: PROGRAM, Machine: "source.tm", Circuit: "source.rnn"}
_SECONDS_TO_COPY = 2
"""Copying a folder may leave its files with slightly different times."""
_EXPORTS = ("network.safetensors", "network.onnx", "network.npz", "other.safetensors", "other.onnx")
ALL_FILES = (DESCRIPTION, NETWORK, OTHER, *_SOURCES.values(), *_EXPORTS, MODEL, PROPERTY)


class _Named(msgspec.Struct):
    name: str


class _Export(msgspec.Struct):
    file: str


class _Description(msgspec.Struct):
    """The keys of instance.json that tell which other files the instance has."""

    question: str
    export: _Export | None = None


def describe(instance: Instance) -> dict[str, Any]:
    """The contents of instance.json."""
    keys = [
        key.name
        for key in fields(instance)
        if key.name not in ("network", "other", "source", "graph")
    ]
    return {"format": FORMAT, "version": VERSION} | {key: getattr(instance, key) for key in keys}


def json_file(data: Mapping[str, Any]) -> str:
    """JSON with one key per line. It is ASCII, so it is also safe to print."""
    lines = (f' "{key}": {json.dumps(value)}' for key, value in data.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def instance_files(instance: Instance) -> dict[str, bytes]:
    networks = {NETWORK: instance.network, OTHER: instance.other}
    return {
        **_verifier_files(instance),
        **{name: format_network(each).encode() for name, each in networks.items() if each},
        _SOURCES[type(instance.source)]: str(instance.source).encode(),
        DESCRIPTION: json_file(describe(instance)).encode(),
    }


def _verifier_files(instance: Instance) -> dict[str, bytes]:
    if instance.graph is None:
        return {}
    inputs = len(instance.variables or ()) or (instance.length or 0) * bits_per_symbol(
        instance.symbols or ()
    )
    return {MODEL: instance.graph, PROPERTY: property_text(inputs).encode()}


def instance_output(folder: PathLike, force: bool) -> OutputFolder:
    return OutputFolder(
        folder, (*ALL_FILES, LISTING), OutputKind("part of an instance", _is_ours), force
    )


def _is_ours(path: Path) -> bool:
    """Whether the folder's instance.json calls for this file, and the file looks like ours."""
    if path.name == DESCRIPTION:
        return is_json_of(FORMAT)(path)
    if not (description := stored_json(path.with_name(DESCRIPTION), _Description)):
        return False
    if path.name in IS_OURS:
        return bool(IS_OURS[path.name](path))
    has_other = description.question == "equivalence"
    if path.name == NETWORK or (path.name == OTHER and has_other):
        return bool(NETWORK_FILE.recognises(path))
    if path.name in _SOURCES.values():
        return _is_our_source(path)
    exported = Path(description.export.file).suffix if description.export else None
    return path.suffix == exported and (path.stem != "other" or has_other)


def _is_our_source(path: Path) -> bool:
    """Our source is no newer than instance.json, and is exactly the `str` of the network's spec."""
    status, network = path.stat(), stored_json(path.with_name(NETWORK), _Named)
    is_newer = status.st_mtime > path.with_name(DESCRIPTION).stat().st_mtime + _SECONDS_TO_COPY
    if is_newer or network is None or status.st_size > limits.SPEC_BYTES:
        return False
    data = path.read_bytes()
    spec = parse(data.decode(errors="replace"), format="tm2rnn")
    is_called_for = spec.name == network.name and _SOURCES.get(type(spec)) == path.name
    return is_called_for and str(spec).encode() == data
