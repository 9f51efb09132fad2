"""The Lark grammars of the spec language."""
