"""The `network` kind of the language, which is a circuit's text form."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from lark import Token

from tm2rnn.core import limits
from tm2rnn.core.affine import Affine
from tm2rnn.core.errors import Located, SpecError, did_you_mean, located
from tm2rnn.core.exact import ZERO, Rational, abbreviate
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.core.names import cite, listing, spell
from tm2rnn.frontends.language.arithmetic import Arithmetic
from tm2rnn.frontends.language.braces import Bindings
from tm2rnn.frontends.language.loops import count_repeats, declared_name, loops_of, repeats, resolve
from tm2rnn.frontends.language.sizes import SumsSize
from tm2rnn.frontends.language.syntax import Node, parse_statement
from tm2rnn.frontends.text import Definitions, Line
from tm2rnn.ir.circuit.model import PAIR_SUFFIXES, Activation, Circuit, Unit

_STATEMENTS = {
    "network": "network NAME",
    "reads": "reads a b",
    "sat": "sat x = 2 x - y / 4 + [a] - 1",
    "relu": "relu y = 2 x - y / 4 + [a] - 1",
    "init": "init x = 1/2",
    "probe": "probe halt = x - y",
    "logit": "logit a = ln(2) * x + 1",
}
_NEURONS_DEFINED = {"relu": 1, "sat": 2}


class _Definition(NamedTuple):
    keyword: str
    line: Line
    bindings: Bindings
    name: Located
    right_side: Node


class _TokenKey(NamedTuple):
    """`[a]` in a sum, which is distinct from a unit called `a`."""

    symbol: str


def read_circuit(lines: Sequence[Line], bindings: Bindings) -> Circuit:
    _check_neurons(lines, sum(_NEURONS_DEFINED.get(x.text.split(None, 1)[0], 0) for x in lines))
    statements = [(line, parse_statement("network", line, _STATEMENTS)) for line in lines]
    reader, size, neurons = _CircuitReader(), SumsSize(), 0
    for line, statement in statements:
        size.add(line, statement, bindings)
        copies = count_repeats(line, loops_of(statement), bindings)
        _check_neurons(lines, neurons := neurons + copies * _NEURONS_DEFINED.get(statement.data, 0))
    for line, statement in statements:
        for copy in repeats(line, loops_of(statement), bindings):
            reader.declare(line, statement, copy)
    return reader.circuit()


def _check_neurons(lines: Sequence[Line], neurons: int) -> None:
    if neurons > limits.NEURONS:
        message = f"this network needs {neurons:,} neurons, past the limit of {limits.NEURONS:,}"
        raise SpecError(message, lines[0].first_word().span)


class _CircuitReader:
    """Collects all the statements first, since a right side may name a later unit."""

    def __init__(self) -> None:
        self._name = ""
        self._tokens: dict[str, None] = {}
        self._units: dict[str, _Definition] = {}
        self._others: dict[str, list[_Definition]] = {"init": [], "probe": [], "logit": []}
        self._define = Definitions().add

    def declare(self, line: Line, statement: Node, bindings: Bindings) -> None:
        keyword, (first, *rest) = str(statement.data), statement.children
        if keyword == "header":
            self._name = self._define("'network'", resolve(line, first, bindings))
        elif keyword == "reads":
            for symbol in (
                resolve(line, x, bindings) for x in statement.children if isinstance(x, Token)
            ):
                if symbol in ("", BOUNDARY):
                    hint = "'$' marks the start and end of every string, and is always there"
                    raise SpecError(f"{cite(symbol)} cannot be a token", symbol.span, hint)
                self._tokens[self._define(f"token {spell(symbol)}", symbol)] = None
        else:
            is_end = keyword == "logit" and first == "end"
            read = declared_name if keyword in _NEURONS_DEFINED else resolve
            name = located(BOUNDARY, line.span(first)) if is_end else read(line, first, bindings)
            definition = _Definition(keyword, line, bindings, name, rest[0])
            if keyword in ("sat", "relu"):
                self._units[self._define(f"unit {spell(name)}", name)] = definition
            else:
                self._define(f"{keyword} {'end' if name == BOUNDARY else spell(name)}", name)
                self._others[keyword].append(definition)

    def circuit(self) -> Circuit:
        initial = {str(init.name): self._initial_value(init) for init in self._others["init"]}
        return Circuit(
            self._name,
            alphabet=tuple(self._tokens),
            units={
                name: self._unit(definition, initial.get(name, ZERO))
                for name, definition in self._units.items()
            },
            probes={str(each.name): self._readout(each) for each in self._others["probe"]},
            logits={self._token(each.name): self._readout(each) for each in self._others["logit"]},
        )

    def _unit(self, definition: _Definition, initial: Rational) -> Unit:
        name = definition.name
        for suffix in PAIR_SUFFIXES:
            paired = self._units.get(name.removesuffix(suffix)) if name.endswith(suffix) else None
            if paired and paired.keyword == "sat":
                message = f"{cite(name)} is the name of a neuron of unit {cite(paired.name)}"
                raise SpecError(message, name.span, "choose another name")
        form = self._evaluate(definition, tokens_allowed=True)
        from_units = {key: w for key, w in form.terms.items() if isinstance(key, str)}
        from_tokens = {key.symbol: w for key, w in form.terms.items() if isinstance(key, _TokenKey)}
        activation = cast(Activation, definition.keyword)
        return Unit(activation, Affine(from_units, form.constant), from_tokens, initial)

    def _readout(self, definition: _Definition) -> Affine[str]:
        return cast(Affine[str], self._evaluate(definition, tokens_allowed=False))

    def _initial_value(self, init: _Definition) -> Rational:
        activation = self._units[self._unit_name(init.name)].keyword
        form = self._readout(init)
        if form.terms:
            hint = "as in 'init x = 1/2'"
            raise SpecError("an initial value is a constant", init.name.span, hint)
        if form.constant < 0 or (activation == "sat" and form.constant > 1):
            raise SpecError(
                f"{activation} unit {cite(init.name)} cannot hold {abbreviate(form.constant)}",
                init.name.span,
                "a sat unit lies between 0 and 1, and a relu unit is never negative",
            )
        return form.constant

    def _evaluate(self, definition: _Definition, tokens_allowed: bool) -> Affine[str | _TokenKey]:
        def key_of(symbol: Located, is_token: bool) -> str | _TokenKey:
            if not is_token:
                return self._unit_name(symbol)
            if not tokens_allowed:
                written = symbol if symbol == BOUNDARY else spell(symbol)
                raise SpecError(
                    f"'{definition.keyword}' cannot read a token",
                    symbol.span,
                    f"copy it into a unit first, as in 'relu saw = [{written}]'",
                )
            return _TokenKey(self._token(symbol))

        arithmetic = Arithmetic(definition.line, definition.bindings, key_of)
        return arithmetic.evaluate(definition.right_side)

    def _unit_name(self, name: Located) -> str:
        if name not in self._units:
            if name in self._tokens:
                hint = f"for the token, write [{spell(name)}]"
            else:
                hint = did_you_mean(name, self._units) or "define it with 'sat' or 'relu'"
            raise SpecError(f"unknown unit {cite(name)}", name.span, hint)
        return str(name)

    def _token(self, symbol: Located) -> str:
        if symbol != BOUNDARY and symbol not in self._tokens:
            raise SpecError(
                f"unknown token {cite(symbol)}",
                symbol.span,
                did_you_mean(symbol, self._tokens)
                or f"declare it: 'reads {listing([*self._tokens, symbol])}'",
            )
        return str(symbol)
