"""Regular expressions, with the meaning of Python's `re.fullmatch`.

`syntax.py` has `re` parse the text, `graph.py` turns the tree into a nondeterministic automaton
with assertions, `threads.py` makes that deterministic, and `recognizer.py` makes it a spec.
"""
