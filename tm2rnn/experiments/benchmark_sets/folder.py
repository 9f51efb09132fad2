"""A set's folder, which grows an instance at a time and may be stopped at any moment.

An instance is added in three steps: its line of answers.jsonl, its whole folder in one rename, and
its line of manifest.jsonl. So at most one instance has an answer but is not yet listed. An answer
holds a digest of each file, from which a resumed run finds the instances that have been damaged.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path

import msgspec

from tm2rnn.core import limits
from tm2rnn.core.drafts import replacing_file, try_lock
from tm2rnn.core.errors import InputError
from tm2rnn.core.files import PathLike, sha256_of, trying_to
from tm2rnn.core.names import cite, counted
from tm2rnn.core.outputs import OutputFile, OutputFolder, OutputKind, resolve_folder
from tm2rnn.core.versioned_files import describe_change
from tm2rnn.experiments.benchmark_sets.building import BuiltInstance
from tm2rnn.experiments.benchmark_sets.formats import (
    ANSWERS,
    MANIFEST,
    AnswerLine,
    Line,
    ManifestLine,
    Settings,
    could_begin,
    decode,
    instance_name,
)
from tm2rnn.experiments.reductions.folder import ALL_FILES, DESCRIPTION
from tm2rnn.experiments.verifiers.files import LISTING, listing_text
from tm2rnn.targets.registry import target_for

_ANOTHER_FOLDER = "choose a new or empty folder, or give --force to write there all the same"
# Messages end up in logs, so they quote no seed that is too long to guess.
_SECRET_SEED = 2**32
_INSTANCE_NAME = re.compile("instance_([0-9]{6})")
# Recognises any file, since every line is checked before the file is written to.
_ANY_FILE = OutputKind("part of a set", lambda path: True)


def _listing(instances: int) -> bytes:
    return listing_text(f"{instance_name(index)}/" for index in range(instances)).encode()


def _is_listing(path: Path) -> bool:
    """Whether it is ours, and unedited. Each line has the same length."""
    lines = min(path.stat().st_size // len(_listing(1)) + 1, limits.SET_INSTANCES)
    return path.is_file() and _listing(lines).startswith(path.read_bytes())


_LISTING = OutputKind("as 'generate' wrote it", _is_listing)


@contextmanager
def open_set(
    output: PathLike, settings: Settings, size: int, force: bool, *, keeps_seed: bool
) -> Iterator["SetFolder"]:
    """Starts or resumes a set. A refused folder is left as it was, or with `force` started afresh.

    With `keeps_seed`, the seed in `settings` is used only if the set has no answer yet.
    """
    path = resolve_folder(output)
    # Messages keep the user's spelling, unless it leads through a folder that does not exist.
    path = path if os.pardir in Path(output).parts and not os.path.exists(output) else Path(output)
    with ExitStack() as closing:
        with trying_to("write", path):
            _require_empty_or_a_set(path, force)
            path.mkdir(parents=True, exist_ok=True)
            OutputFile(path / MANIFEST, _ANY_FILE, force)  # Refuses a read-only file.
            answers = OutputFile(path / ANSWERS, _ANY_FILE, force)
            if not try_lock(closing.enter_context(answers.open_to_append())):
                raise InputError(f"another 'generate' is writing to {path}")
            try:
                folder = SetFolder(path, settings, size, force, keeps_seed)
            except InputError:
                if not force:
                    raise
                _remove_set(path)
                folder = SetFolder(path, settings, size, force, keeps_seed)
        closing.callback(folder.update_lines)
        if settings.vnnlib:
            listing = OutputFile(path / LISTING, _LISTING, force)
            closing.callback(lambda: listing.write(folder.listing()))
        yield folder


def _require_empty_or_a_set(path: Path, force: bool) -> None:
    for file in (path / ANSWERS, path / MANIFEST):
        if file.is_symlink() or (file.exists() and not file.is_file()):
            raise InputError(f"{file} is not a regular file", hint="move it")
    if force or not path.exists() or (path / ANSWERS).exists():
        return
    if (path / MANIFEST).exists():
        raise InputError(
            f"{path} has no {ANSWERS}, so its settings are not known",
            hint=f"put that file back to resume the set; or {_ANOTHER_FOLDER}",
        )
    _require_only_set_files(path, begun=0)


def _require_only_set_files(path: Path, begun: int) -> None:
    """Hidden files are ignored, since file browsers and version control leave them about."""
    with os.scandir(path) as entries:
        for entry in entries:
            if (
                entry.name in (ANSWERS, MANIFEST)
                or entry.name.startswith(".")
                or (entry.name == LISTING and begun)
            ):
                continue
            match = _INSTANCE_NAME.fullmatch(entry.name)
            if not (match and int(match[1]) < begun and entry.is_dir(follow_symlinks=False)):
                raise InputError(
                    f"{path} holds {cite(entry.name)}, which is not part of a set",
                    hint=f"move it; or {_ANOTHER_FOLDER}",
                )


def _remove_set(path: Path) -> None:
    """Removes only the names that a set uses. Anything else in the folder stays."""
    for folder in path.iterdir():
        if _INSTANCE_NAME.fullmatch(folder.name) and folder.is_dir() and not folder.is_symlink():
            OutputFolder(folder, ALL_FILES, _ANY_FILE, force=True, clears_parent=False).write({})
            with suppress(OSError):
                folder.rmdir()
    if (path / LISTING).is_file() and _is_listing(path / LISTING):
        (path / LISTING).unlink()
    for name in (MANIFEST, ANSWERS):
        _truncate(path / name, 0, force=True)


def _truncate(path: Path, size: int, force: bool) -> None:
    with OutputFile(path, _ANY_FILE, force).open_to_append() as file:
        if file.tell() > size:
            file.truncate(size)


class SetFolder:
    def __init__(
        self, path: Path, settings: Settings, size: int, force: bool, keeps_seed: bool
    ) -> None:
        self._path, self._size, self._force, self.settings = path, size, force, settings
        self._suspect: dict[int, Mapping[str, str]] = {}
        """The digests of each instance that has an answer, but may not be whole."""
        self._new_lines: dict[int, Mapping[str, bytes]] = {}
        """For each instance whose stored lines are out of date, its new line in each file."""
        # An instance is begun once it has an answer, and listed once it is in the manifest.
        self._listed = manifest_end = answers_end = begun = 0
        for _, end in self._records(ManifestLine, MANIFEST):
            self._listed, manifest_end = self._listed + 1, end
        for index, (answer, end) in enumerate(self._records(AnswerLine, ANSWERS)):
            if keeps_seed and index == 0:
                self.settings = msgspec.structs.replace(settings, seed=answer.settings.seed)
            self._require_same(answer.settings, self.settings)
            begun, answers_end = index + 1, end
            is_whole = answer.files_sha256 and self._has_files(index, answer.digests)
            if index >= self._listed or not is_whole:
                self._suspect[index] = answer.digests
        if begun - self._listed not in (0, 1):
            shorter, lines = (ANSWERS, begun) if begun < self._listed else (MANIFEST, self._listed)
            raise InputError(
                f"{path / shorter} has no line for {instance_name(lines)}", hint=_ANOTHER_FOLDER
            )
        if not force:
            _require_only_set_files(path, begun)
        if self._listed > size:
            raise InputError(
                f"{path} already holds {counted(self._listed, 'instance')}",
                hint=f"ask for at least as many; or {_ANOTHER_FOLDER}",
            )

        _truncate(path / ANSWERS, answers_end, force)
        _truncate(path / MANIFEST, manifest_end, force)
        self.complete = self.resumed = begun - len(self._suspect)

    def missing(self) -> Iterator[int]:
        suspect = [index for index in self._suspect if index < self._listed]
        return chain(suspect, range(self._listed, self._size))

    def add(self, built: BuiltInstance) -> None:
        if (digests := self._suspect.pop(built.position, None)) is None:
            self._append(ANSWERS, built.answer.encode())
            digests = built.answer.digests
        is_listed = built.position < self._listed
        if is_listed and self._is_whole(built, digests):
            self.resumed += 1
        else:
            self._write_instance(built, digests)
        if not is_listed:
            self._append(MANIFEST, built.manifest_line.encode())
            self._listed += 1
        self.complete += 1

    def _has_files(self, index: int, digests: Mapping[str, str]) -> bool:
        folder = self._path / instance_name(index)
        return all(_has_digest(folder / name, digest) for name, digest in digests.items())

    def _is_whole(self, built: BuiltInstance, digests: Mapping[str, str]) -> bool:
        """A file with no stored digest is compared with the one that has just been built."""
        folder = self._path / built.manifest_line.instance
        with trying_to("read", folder):
            return self._has_files(built.position, digests) and all(
                (folder / name).is_file() and not _is_cut_short(folder / name, data)
                for name, data in built.files.items()
                if name not in digests
            )

    def _write_instance(self, built: BuiltInstance, digests: Mapping[str, str]) -> None:
        def is_ours(path: Path) -> bool:
            fresh, fresh_digest = built.files[path.name], built.answer.digests[path.name]
            known = (digests.get(path.name), fresh_digest)
            if sha256_of(path) in known or _is_cut_short(path, fresh):
                return True
            return path.name not in digests and _is_an_earlier_form(path, fresh)

        kind = OutputKind("as 'generate' wrote it", is_ours)
        names = [name for name in ALL_FILES if name in built.files]
        folder = self._path / built.manifest_line.instance
        OutputFolder(folder, names, kind, self._force, clears_parent=False).write(built.files)
        if not digests.items() <= built.answer.digests.items():
            # Another release wrote the lines, and compiled the same instance to other weights.
            lines = {ANSWERS: built.answer.encode(), MANIFEST: built.manifest_line.encode()}
            self._new_lines[built.position] = lines

    def update_lines(self) -> None:
        """Rewrites the answers last. If stopped before that, a resumed run builds these again."""
        for name in (MANIFEST, ANSWERS) if self._new_lines else ():
            path = self._path / name
            with trying_to("write", path), replacing_file(path) as new, open(path, "rb") as old:
                for index, line in enumerate(old):
                    new.write(self._new_lines.get(index, {}).get(name, line))

    def listing(self) -> bytes:
        return _listing(self._listed)

    def kept_by_floats(self) -> int:
        return sum(bool(each.keeps_answer) for each, _ in self._records(ManifestLine, MANIFEST))

    def _append(self, name: str, line: bytes) -> None:
        with trying_to("write", self._path / name), open(self._path / name, "ab") as file:
            file.write(line)
            file.flush()
            os.fsync(file.fileno())

    def _records(self, kind: type[Line], name: str) -> Iterator[tuple[Line, int]]:
        """Each whole line, with the offset at which it ends."""
        path, end = self._path / name, 0
        with suppress(FileNotFoundError), open(path, "rb") as file:
            for index, line in enumerate(file):
                if not line.endswith(b"\n") and could_begin(kind, line):
                    return
                record = decode(kind, line, where := f"line {index + 1} of {path}")
                if record.instance != instance_name(index) or not line.endswith(b"\n"):
                    raise InputError(f"{where} is not as 'generate' wrote it", hint=_ANOTHER_FOLDER)
                yield record, (end := end + len(line))

    def _require_same(self, stored: Settings, settings: Settings) -> None:
        if stored == settings:
            return
        then, now = map(msgspec.structs.asdict, (stored, settings))
        keys = ["family"] if stored.family != settings.family else now
        changes = {
            key: describe_change(key, then[key], now[key]) for key in keys if then[key] != now[key]
        }
        if "seed" in changes and stored.seed >= _SECRET_SEED:
            changes["seed"] = "its seed is another"
        remedy = "leave --seed out" if list(changes) == ["seed"] else "use those settings"
        raise InputError(
            f"{self._path} holds a set with other settings: {'; '.join(changes.values())}",
            hint=f"{remedy} to resume it; or {_ANOTHER_FOLDER}",
        )


def _has_digest(path: Path, digest: str) -> bool:
    with suppress(OSError):
        return path.is_file() and sha256_of(path) == digest
    return False


def _is_cut_short(path: Path, whole: bytes) -> bool:
    """After a crash, some file systems keep a file's length and fill its end with zeros."""
    if path.stat().st_size > len(whole):
        return False
    data = path.read_bytes()
    return data != whole and whole.startswith(data.rstrip(b"\0"))


def _is_an_earlier_form(path: Path, fresh: bytes) -> bool:
    """The first release stored no digest of these files, and wrote fewer keys or other weights."""
    if path.name != DESCRIPTION:
        return path.suffix in (".safetensors", ".onnx") and target_for(path).recognises(path)
    *whole, last = path.read_bytes().rstrip(b"\0").split(b"\n")
    lines = fresh.split(b"\n")
    is_known = (line in lines or line.startswith(b' "export": ') for line in whole)
    return all(is_known) and any(line.startswith(last) for line in lines)
