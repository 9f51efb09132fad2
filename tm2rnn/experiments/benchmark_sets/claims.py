"""Reads the file that is to be graded: what someone claims of each instance."""

import os
from collections.abc import Collection, Iterable, Iterator

import msgspec
from msgspec import UNSET, UnsetType

from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.files import PathLike, ending_of, read_lines, uncompressed_name
from tm2rnn.core.names import cite, listing
from tm2rnn.experiments.benchmark_sets.formats import Claim
from tm2rnn.experiments.benchmark_sets.verifier_results import (
    Found,
    begins_with_a_result,
    result_in_file,
    results_in_folder,
    results_in_table,
)

_EXAMPLE = 'each line is one object, such as {"instance": NAME, "answer": true, "string": "0110"}'


class _Line(msgspec.Struct):
    instance: str
    answer: bool | UnsetType | None = UNSET
    string: str | UnsetType | None = UNSET


def read_claims(path: PathLike, instances: Collection[str]) -> dict[str, Claim]:
    claims: dict[str, Claim] = {}
    places: dict[str, str] = {}
    for where, name, claim in _found_in(path, instances):
        if name not in instances:
            raise InputError(
                f"{where} names {cite(name)}, and there is no such instance",
                hint=f"an instance has its folder's name: {listing(instances)}",
            )
        if places.setdefault(name, where) != where:
            first = places[name].removesuffix(f" of {path}")
            raise InputError(f"{where} names {cite(name)}, as {first} does", hint="keep one")
        claims[name] = claim
    return claims


def _found_in(path: PathLike, instances: Collection[str]) -> Iterable[Found]:
    if os.path.isdir(path):
        return results_in_folder(path, instances)
    lines = read_lines(path, limits.CLAIMS_BYTES)
    if ending_of(uncompressed_name(path)) in (".csv", ".tsv"):
        return results_in_table(path, lines, instances)
    if begins_with_a_result(lines):
        return [result_in_file(path, lines, instances)]
    return _json_lines(path, lines)


def _json_lines(path: PathLike, lines: Iterable[str]) -> Iterator[Found]:
    decoder = msgspec.json.Decoder(_Line)
    for number, text in enumerate(lines, start=1):
        if not text.strip():
            continue
        where = f"line {number} of {path}"
        try:
            name, answer, string = msgspec.structs.astuple(decoder.decode(text))
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            reason = str(error).replace("`$.", "`")
            raise InputError(f"{where} cannot be read: {reason}", hint=_EXAMPLE) from None
        if answer is UNSET and string is UNSET:
            raise InputError(f"{where} has neither 'answer' nor 'string'", hint=_EXAMPLE)
        yield (
            where,
            name,
            Claim(None if answer is UNSET else answer, None if string is UNSET else string),
        )
