"""A store whose encoding the views do not know is shown from its decoded contents."""

from dataclasses import dataclass, replace

import pytest

import tm2rnn
from tests.support.edited_networks import recorded
from tm2rnn.analysis.views.page.store_cards import card_for
from tm2rnn.ir.layout.encodings.base import Encoding


@dataclass(frozen=True)
class Opaque(Encoding):
    """Gives the same numbers as another encoding, through the generic interface alone."""

    inner: Encoding
    parts = property(lambda self: self.inner.parts)
    blank = property(lambda self: self.inner.blank)

    def decode(self, numbers):
        return self.inner.decode(numbers)

    def seed_values(self, seeds, given):
        return self.inner.seed_values(seeds, given)


def networks(store, action):
    spec = tm2rnn.parse(f"machine m\n{store}\ninput s\nstart q\nq, otherwise -> q, {action}")
    known = tm2rnn.compile(spec, input="abb")
    stores = [replace(each, encoding=Opaque(each.encoding)) for each in known.layout.stores]
    return known, replace(known, layout=replace(known.layout, stores=stores))


@pytest.mark.parametrize(
    ("store", "action", "texts"),
    [
        ("stack s over a b", "pop s", ["a b b", "b b", "b", "no symbols"]),
        ("queue s over a b", "push s a", ["a b b", "a b b a"]),
        ("tape s over _ a b blank _", "right s", ["▸ a b b", "a ▸ b b", "a b ▸ b"]),
    ],
)
def test_the_page_has_the_symbols_and_no_digits(store, action, texts):
    result = tm2rnn.show(networks(store, action)[1], max_steps=len(texts) - 1)

    assert [frame["stores"][0]["count"] for frame in recorded(result)["frames"]] == texts
    assert "digit" not in str(recorded(result))


def test_a_card_says_what_the_network_holds_instead():
    card = card_for(networks("stack s over a b", "pop s")[1].layout.stores[0])

    shown = card.at({}, decoded=("a",) * 40, expected=("b",))

    assert (shown["count"], shown["fault"]) == ("b", f"The network holds {'a ' * 32}….")


def test_spacetime_is_the_same_picture():
    known, unknown = (
        tm2rnn.show(network, view="spacetime", max_steps=3)._content
        for network in networks("tape s over _ a b blank _", "right s")
    )

    assert unknown == known
