"""Grammars, from Lark or from JFLAP. `routes.py` chooses the machine that each becomes."""
