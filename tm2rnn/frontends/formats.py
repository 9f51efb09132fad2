"""The table of formats.

To add one, write a module with a function `read`, add a record here, and add its name to `Format`.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module

from tm2rnn.core.files import PathLike, ending_of, uncompressed_name
from tm2rnn.frontends import detection
from tm2rnn.frontends.options import (
    FINAL_STATE_FILES,
    MORPHETT_FILES,
    OBJECTIVE_FILES,
    PUSHDOWN_FILES,
    STARTLESS_FILES,
    TURING_FILES,
    Format,
)
from tm2rnn.frontends.text import SourceText
from tm2rnn.ir.spec import Spec

SPEC_SUFFIXES = (".tm", ".lang", ".rnn", ".ilp")
"""The suffixes of our own language. They do not imply a format, since other tools use `.tm` too."""


@dataclass(frozen=True)
class Frontend:
    name: Format
    suffixes: tuple[str, ...]
    detect: Callable[[str], object]
    """True for a text that begins as this format does."""
    read: Callable[[SourceText], Spec]
    scopes: Mapping[str, re.Pattern[str] | None] = field(default_factory=dict)
    """Which options apply, in the words of `ReadOptions.scopes`, and what the text must contain."""
    marker: re.Pattern[str] | None = None
    """What a file found in a folder must also contain, where `detect` admits unrelated files."""
    accepts_by_name: bool = False
    """The format marks no accepting states, but its users name them `accept` by convention."""
    reads_accept_option: bool = False
    """Its reader applies --accept, as it renames the states when it determinises them."""
    trusts_suffix: bool = False
    """Its files can begin just as those of another format do, so their suffix comes first."""

    def is_within(self, scope: str, text: str) -> bool:
        marker = self.scopes.get(scope)
        return scope in self.scopes and (marker is None or bool(marker.search(text)))


def _lazy(module: str) -> Callable[[SourceText], Spec]:
    """The module's `read`, imported when first called so that other formats do not wait for it."""
    return lambda source: import_module(f"tm2rnn.frontends.{module}").read(source)


def _of_jflap_type(kinds: str) -> re.Pattern[str]:
    return re.compile(rf"""<type>\s*({kinds})\s*</type>|\stype\s*=\s*["']({kinds})["']""")


_HAS_OBJECTIVE = {OBJECTIVE_FILES: None}
OUR_LANGUAGE = Frontend("tm2rnn", (), detection.is_ours, _lazy("language.reader"))
BBCHALLENGE = Frontend("bbchallenge", (), detection.is_bbchallenge, _lazy("automata.bbchallenge"))

# In the order in which they are tried.
FRONTENDS = [
    Frontend("cnf", (".cnf", ".dimacs", ".wcnf"), detection.is_dimacs, _lazy("programs.cnf")),
    Frontend("mps", (".mps",), detection.MPS.match, _lazy("programs.mps"), _HAS_OBJECTIVE),
    Frontend("opb", (".opb",), detection.OPB.match, _lazy("programs.opb"), _HAS_OBJECTIVE),
    Frontend("lp", (".lp",), detection.LP.match, _lazy("programs.lp"), _HAS_OBJECTIVE),
    Frontend(
        "jflap",
        (".jff", ".jflap"),
        detection.is_xml,
        _lazy("automata.jflap.reader"),
        {
            PUSHDOWN_FILES: _of_jflap_type("pda"),
            TURING_FILES: _of_jflap_type("turing|turingbb|block_tm"),
            FINAL_STATE_FILES: _of_jflap_type("pda|turing|turingbb|block_tm"),
        },
        marker=re.compile("<structure"),
    ),
    Frontend(
        "dot",
        (".dot", ".gv"),
        detection.DOT.match,
        _lazy("automata.dot"),
        {STARTLESS_FILES: None},
        marker=re.compile("doublecircle|peripheries"),
        reads_accept_option=True,
    ),
    Frontend(
        "yaml",
        (".yaml", ".yml"),
        detection.is_yaml_machine,
        _lazy("automata.turingmachine_io"),
        accepts_by_name=True,
    ),
    Frontend(
        "ugarte", (), detection.is_ugarte, _lazy("automata.ugarte"), marker=detection.UGARTE_INIT
    ),
    Frontend(
        "morphett",
        (),
        detection.is_morphett,
        _lazy("automata.morphett"),
        dict.fromkeys((MORPHETT_FILES, STARTLESS_FILES)),
        accepts_by_name=True,
    ),
    OUR_LANGUAGE,
    BBCHALLENGE,
    Frontend(
        "lark",
        (".lark",),
        detection.is_lark,
        _lazy("automata.grammars.lark_file"),
        trusts_suffix=True,
    ),
    Frontend(
        "openfst",
        (".att",),
        detection.is_openfst,
        _lazy("automata.openfst"),
        reads_accept_option=True,
        trusts_suffix=True,
    ),
]


def by_name(name: Format | None) -> Frontend | None:
    return next((each for each in FRONTENDS if each.name == name), None)


def by_content(text: str) -> Frontend | None:
    candidates = [OUR_LANGUAGE] if detection.has_our_header(text) else FRONTENDS
    return next((each for each in candidates if each.detect(text)), None)


def by_file(path: PathLike, text: str) -> Frontend | None:
    named = by_suffix(path)
    if named and named.trusts_suffix and not detection.has_our_header(text):
        return named
    return by_content(text) or named


def by_suffix(path: PathLike) -> Frontend | None:
    suffix = ending_of(uncompressed_name(path))
    return next((each for each in FRONTENDS if suffix in each.suffixes), None)
