"""Flattens JFLAP's building blocks, which are states that contain whole machines.

A state of the result is a path: nested blocks, and a state in the innermost. Entering and leaving
a block cost no step. So a block stands for its initial state, and a state inside a block takes the
block's transitions on the symbols for which it has none of its own.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple, TypeAlias

from tm2rnn.core import limits
from tm2rnn.core.errors import SpecError, located
from tm2rnn.core.names import cite, unused_name
from tm2rnn.frontends.automata.common import check_rule_count
from tm2rnn.frontends.automata.jflap.graph import STATE_TAGS, Graph, State, read_graph
from tm2rnn.frontends.automata.jflap.xml_nodes import Element
from tm2rnn.frontends.automata.symbol_sets import Pattern, without
from tm2rnn.frontends.automata.turing_table import Transition

_Path: TypeAlias = tuple[State, ...]
"""Outermost first."""

_NEST_FEWER = "each use of a block is a copy of it, so nest fewer"
_PLAIN_STATE = re.compile(r"(Machine[0-9]+)?")


class Branch(NamedTuple):
    """A transition of the file, with its label read."""

    transition: Transition
    target: State
    variable: str | None
    """The variable that it sets to the symbol read, if any."""


class FlatMachine(NamedTuple):
    start: str
    states: Sequence[str]
    final: Sequence[str]
    branches: Sequence[Branch]


def flatten(
    root: Element, automaton: Element, read: Callable[[State], list[Branch]]
) -> FlatMachine:
    blocks = _Blocks(root, read)
    top = blocks.graph(automaton)
    paths: list[_Path] = [(state,) for state in top.states]
    seen = set(paths)
    found: list[tuple[_Path, Pattern, Branch, _Path]] = []
    for path in paths:
        if len(path) == 1 and path[0].is_final:
            continue  # It accepts at once, whatever leaves it.
        for pattern, branch, target in blocks.leaving(path):
            check_rule_count(len(found), branch.transition.span)
            found.append((path, pattern, branch, target))
            if target not in seen:
                seen.add(target)
                paths.append(target)
        if len(paths) - len(top.states) > limits.DERIVED_STATES:
            limit = f"the limit of {limits.DERIVED_STATES:,} states"
            message = f"its building blocks unfold past {limit}"
            raise SpecError(message, path[0].name.span, _NEST_FEWER)
    names = _names(paths)
    branches = []
    for path, reads, branch, target in found:
        flat = replace(branch.transition, state=names[path], reads=reads, target=names[target])
        branches.append(branch._replace(transition=flat))
    return FlatMachine(top.initial.name, list(names.values()), top.final, branches)


def _names(paths: Sequence[_Path]) -> dict[_Path, str]:
    """A state inside a block keeps its own name, unless another has it too."""
    uses = Counter(path[-1].name for path in paths)
    names: dict[_Path, str] = {}
    taken: set[str] = set()
    for path in paths:
        own = path[-1].name
        name = unused_name(".".join(each.name for each in path) if uses[own] > 1 else own, taken)
        names[path] = located(name, path[-1].element.span)
        taken.add(name)
    return names


class _Blocks:
    def __init__(self, root: Element, read: Callable[[State], list[Branch]]) -> None:
        self.graph = cache(read_graph)
        self._branches_of = cache(read)
        self._has_states = cache(lambda element: bool(element.all(*STATE_TAGS)))
        self._tagged: dict[str, Element] = {}
        for element in root.descendants():
            self._tagged.setdefault(element.tag, element)
        self._work = 0

    def leaving(self, path: _Path) -> Iterator[tuple[Pattern, Branch, _Path]]:
        """Patterns, each with its branch and target. Inner states take precedence."""
        while inside := self._inside(path):
            path = (*path, inside.initial)
        taken: list[Pattern] = []
        for depth in reversed(range(len(path))):
            branches = self._branches_of(path[depth])
            for branch in branches:
                target = (*path[:depth], branch.target)
                for piece in self._unshadowed(branch.transition, taken):
                    yield piece, branch, target
            taken += [branch.transition.reads for branch in branches]

    def _unshadowed(self, transition: Transition, taken: Sequence[Pattern]) -> list[Pattern]:
        pieces = [transition.reads]
        for hole in taken:
            self._work += len(pieces)
            if self._work > limits.DERIVING_WORK:
                limit = f"the limit of {limits.DERIVING_WORK:,} steps"
                message = f"telling when this leaves its building block goes past {limit}"
                raise SpecError(message, transition.span, _NEST_FEWER)
            if not (pieces := list(without(pieces, hole))):
                break
        return pieces

    def _inside(self, path: _Path) -> Graph | None:
        block = path[-1]
        tag = block.element.text_of("tag").strip()
        element = self._tagged.get(tag)
        if element is None and not _PLAIN_STATE.fullmatch(tag):
            message = f"the building block {cite(tag)} is not in this file"
            raise SpecError(message, block.name.span, "add the block again in JFLAP, and save")
        if element is None or not self._has_states(element):
            return None
        if block in path[:-1] or len(path) >= limits.NESTING:
            how = "holds itself" if block in path[:-1] else f"nests past {limits.NESTING} levels"
            hint = "JFLAP takes the first block of each name in the file, so rename one"
            raise SpecError(f"the building block {cite(tag)} {how}", block.name.span, hint)
        return self.graph(element)
