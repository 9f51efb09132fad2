"""Argument handling and printing, and nothing else."""
