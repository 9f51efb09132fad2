"""The checker's ranges and its model of a store, against plain lists."""

from itertools import product
from random import Random

import pytest

from tm2rnn.core.affine import combine, variable
from tm2rnn.core.exact import Rational
from tm2rnn.verify.proof.trusted.contents import Anything, Appended, Known, Popped, Pushed
from tm2rnn.verify.proof.trusted.regions import (
    CELL,
    LENGTH,
    LONGER,
    Atom,
    Region,
    Shape,
    decide,
)

PLACE, SYMBOLS = ("s", "value"), ("a", "b")
SHAPES = {PLACE: Shape({"a": 1, "b": 3}, base=4)}


def value_of(form, word):
    def of_atom(atom):
        if atom.kind == CELL:
            return word[atom.at : atom.at + 1] == (atom.symbol,)
        return len(word) > atom.at if atom.kind == LONGER else len(word[atom.at :: atom.stride])

    return form.evaluate({atom: Rational(int(of_atom(atom))) for atom in form.terms})


def words(low, high):
    """Only the first three cells are ever asked about."""
    for length in range(low, high + 1):
        for start in product(SYMBOLS, repeat=min(length, 3)):
            yield start + ("a",) * (length - len(start))


@pytest.mark.parametrize("seed", range(3))
def test_the_range_of_a_form_is_exact(seed):
    random = Random(seed)
    atoms = [Atom(PLACE, CELL, at, symbol) for at in range(3) for symbol in SYMBOLS]
    atoms += [Atom(PLACE, LONGER, at) for at in (0, 2, 17)]
    atoms += [Atom(PLACE, LENGTH, at, None, stride) for stride in (1, 2, 3) for at in range(stride)]
    for _ in range(60):
        low, high = sorted(random.choices(range(45), k=2))
        form = combine((random.randint(-5, 5), variable(x)) for x in random.sample(atoms, 5))
        values = [value_of(form, word) for word in words(low, high)]

        assert Region(SHAPES, {PLACE: (low, high)}).bounds(form) == (min(values), max(values))


@pytest.mark.parametrize("seed", range(3))
def test_lengths_follow_pushes_and_pops(seed):
    random = Random(seed)
    for _ in range(40):
        contents, changes = Anything(PLACE), random.choices([-3, -1, 0, 1, 2, 5], k=3)
        for change in changes:
            if change:
                contents = (
                    Appended(contents, "a", change) if change > 0 else Popped(contents, -change)
                )
            else:
                contents = Pushed(contents, Known(("b",), 1), SYMBOLS)
        stride = random.randint(1, 4)
        at, region = random.randrange(stride), Region(SHAPES, {PLACE: (0, 14)})

        def length(part, contents=contents, track=(at, stride)):
            return contents.length(part, *track)

        for part, form in decide(region, length, lambda: None):
            for word in words(*part.length(PLACE)):
                size = len(word)
                for change in changes:
                    size = max(size + (change or 1), 0)

                assert value_of(form, word) == len(range(at, size, stride))
