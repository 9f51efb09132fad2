"""The engine of a check: the network's step, an interpreter and their comparison, compiled.

It never reports a fault. A step that it cannot confirm goes to the checker in Python, so its only
duty is never to confirm a step that is wrong.
"""
