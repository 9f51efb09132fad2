"""Instances for neural-network verifiers: a feed-forward graph, and a property in VNN-LIB."""
