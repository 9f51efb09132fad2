"""From an input to the initial values that depend on it."""

from tm2rnn.affine import Key
from tm2rnn.configuration import Contents, TapeContents
from tm2rnn.exact import Rational, pack
from tm2rnn.inputs import Input
from tm2rnn.layout.model import InputTest, Layout, Part, Seed, StoreLayout
from tm2rnn.ranges import contains


def seed_values(layout: Layout[Key], given: Input) -> dict[Key, Rational]:
    store = layout.input_store
    if store is None:
        return {}
    digit_of = store.digit_of
    word = [digit_of[symbol] for symbol in given.symbols]
    digits: dict[Part, list[int]] = {
        "value": word,
        "extent": [store.base - 1] * len(word),
        "left": word[: given.head][::-1],
        "right": word[given.head :],
    }

    def passes(test: InputTest) -> bool:
        if store.kind == "counter":
            return contains(test.ranges, given.count)
        cells = pack(digits[test.part][test.skip : test.skip + test.width], store.digit_bits)
        return contains(test.ranges, int(cells * store.base**test.width))

    def value(seed: Seed) -> Rational:
        if not isinstance(seed, str):
            return Rational(int(all(map(passes, seed))))
        if store.kind == "counter":
            return Rational(given.count)
        return pack(digits[seed], store.digit_bits)

    return {key: value(seed) for key, seed in layout.seeds.items()}


def numbers_of(store: StoreLayout[Key], contents: Contents) -> list[Rational]:
    """In the order of `store.numbers`."""
    if isinstance(contents, int):
        return [Rational(contents)]
    digit_of = store.digit_of
    parts = contents._asdict() if isinstance(contents, TapeContents) else {"value": contents}
    digits = {part: [digit_of[symbol] for symbol in cells] for part, cells in parts.items()}
    digits["extent"] = [store.base - 1] * len(contents)
    return [pack(digits[part], store.digit_bits) for part in store.numbers]
