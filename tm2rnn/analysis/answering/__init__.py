"""Gets answers to strings from a network of any kind, and chooses strings that are worth asking."""
