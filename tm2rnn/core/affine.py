"""Affine forms with exact coefficients, over named units or numbered neurons."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

from tm2rnn.core.exact import ONE, ZERO, Number, Rational

Key = TypeVar("Key", bound=Hashable)
NewKey = TypeVar("NewKey", bound=Hashable)

Vector: TypeAlias = Mapping[Key, Rational]
"""A sparse vector: whatever is missing is zero."""


@dataclass(frozen=True, slots=True)
class Affine(Generic[Key]):
    """constant + sum(coefficient * key), with no zero among the coefficients."""

    terms: Mapping[Key, Rational]
    constant: Rational = ZERO

    def evaluate(self, values: Vector[Key]) -> Rational:
        total = self.constant
        for key, coefficient in self.terms.items():
            if key in values:
                total += coefficient * values[key]
        return total

    def substitute(self, forms: Mapping[Key, Affine[NewKey]]) -> Affine[NewKey]:
        """The form with every key replaced by its entry in `forms`."""
        if len(self.terms) == 1 and not self.constant:
            ((key, weight),) = self.terms.items()
            if weight == 1:
                return forms[key]
        return combine([(weight, forms[key]) for key, weight in self.terms.items()], self.constant)


def variable(key: Key) -> Affine[Key]:
    return Affine({key: ONE})


def combine(parts: Iterable[tuple[Number, Affine[Key]]], constant: Number = 0) -> Affine[Key]:
    """constant + sum(weight * form), in one pass over the terms."""
    terms: dict[Key, Rational] = {}
    offset = ZERO + constant if constant else ZERO
    for weight, form in parts:
        if form.constant:
            offset += weight * form.constant
        is_scaled = weight != 1
        for key, coefficient in form.terms.items():
            product = weight * coefficient if is_scaled else coefficient
            terms[key] = terms[key] + product if key in terms else product
    if not all(terms.values()):
        terms = {key: weight for key, weight in terms.items() if weight}
    return Affine(terms, offset)


def total(forms: Iterable[Affine[Key]]) -> Affine[Key]:
    parts = [(1, form) for form in forms]
    return parts[0][1] if len(parts) == 1 else combine(parts)
