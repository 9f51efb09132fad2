"""Opens a set, or the folder of one instance, for grading. Nothing outside that folder is read."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.exact import Rational, parse_number
from tm2rnn.core.files import PathLike, read_text, sha256_of, trying_to
from tm2rnn.core.names import cite
from tm2rnn.experiments.benchmark_sets import formats
from tm2rnn.experiments.benchmark_sets.formats import ANSWERS, MANIFEST, Description, Line, decode
from tm2rnn.experiments.reductions.folder import DESCRIPTION, NETWORK, PROGRAM
from tm2rnn.experiments.reductions.instance import Question
from tm2rnn.frontends.api import load
from tm2rnn.specs.program import Program


@dataclass(frozen=True)
class SavedInstance:
    """An instance on disk, whose files are read only if a claim needs them."""

    question: Question
    truth: bool | None
    _root: Path
    _folder: Path
    best: str | None
    """A string of the greatest weight that is known."""
    level: int | None = None
    variables: int | None = None
    _digests: Mapping[str, str] = field(default_factory=dict)
    """By file. There are none if the answer is stored with the instance itself."""

    def own_file(self, name: str) -> Path:
        """Refuses a file that is not the one for which the answer was stored."""
        path = _file_within(self._root, self._folder / name)
        with trying_to("read", path):
            if name in self._digests and sha256_of(path) != self._digests[name]:
                what = "network" if name == NETWORK else "file"
                raise InputError(
                    f"the answer in {self._root / ANSWERS} is for another {what} than {path}",
                    hint=f"use this set's own {ANSWERS}; or, if the instance was changed, "
                    "run the same 'generate' again. Converting its line ends changes a file",
                )
        return path

    def program(self) -> Program | None:
        """None if the instance has none, or has been handed on without it."""
        if not os.path.lexists(self._folder / PROGRAM):
            return None
        spec = load(self.own_file(PROGRAM), format="tm2rnn")
        return spec if isinstance(spec, Program) else None

    @cached_property
    def description(self) -> Description:
        return _description(self._root, self._folder)

    def threshold(self) -> Rational:
        text = self.description.threshold
        with suppress(ValueError):
            if (threshold := parse_number(text or "")) > 0:
                return threshold
        raise InputError(f"{self._folder / DESCRIPTION} has no positive number as its threshold")


def read_instances(folder: PathLike) -> dict[str, SavedInstance]:
    """By name, in the manifest's order."""
    root = Path(folder)
    if not os.path.isdir(folder):
        raise InputError(f"{cite(os.fspath(folder))} is not a folder")
    if not os.path.lexists(root / MANIFEST):
        if not os.path.lexists(root / DESCRIPTION):
            raise InputError(
                f"{root} has neither {MANIFEST} nor {DESCRIPTION}",
                hint="give a folder that 'generate' or 'reduce' wrote",
            )
        name, alone = Path(os.path.abspath(root)).name, _description(root, root)
        return {name: SavedInstance(alone.question, alone.answer, root, root, alone.witness)}
    manifest = _by_instance(formats.ManifestLine, root, MANIFEST)
    if not os.path.lexists(root / ANSWERS):
        raise InputError(
            f"{root} has no {ANSWERS}, so its answers are not known",
            hint="grade against the copy of the set that has that file",
        )
    answers = _by_instance(formats.AnswerLine, root, ANSWERS)
    instances = {}
    for name, listed in manifest.items():
        if (line := answers.get(name)) is None:
            raise InputError(f"{root / ANSWERS} has no line for {cite(name)}")
        best = line.nearest if line.witness is None else line.witness
        known = best, listed.level, listed.variables, line.digests
        instances[name] = SavedInstance(listed.question, line.answer, root, root / name, *known)
    return instances


def _by_instance(kind: type[Line], root: Path, name: str) -> dict[str, Line]:
    path, records = _file_within(root, root / name), dict[str, Line]()
    with trying_to("read", path), open(path, "rb") as file:
        for number, line in enumerate(file, start=1):
            if line.strip():
                record = decode(kind, line, where := f"line {number} of {path}")
                if records.setdefault(record.instance, record) is not record:
                    raise InputError(f"{where} repeats {cite(record.instance)}")
    return records


def _description(root: Path, folder: Path) -> Description:
    path = _file_within(root, folder / DESCRIPTION)
    return decode(Description, read_text(path, limit=limits.NETWORK_BYTES), str(path))


def _file_within(root: Path, path: Path) -> Path:
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root)):
        raise InputError(f"{path} is a link that leads out of {root}")
    if not os.path.isfile(path):
        raise InputError(f"{path} is missing, or is not a regular file")
    return path
