"""NumPy's sparse product. Unlike SciPy's it passes over the neurons that are off, as most are."""

from tm2rnn.core.jit import compiled
from tm2rnn.runtime.backends.arrays.library import Host


@compiled
def scatter(starts: Host, rows: Host, weights: Host, x: Host, out: Host) -> None:
    for vector in range(len(x)):
        for row in range(out.shape[1]):
            out[vector, row] = 0
        for column in range(x.shape[1]):
            value = x[vector, column]
            if value != 0:
                for entry in range(starts[column], starts[column + 1]):
                    out[vector, rows[entry]] += weights[entry] * value
