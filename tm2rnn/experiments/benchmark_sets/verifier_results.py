"""Reads a verifier's results, in VNN-COMP's two forms: a table, and a file for each instance."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.files import PathLike, read_lines, trying_to
from tm2rnn.core.names import cite, listing
from tm2rnn.experiments.benchmark_sets.formats import Claim
from tm2rnn.experiments.verifiers.files import MODEL

_ANSWERS = {"sat": True, "violated": True, "unsat": False, "holds": False}
# The competition's scripts make longer words of these, such as run_instance_timeout.
_RESULT = re.compile(
    r"(un)?sat|violated|holds|\w*(timeout|timed-out|unknown|error|no_result)\w*", re.I
)
_NAME = re.compile(r"instance_[0-9]{6}")
_VALUE = re.compile(r"\b(?:X_|x)([0-9]{1,9})[\s=]++(\(- [^\s()]++\)|[^\s()]++)")
_WORDS = "a result is sat, unsat, timeout, unknown or error"

Found = tuple[str, str, Claim]
"""Where it was written, the instance, and the claim."""


def begins_with_a_result(lines: Sequence[str]) -> bool:
    first = next((line.split()[0] for line in lines if line.strip()), "")
    return bool(_RESULT.fullmatch(first))


def results_in_folder(folder: PathLike, instances: Collection[str]) -> Iterator[Found]:
    with trying_to("read", folder):
        found = chain(Path(folder).glob("[!.]*"), Path(folder).glob("instance_*/[!.]*"))
        paths = sorted(filter(Path.is_file, found))
    for path in paths:
        yield result_in_file(path, read_lines(path, limits.CLAIMS_BYTES), instances)


def result_in_file(path: PathLike, lines: Sequence[str], instances: Collection[str]) -> Found:
    """`sat` may be followed by the point, as in ((X_0 1.0) (X_1 0.0) (Y_0 1.0))."""
    text = " ".join(lines).strip() or "unknown"  # A verifier that was killed has written nothing.
    if not begins_with_a_result([text]):
        raise InputError(f"{path} does not begin with a result", hint=_WORDS)
    try:
        values = {int(at): float(re.sub(r"[() ]", "", x)) for at, x in _VALUE.findall(text)}
        point = [values[at] for at in range(len(values))]
    except (ValueError, KeyError):
        raise InputError(f"{path} does not give a number for each of X_0, X_1 and so on") from None
    answer = _ANSWERS.get(text.split(None, 1)[0].lower())
    name = _instance([Path(path).name, Path(path).parent.name], instances, str(path))
    return str(path), name, Claim(answer, None, point if answer and point else None)


def results_in_table(
    path: PathLike, lines: Sequence[str], instances: Collection[str]
) -> Iterator[Found]:
    """A row has a path or a name, and a result, in any columns."""
    has_begun = False
    for number, row in _filled_rows(path, lines):
        if _is_passed_over(row, has_begun):
            continue
        has_begun = True
        where, results = f"line {number} of {path}", list(filter(_RESULT.fullmatch, row))
        if len(results) != 1:
            raise InputError(
                f"{where} has {'several results' if results else 'no result'}", hint=_WORDS
            )
        yield where, _instance(row, instances, where), Claim(_ANSWERS.get(results[0].lower()), None)
    if not has_begun:
        hint = f"a row names an instance, such as {cite(next(iter(instances), ''))}, and {_WORDS}"
        raise InputError(f"{path} has no result for any of these instances", hint=hint)


def _filled_rows(path: PathLike, lines: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with its first line's number. A quoted cell may span lines."""
    reader, number = csv.reader(lines), 1
    try:
        for cells in reader:
            row = [x.replace('"', "").strip() for cell in cells for x in re.split("[;\t]", cell)]
            if any(row):
                yield number, row
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {number} of {path} cannot be read: {error}") from None


def _is_passed_over(row: Sequence[str], has_begun: bool) -> bool:
    """Whether this is a title or header above the results, or is about another benchmark's model.

    The competition's scripts put every benchmark's results in one table.
    """
    if any(_NAME.search(cell) or cell.endswith(MODEL) for cell in row):
        return False
    if any(".onnx" in cell for cell in row):
        return True
    # Only an answer marks a row as a result, since a header may name a column `timeout`.
    return not has_begun and not any(cell.lower() in _ANSWERS for cell in row)


def _instance(texts: Iterable[str], instances: Collection[str], where: str) -> str:
    names = {name for text in texts for name in _NAME.findall(text)}
    if len(names) > 1 or not (names or len(instances) == 1):
        hint = f"a path or a name should hold one such as {cite(next(iter(instances), ''))}"
        raise InputError(f"{where} names {listing(sorted(names)) or 'no instance'}", hint=hint)
    return next(iter(names or instances))
