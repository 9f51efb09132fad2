"""Every short string, and a network's verdicts on many strings."""

from itertools import product

import tm2rnn


def words_up_to(length, alphabet="ab"):
    return [word for size in range(length + 1) for word in product(alphabet, repeat=size)]


def verdicts(spec, words, **options):
    """From the weights. None is no verdict."""
    network = tm2rnn.compile(spec.with_symbols_of(words))
    return [tm2rnn.run(network, word, **options).accepted for word in words]


def members(spec, length, alphabet="ab", **options):
    words = words_up_to(length, alphabet)
    found = verdicts(spec, words, **options)
    assert None not in found
    return {"".join(word) for word, is_member in zip(words, found, strict=True) if is_member}
