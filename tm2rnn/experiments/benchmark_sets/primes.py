"""The family `primes`: each instance has a choice of primes that no other in its set has."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache, partial
from math import gcd, prod

import gmpy2

from tm2rnn.core import limits
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import require_natural
from tm2rnn.core.names import counted
from tm2rnn.experiments.benchmark_sets.draws import Draws

_DEFAULT_PRIMES, _DEFAULT_LARGEST = 3, 30


@dataclass(frozen=True)
class PrimeFamily:
    primes: int
    largest: int

    @classmethod
    def from_options(cls, primes: int | None, largest: int | None, instances: int) -> "PrimeFamily":
        primes = _DEFAULT_PRIMES if primes is None else primes
        largest = _DEFAULT_LARGEST if largest is None else largest
        require_natural(primes, "the number of primes", least=1, most=limits.SET_PRIMES)
        require_natural(largest, "the largest prime", least=2, most=limits.SET_LARGEST_PRIME)
        if (choices := _ways(len(_primes_up_to(largest)), primes)) < instances:
            raise InputError(
                f"the primes up to {largest:,} give {counted(choices, 'choice')} of {primes:,}, "
                f"too few for {counted(instances, 'instance')}",
                hint="allow a larger prime, with --largest",
            )
        return cls(primes, largest)

    @property
    def latest_pulse(self) -> int:
        """Of any choice. An instance's own would give its string away."""
        return prod(_primes_up_to(self.largest)[-self.primes :]) + 1

    def choice(self, index: int, draws: Draws) -> list[int]:
        """Given the same draws, no two indices get the same choice.

        An affine map permutes the numbers of the choices. A choice's number is the sum of
        C(c_j, j), where c_j is the position of its j-th smallest prime.
        """
        pool = _primes_up_to(self.largest)
        choices = _ways(len(pool), self.primes)
        while gcd(stride := draws.below(choices), choices) != 1:
            pass
        number, chosen = (stride * index + draws.below(choices)) % choices, []
        for j in range(self.primes, 0, -1):
            position = bisect_right(range(len(pool)), number, key=partial(_ways, chosen=j)) - 1
            number -= _ways(position, j)
            chosen.append(pool[position])
        return chosen[::-1]


def _ways(among: int, chosen: int) -> int:
    return int(gmpy2.comb(among, chosen))


@lru_cache(maxsize=1)
def _primes_up_to(largest: int) -> list[int]:
    return [each for each in range(2, largest + 1) if gmpy2.is_prime(each)]
