"""The readers of other tools' machines, automata, grammars and regular expressions.

Turing machines become specs through `turing_table.py`. Finite and pushdown automata are brought to
one normal form by `finite.py` and `pushdown.py`, and become specs through `to_machine.py`.
`nondeterminism.py` sends the machines that have choices to `backtracking.py` instead.
"""
