"""Cuts a counterexample down, and then looks for a shorter one of another shape."""

from collections.abc import Iterator

from tm2rnn.analysis.answering.long_strings import shrunk
from tm2rnn.analysis.auditing.search import Search
from tm2rnn.analysis.auditing.trial import String, Trial

_TOKENS_PER_BATCH = 60_000
_BEAMS, _BEAM_WIDTH, _DEEPEST_BEAM = 4, 400, 80


def shorten(search: Search, trial: Trial) -> None:
    def longest_wanted() -> int:
        """0 if every shorter string is known to be right."""
        length = len(search.string or ()) - 1
        return length if length > search.right_up_to else 0

    def cut() -> None:
        while longest_wanted() and search.try_strings(list(set(_cuts(search, trial)))):
            pass

    cut()
    if not trial.reference.is_finite:
        # A model that counts wrongly may fail at some lengths and not at the next.
        for length in range(search.right_up_to + 1, longest_wanted() + 1):
            if search.try_members(range(length, length + 1)):
                break
        cut()
    for _ in range(_BEAMS):
        width = _BEAM_WIDTH if trial.reference.is_finite else _BEAM_WIDTH // 10
        if search.beam(width, min(longest_wanted(), _DEEPEST_BEAM)):
            cut()


def _cuts(search: Search, trial: Trial) -> Iterator[String]:
    """The string without one stretch, or without two of a size, as nested languages need."""
    string, random = search.string or (), search.random
    size = len(string)
    room = max(_TOKENS_PER_BATCH // (size if trial.reference.is_finite else 20 * size), 20)
    for word, _ in zip(shrunk(trial.spelt(string)), range(room), strict=False):
        yield from [trial.numbered(word)] * (len(word) < size)
    yield from (string[2**power :] for power in range(size.bit_length()))
    if size * size // 2 <= room:
        yield from (string[:x] + string[y:] for y in range(1, size + 1) for x in range(y))
    for _ in range(room):
        width = int(size ** random.random())
        first, second = sorted(random.integers(0, size - width + 1, 2).tolist())
        is_pair = first + width <= second and random.random() < 0.5
        rest = (
            string[first + width : second] + string[second + width :]
            if is_pair
            else string[first + width :]
        )
        yield string[:first] + rest
