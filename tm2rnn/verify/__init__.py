"""The only place where an interpreter and a network meet."""
