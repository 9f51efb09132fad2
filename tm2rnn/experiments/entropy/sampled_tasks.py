"""A weighted language as a `predict` task, whose truth is its network's own surprisal."""

import math
from collections.abc import Iterator
from functools import partial

from tm2rnn.analysis.members.blocks import BlockFinder
from tm2rnn.analysis.members.extrapolation import Extrapolation
from tm2rnn.analysis.members.walks import Walker
from tm2rnn.analysis.weighted.api import mass, score
from tm2rnn.analysis.weighted.sampling import ForgetfulGraph, Sampler
from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import Word
from tm2rnn.core.seeded_random import SeededRandom
from tm2rnn.experiments.datasets.string_pool import StringPool
from tm2rnn.experiments.entropy.tasks import MIN_TRAIN, GroundTruth, Split, Task, TaskExample
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec
from tm2rnn.specs.language import Language
from tm2rnn.specs.realtime import Realtime

_LEAST_DEV, _TEST_STRINGS = 500, 10_000
_LONGER_LENGTHS, _MEMBERS_PER_LENGTH = 40, 5
_PATTERNS, _SUGGESTIONS = 200, 50
_PREFIXES_FOR_A_DIAGNOSIS = 2_000


def sampled_task(spec: Spec | Network, network: Network, n: int, seed: int) -> Task:
    """The three sets are independent samples. Removing their common strings would bias the test."""
    if n < MIN_TRAIN:
        raise InputError(f"too little data: training needs {MIN_TRAIN} strings, not {n}")
    sampler = Sampler(ForgetfulGraph(network), SeededRandom("sample", seed).below(2**53))
    # The test comes first, so that it is the same for every n.
    test, train, dev = (
        [TaskExample((), _draw(sampler, network)) for _ in range(count)]
        for count in (_TEST_STRINGS, n, max(n // 4, _LEAST_DEV))
    )
    seen = [each.target for each in train]
    longer = [TaskExample((), word) for word in _longer_strings(spec, network, seen, seed)]
    words = list(dict.fromkeys(each.target for each in (*test, *longer)))
    scores = dict(zip(words, score(network, words).scores, strict=True))

    def bits(example: TaskExample) -> float:
        log_weight = scores[example.target].log_weight
        assert log_weight is not None
        return -log_weight / math.log(2)

    truth = GroundTruth(network.neurons, longer, bits, network.alphabet)
    drawn = {each.target for each in (*train, *dev, *test)}
    return Task("predict", Split(train, dev, test), truth, common=drawn)


def _draw(sampler: Sampler, network: Network) -> Word:
    """Refuses a sample that does not end, since skipping it would change the distribution."""
    if (tokens := sampler.draw(limits.DEFAULT_SAMPLE_LENGTH)) is not None:
        return tuple(network.alphabet[token] for token in tokens)
    fact = f"sample {sampler.drawn:,} had not ended after {limits.DEFAULT_SAMPLE_LENGTH:,} tokens"
    upper = mass(network, max_prefixes=_PREFIXES_FOR_A_DIAGNOSIS).upper
    if upper < 1:
        cause = f"the network is inconsistent: all finite strings weigh at most {upper!r}"
    else:
        cause = "the network is inconsistent, or its strings are too long to learn from"
    verdicts = "; or learn its verdicts, with --task tag" if network.signature.has_verdict else ""
    raise InputError(f"{fact}; {cause}", hint=f"give the end more weight{verdicts}")


def _longer_strings(
    spec: Spec | Network, network: Network, seen: list[Word], seed: int
) -> Iterator[Word]:
    """Strings up to twice as long as the longest seen, which sampling would seldom give."""
    longest, rng = max(map(len, seen)), SeededRandom("longer", seed)
    lengths = range(longest + 1, longest + max(longest, _LONGER_LENGTHS // 2) + 1)
    match spec:
        case Language():
            find = partial(_members, StringPool(BlockFinder(spec, lengths[-1]), (), rng))
        case Realtime() if spec.accept:
            find = partial(_members, StringPool(Walker(spec, lengths[-1], members=True), (), rng))
        case _:
            find = partial(
                _likeliest, network, Extrapolation([*dict.fromkeys(seen)][:_PATTERNS]), rng
            )
    stride = math.ceil(len(lengths) / _LONGER_LENGTHS)
    for start in range(0, len(lengths), stride):
        # Takes the first length in each stride that has strings, as some languages skip most.
        yield from next(filter(None, map(find, lengths[start : start + stride])), ())


def _members(pool: StringPool, length: int) -> list[Word]:
    return sorted(filter(None, {pool.take(length) for _ in range(_MEMBERS_PER_LENGTH)}))


def _likeliest(
    network: Network, patterns: Extrapolation, rng: SeededRandom, length: int
) -> list[Word]:
    """For a spec without members: the likeliest string that extends a pattern in the samples."""
    words = sorted(filter(None, {patterns.suggestion(length, rng) for _ in range(_SUGGESTIONS)}))
    scores = score(network, words).scores
    ranked = sorted(zip((each.log_weight for each in scores), words, strict=True))
    return [word for _, word in ranked[-1:]]
