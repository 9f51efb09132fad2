"""Proves that a network follows its spec on every input. docs/proofs.md gives the argument."""

DEFAULT_SECONDS = 300.0
