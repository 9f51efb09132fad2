"""The translations between stages, one module each."""
