"""Checks a certificate. A wrong one can make a proof fail, but never succeed.

induction.py opens with the argument. Nothing here imports the compiler or a search.
"""
