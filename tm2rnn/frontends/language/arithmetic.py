"""Evaluates a parsed sum to an affine form."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Generic

from lark import Token

from tm2rnn.core import limits
from tm2rnn.core.affine import Affine, Key, combine, total, variable
from tm2rnn.core.errors import Located, Span, SpecError
from tm2rnn.core.exact import Rational, parse_number, rounded_logarithm, size_in_bits, whole_number
from tm2rnn.frontends.language.braces import Bindings, is_digits, signed_value
from tm2rnn.frontends.language.loops import loops_of, repeats, resolve, resolve_number
from tm2rnn.frontends.language.syntax import Node
from tm2rnn.frontends.text import Line


@dataclass(frozen=True)
class Arithmetic(Generic[Key]):
    """An evaluator for one line. `key_of` maps a name to its key, or raises."""

    line: Line
    bindings: Bindings
    key_of: Callable[[Located, bool], Key]
    """Its flag says that the name is a `[token]`."""
    not_linear: tuple[str, str] = (
        "a unit or token can only be multiplied or divided by a constant",
        "a right side is a weighted sum, such as '2 x - y / 4 + 1'",
    )
    """The message and the hint for a product of two variables."""

    def evaluate(self, node: Token | Node, depth: int = 0) -> Affine[Key]:
        if isinstance(node, Token):
            return self._word(node)
        if node.data == "token":
            return variable(self.key_of(resolve(self.line, node.children[0], self.bindings), True))
        if node.data == "sum":
            signs = [1, *(-1 if sign == "-" else 1 for sign in node.children[1::2])]
            terms = (self.evaluate(term, depth) for term in node.children[::2])
            return combine(zip(signs, terms, strict=True))
        if node.data in ("group", "logarithm", "total"):
            if depth == limits.NESTING:
                message = f"brackets nest past the limit of {limits.NESTING} here"
                raise SpecError(message, self.span(node))
            if node.data == "total":
                copies = repeats(self.line, loops_of(node), self.bindings)
                inner = (replace(self, bindings=each) for each in copies)
                return total(each.evaluate(node.children[1], depth + 1) for each in inner)
            inside = self.evaluate(node.children[-1], depth + 1)
            return inside if node.data == "group" else self._logarithm(inside, node)
        return self._product(node, depth)

    def span(self, node: Token | Node) -> Span:
        while not isinstance(node, Token):
            node = node.children[0]
        return self.line.span(node)

    def _word(self, token: Token) -> Affine[Key]:
        if token.type == "NUMBER":
            return Affine({}, self._number(token))
        if token.type == "COMPUTED":
            return Affine({}, Rational(signed_value(self.line, token, self.bindings) or 0))
        name = resolve_number(self.line, token, self.bindings)
        if token.type == "VARIABLE" and is_digits(name):
            return Affine({}, Rational(whole_number(name)))
        return variable(self.key_of(name, False))

    def _number(self, token: Token) -> Rational:
        try:
            return parse_number(token)
        except ValueError as error:
            raise SpecError(f"this number {error}", self.span(token)) from None

    def _logarithm(self, argument: Affine[Key], node: Node) -> Affine[Key]:
        if argument.terms or argument.constant <= 0:
            hint = "as in ln(2) or ln(1/3)"
            raise SpecError("ln takes a positive constant", self.span(node), hint)
        return Affine({}, rounded_logarithm(argument.constant))

    def _product(self, node: Node, depth: int) -> Affine[Key]:
        scale = Rational(1)
        varying: Affine[Key] | None = None
        for operator, operand in _factors("*", node):
            if operator == "-":
                scale = -scale
                continue
            factor = self.evaluate(operand, depth)
            if factor.terms and (varying or operator == "/"):
                message, hint = self.not_linear
                raise SpecError(message, self.span(operand), hint)
            if factor.terms:
                varying = factor
            elif operator == "/" and not factor.constant:
                raise SpecError("this divides by zero", self.span(operand))
            else:
                scale = scale / factor.constant if operator == "/" else scale * factor.constant
            # Allow 4 bits for each character, so that no number written in full is refused.
            if size_in_bits(scale) > limits.PRODUCT_BITS + 4 * len(self.line.text):
                message = f"this product is past the limit of {limits.PRODUCT_BITS:,} bits"
                raise SpecError(message, self.span(operand))
        return combine([(scale, varying)]) if varying else Affine({}, scale)


def _factors(operator: str, node: Token | Node) -> Iterator[tuple[str, Token | Node]]:
    """A product as a flat list of operators and operands, in which "-" is a change of sign."""
    if isinstance(node, Token) or node.data not in ("product", "signed", "scaled"):
        yield operator, node
    elif node.data == "product":
        for each, operand in zip(["*", *node.children[1::2]], node.children[::2], strict=True):
            yield from _factors(each, operand)
    elif node.data == "signed":
        if node.children[0] == "-":
            yield "-", node
        yield from _factors(operator, node.children[1])
    else:
        yield operator, node.children[0]
        yield "*", node.children[1]
