"""`compare`: finds a string on which a spec or network differs from a reference.

`api` hands each network to a comparer: `by_weights` for distributions, or `by_behaviour` for
verdicts and outputs, which `planning` sets up. That comparer chooses strings with `search/`, and
gets each network's answers from `analysis/answering/`.
"""
