"""Specs that ship with tm2rnn, loaded as sample:NAME."""
